"""The robot's state and footprint, and the one interface that advances robots."""
