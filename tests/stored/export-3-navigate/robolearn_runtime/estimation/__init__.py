"""Estimates the robot's state, and how the robot differs from its model."""
