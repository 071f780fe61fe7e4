"""The robot's outline as circles, so that clearance is a distance minus a radius."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.robot import RobotSettings
from robolearn.robot.state import Robot

OUTLINE_SPACING = 0.045  # closer than the thinnest wall, so that none slips between two points
COVER_SPACING = 0.002  # of the points along the edges that a cover is fitted to
LARGEST_PIECE = 0.175  # metres of a polygon that one circle covers
MOST_PIECES = 6  # along each side


class Footprint(NamedTuple):
    """N circles. Their centres are in the robot's frame."""

    ahead: Tensor  # [N, 1]
    left: Tensor  # [N, 1]
    radius: Tensor  # [N, 1]
    is_exact: bool = False  # whether episodes are judged by it, so that no distance to it may be approximate

    @property
    def offsets(self) -> Tensor:
        """The centres as (ahead, left, 1) [N, 3]."""
        return torch.cat([self.ahead, self.left, torch.ones_like(self.left)], 1)

    @property
    def half_width(self) -> float:
        return float((self.left.abs() + self.radius).max())

    def centres(self, robot: Robot) -> tuple[Tensor, Tensor]:
        """The centres in the world, as x [N, B] and y [N, B]."""
        if len(self.ahead) == 1:
            return robot.x[None], robot.y[None]
        return robot.points(self.ahead, self.left)


def outline(robot: RobotSettings) -> Footprint:
    """The footprint itself: the disc, or points along the polygon's edges."""
    if robot.polygon is None:
        return cover(robot)._replace(is_exact=True)
    ahead, left = _along_edges(robot.polygon, OUTLINE_SPACING).split(1, dim=1)
    return Footprint(ahead, left, torch.zeros_like(ahead), is_exact=True)


def cover(robot: RobotSettings) -> Footprint:
    """A few circles that contain the outline. A grid cuts a polygon up, and each piece of its edge gets a circle."""
    if robot.polygon is None:
        return Footprint(torch.zeros(1, 1), torch.zeros(1, 1), torch.full((1, 1), robot.radius))
    edge = _along_edges(robot.polygon, COVER_SPACING)
    low, high = edge.aminmax(dim=0)
    spacing = min(LARGEST_PIECE, 0.6 * robot.radius)
    counts = ((high - low) / spacing).ceil().clamp(2, MOST_PIECES)
    size = (high - low) / counts
    pieces = torch.minimum(((edge - low) / size).floor(), counts - 1)
    circles = []
    for piece in pieces.unique(dim=0):
        points = edge[(pieces == piece).all(1)]
        centre = low + (piece + 0.5) * size
        if (points.mean(0) - centre) @ (centre - edge.mean(0)) <= 0:  # the piece's middle is outside the polygon
            centre = points.mean(0).lerp(edge.mean(0), 0.25)
        circles.append([*centre, (points - centre).norm(dim=1).max() + COVER_SPACING])
    ahead, left, radius = torch.tensor(circles).T[..., None]
    return Footprint(ahead, left, radius)


def _along_edges(polygon: Sequence[Sequence[float]], spacing: float) -> Tensor:
    """Points [N, 2] on a polygon's edges, no farther apart than `spacing`."""
    starts = torch.tensor(polygon)
    points = []
    for start, stop in zip(starts, starts.roll(-1, 0)):
        shares = torch.linspace(0, 1, math.ceil((stop - start).norm() / spacing) + 1)[:-1, None]
        points.append(start.lerp(stop, shares))
    return torch.cat(points)
