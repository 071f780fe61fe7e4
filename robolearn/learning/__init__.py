"""The learner: it identifies the robot, searches for the target, and learns V. It names no task."""
