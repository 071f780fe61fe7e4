"""What is learned: the network, and the projections P and P-. How they are fitted is in `learning`."""
