"""The control loop, which exports ship. It needs numpy, and never torch."""
