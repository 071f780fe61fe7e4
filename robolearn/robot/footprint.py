"""The robot's outline as circles, so that clearance is a distance minus a radius."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.robot import RobotSettings
from robolearn.robot.state import Robot

OUTLINE_SPACING = 0.045  # closer than the thinnest wall, so that none slips between two points
LARGEST_PIECE, MOST_PIECES = 0.175, 6  # of a polygon that one circle covers, in metres; along each side


class Footprint(NamedTuple):
    """N circles. Their centres are in the robot's frame."""

    ahead: Tensor  # [N, 1]
    left: Tensor  # [N, 1]
    radius: Tensor  # [N, 1]

    @property
    def offsets(self) -> Tensor:
        return torch.cat([self.ahead, self.left, torch.ones_like(self.left)], 1)

    @property
    def half_width(self) -> float:
        return float((self.left.abs() + self.radius).max())

    def centres(self, robot: Robot) -> tuple[Tensor, Tensor]:
        """The centres in the world, as x [N, B] and y [N, B]."""
        if len(self.ahead) == 1:
            return robot.x[None], robot.y[None]
        return robot.points(self.ahead, self.left)


def _along_edges(polygon: Sequence[Sequence[float]], spacing: float) -> Tensor:
    ends = torch.tensor([*polygon, polygon[0]])
    shares = (torch.linspace(0, 1, math.ceil(edge.norm() / spacing) + 1)[:-1, None] for edge in ends.diff(dim=0))
    return torch.cat([start.lerp(stop, share) for start, stop, share in zip(ends, ends[1:], shares)])


def outline(robot: RobotSettings) -> Footprint:
    """The footprint itself: the disc, or points along the polygon's edges."""
    if robot.polygon is None:
        return Footprint(torch.zeros(1, 1), torch.zeros(1, 1), torch.full((1, 1), robot.radius))
    edge = _along_edges(robot.polygon, OUTLINE_SPACING)
    return Footprint(edge[:, :1], edge[:, 1:], torch.zeros(len(edge), 1))


def cover(robot: RobotSettings) -> Footprint:
    """A few circles that contain the outline. A grid cuts a polygon up, and each piece of its edge gets a circle."""
    if robot.polygon is None:
        return outline(robot)
    edge, spacing = _along_edges(robot.polygon, 0.002), min(LARGEST_PIECE, 0.6 * robot.radius)
    low, high = edge.aminmax(dim=0)
    counts = ((high - low) / spacing).ceil().clamp(2, MOST_PIECES)
    size, circles = (high - low) / counts, []
    pieces = torch.minimum(((edge - low) / size).floor(), counts - 1)
    for piece in pieces.unique(dim=0):
        points = edge[(pieces == piece).all(1)]
        centre = low + (piece + 0.5) * size
        if (points.mean(0) - centre) @ (centre - edge.mean(0)) <= 0:  # the piece's middle is outside the polygon
            centre = points.mean(0).lerp(edge.mean(0), 0.25)
        circles.append([*centre, (points - centre).norm(dim=1).max() + 0.002])
    return Footprint(*torch.tensor(circles).T[..., None])
