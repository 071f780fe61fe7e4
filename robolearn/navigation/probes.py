"""What navigate's V sees: the clearance and the path distance at points around the robot."""

import torch
from torch import Tensor

from robolearn.robot.fields import sample
from robolearn.robot.state import Robot
from robolearn.worlds.terrain import Terrain

INNER_RING = range(0, 360, 45)
RINGS = {0.15: INNER_RING, 0.45: range(-105, 106, 35), 1.0: range(-50, 51, 25)}
"""For each share of the reach, the bearings in degrees."""

MOST_CLEARANCE = 0.8  # of the reach, that V tells apart


class Probes:
    """The robot's own place, and then the points of `RINGS`, the farthest `reach` metres off."""

    def __init__(self, reach: float) -> None:
        self.reach = reach
        polar = [(share * reach, bearing) for share, bearings in RINGS.items() for bearing in bearings]
        ranges, degrees = torch.tensor([(0.0, 0), *polar]).T[..., None]
        self._ahead = ranges * degrees.deg2rad().cos()
        self._left = ranges * degrees.deg2rad().sin()
        self._count = len(ranges)
        self._ring_ranges = ranges[1:]
        self._reach = ranges[-1]

    def features(self, terrain: Terrain, robot: Robot, sheet: Tensor) -> list[Tensor]:
        """The clearance at each probe, the slope of the path distance towards each, and how near the goal is."""
        places = terrain.places(*robot.points(self._ahead, self._left))
        clearance = sample(terrain.clearance, *places, sheet)
        here, around = sample(terrain.distance, *places, sheet).split_with_sizes([1, self._count - 1])
        slope = ((around - here) / self._ring_ranges).clamp(-2, 2)
        return [(clearance / self._reach).clamp(-0.2, MOST_CLEARANCE), slope, (here / self._reach).clamp_max(4)]

    def downhill(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The direction in which the path distance falls, ahead and to the left, from V's `inputs` [F, B]."""
        slope = inputs[self._count : self._count + len(INNER_RING)]
        ring = slice(1, 1 + len(INNER_RING))
        return -(self._ahead[ring] * slope).sum(0), -(self._left[ring] * slope).sum(0)
