"""Episodes driven through the control loop, and what they say about a controller."""
