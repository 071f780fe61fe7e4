"""The robot's outline as circles, so that clearance is a distance minus a radius."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.robot import RobotSettings
from robolearn.robot.state import Robot

OUTLINE_SPACING = 0.09  # closer than the thinnest wall, so that none slips between two points


class Footprint(NamedTuple):
    """N circles of one radius. Their centres [N, 1] are in the robot's frame."""

    ahead: Tensor
    left: Tensor
    radius: float

    def centres(self, robot: Robot) -> tuple[Tensor, Tensor]:
        """The centres in the world, as x [N, B] and y [N, B]."""
        if len(self.ahead) == 1:
            return robot.x[None], robot.y[None]
        return robot.points(self.ahead, self.left)


def outline(robot: RobotSettings) -> Footprint:
    """The footprint itself: the disc, or points along the rectangle's edges."""
    if robot.length is None:
        return Footprint(torch.zeros(1, 1), torch.zeros(1, 1), robot.width / 2)
    sides = [
        torch.linspace(-side / 2, side / 2, math.ceil(side / OUTLINE_SPACING) + 1)
        for side in (robot.length, robot.width)
    ]
    grid = torch.cartesian_prod(*sides)
    edge = grid[(grid.abs() == grid.abs().amax(0)).any(1)]
    return Footprint(edge[:, :1], edge[:, 1:], 0.0)


def cover(robot: RobotSettings) -> Footprint:
    """A few circles that contain the footprint. A rectangle gets one for each of its nearly square quarters."""
    if robot.length is None:
        return outline(robot)
    sides = (robot.length, robot.width)
    counts = [round(2 * side / min(sides)) for side in sides]
    grid = torch.cartesian_prod(*((torch.arange(n) + 0.5 - n / 2) * side / n for side, n in zip(sides, counts)))
    return Footprint(grid[:, :1], grid[:, 1:], math.hypot(*(side / n for side, n in zip(sides, counts))) / 2)
