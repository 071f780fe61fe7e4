"""What a robot's size means for its routes."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Grid
from .graph import GridGraph, tightness

GAP_ROOM = 0.018  # to each side of the circles that cover the robot, in the narrowest gap that a route may take
ROOM = 0.05  # around the circle that contains the robot, where it turns freely
SQUEEZE_COST = 4.0  # extra for each metre of the narrowest gap, in which the robot has no room to turn
WIDE = 0.6  # metres from a wall within which a path counts as a little longer, so that routes keep to the middle
WIDE_COST = 0.25  # extra for each metre along a wall
LARGEST_BLOCK = 0.25  # metres, unless the map is huge
MOST_BLOCKS = 700_000


class Size(NamedTuple):
    """A gap is passable if the robot's width fits. One that its diagonal does not fit counts as much longer."""

    half_width: float
    radius: float

    @property
    def needed(self) -> float:
        """The least clearance of a passable cell."""
        return self.half_width + GAP_ROOM

    @property
    def roomy(self) -> float:
        """The clearance from which the robot turns freely."""
        return self.radius + ROOM

    @property
    def reach(self) -> float:
        """The clearance beyond which a metre costs no extra."""
        return self.radius + WIDE

    def widened(self, metres: float) -> "Size":
        """This size with more room to each side in a gap."""
        return Size(self.half_width + metres, self.radius)

    def weight(self, clearance: Grid) -> Grid:
        """What a metre costs at each clearance; 0 where the robot does not fit."""
        spare = clearance - np.float32(self.roomy)
        squeeze = SQUEEZE_COST * np.square(np.clip(-spare / max(self.roomy - self.needed, 0.01), 0, 1))
        wide = WIDE_COST * np.clip((self.reach - clearance) / WIDE, 0, 1)
        return (tightness(spare) + squeeze + wide) * (clearance >= self.needed)

    def graph(self, clearance: Grid, cell: float) -> GridGraph:
        """The cells through which the robot fits."""
        weight = self.weight(clearance)
        return GridGraph(weight > 0, cell, weight)

    def block(self, cell: float, cells: int = 0) -> int:
        """The cells along a block's side, in a map of so many `cells`."""
        usual = min(LARGEST_BLOCK, 1.5 * self.needed) / cell
        return max(round(usual), math.ceil(math.sqrt(cells / MOST_BLOCKS)), 1)
