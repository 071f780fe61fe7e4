"""The corridor's localiser, which fits the walls to a laser scan."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.robot.scenery import Area
from robolearn.robot.state import Robot, axes_at, wrap

SIDE_CONE = math.radians(30)  # beams this close to square with a side wall are fitted to it
BETWEEN_SIDES = 0.95  # of the half width, within which a point is on an end wall

# A ray is the dearest thing in this simulation, so beams are sparse, but denser fore and aft for the end walls.
BEARINGS = torch.tensor([*range(-180, 180, 15), -175, -170, -10, -5, 5, 10, 170, 175]).deg2rad()


class WallFit(NamedTuple):
    """Estimates the pose in a corridor that runs along the x axis."""

    area: Area
    bearings: Tensor = BEARINGS

    def locate(self, odometry: Robot, ranges: Tensor) -> Robot:
        """Fit the two side walls for heading and offset, then read the position from the end walls.

        The corridor looks the same both ways, so the odometry's heading sorts the beams into left and right.
        """
        bearings = self.bearings[:, None]
        ahead = ranges * bearings.cos()
        left = ranges * bearings.sin()
        across = (bearings + odometry.yaw).sin()
        beside = across.abs() > math.cos(SIDE_CONE)

        # On a side wall, y + ahead·sin(yaw) + left·cos(yaw) = ±width/2, which is linear in its three unknowns.
        terms = (torch.stack([torch.ones_like(ahead), ahead, left], -1) * beside[..., None]).transpose(0, 1)
        wall = (across.sign() * self.area.top).T[..., None]
        y, sin, cos = torch.linalg.solve(terms.mT @ terms, terms.mT @ wall).squeeze(-1).T
        yaw = odometry.yaw + wrap(torch.atan2(sin, cos) - odometry.yaw)

        # Points off the side walls are on an end wall. In a corridor so long that there is none, x is the odometry's.
        along, aside = axes_at(yaw).placed(torch.zeros(()), y, ahead, left)
        on_end = aside.abs() < BETWEEN_SIDES * self.area.top
        estimates = torch.where(along > 0, self.area.right, self.area.left) - along
        seen = on_end.sum(0)
        x = torch.where(seen > 0, (estimates * on_end).sum(0) / seen.clamp_min(1), odometry.x)
        return odometry._replace(x=x, y=y, yaw=yaw)
