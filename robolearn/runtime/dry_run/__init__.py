"""The dry run: what the controller would command along a recording, and whether the robot could have driven."""
