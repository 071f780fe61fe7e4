"""Path distance to the goal, for a robot of a given size."""
