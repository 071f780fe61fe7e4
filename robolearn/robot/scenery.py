"""What stands in a world. Tasks describe it; PyBullet builds it, and the pictures draw it."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.robot.fields import sample_around
from robolearn.robot.state import Robot

DISC_SIDES = 24
TABLE_CELL, TABLE_CELLS, SURROUND = 0.02, 1_000_000, 2.0  # the table's least cell, most cells, and margin


class Box(NamedTuple):
    """A rectangle given by its centre and its full size along x and y, then turned by `yaw`."""

    x: float
    y: float
    length: float
    width: float
    yaw: float = 0.0


class Disc(NamedTuple):
    x: float
    y: float
    radius: float


Shape = Box | Disc


def corners(shape: Shape) -> list[tuple[float, float]]:
    """A closed polygon, anticlockwise, that contains the shape."""
    if isinstance(shape, Box):
        cos, sin = math.cos(shape.yaw) / 2, math.sin(shape.yaw) / 2
        signs = ((1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1))
        offsets = [(a * shape.length, b * shape.width) for a, b in signs]
        return [(shape.x + cos * dx - sin * dy, shape.y + sin * dx + cos * dy) for dx, dy in offsets]
    reach = shape.radius / math.cos(math.pi / DISC_SIDES)
    angles = [side * math.tau / DISC_SIDES for side in range(DISC_SIDES + 1)]
    return [(shape.x + reach * math.cos(angle), shape.y + reach * math.sin(angle)) for angle in angles]


class Area(NamedTuple):
    """The part of the plane in which a task plays."""

    left: float
    right: float
    bottom: float
    top: float

    def walls(self, thickness: float = 0.1) -> list[Shape]:
        """Four walls whose inner faces bound this area."""
        x, y = (self.left + self.right) / 2, (self.bottom + self.top) / 2
        length, width = self.right - self.left + thickness, self.top - self.bottom + thickness
        return [
            *(Box(x, y + side * width / 2, length + thickness, thickness) for side in (-1, 1)),
            *(Box(x + side * length / 2, y, thickness, width + thickness) for side in (-1, 1)),
        ]


class Obstacles:
    """Signed distances to a few shapes, each held as a box with rounded corners."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        rows = [
            (shape.x, shape.y, shape.length / 2, shape.width / 2, shape.yaw, 0)
            if isinstance(shape, Box)
            else (shape.x, shape.y, 0, 0, 0, shape.radius)
            for shape in shapes
        ]
        self.shapes = shapes
        table = torch.tensor(rows, dtype=torch.float32).T[..., None, None]
        self.x, self.y, self.half_length, self.half_width, yaw, self.rounding = table
        self.turn = (yaw.cos(), yaw.sin()) if yaw.any() else None
        self.has_discs = bool(self.rounding.any())

    def distance(self, x: Tensor, y: Tensor) -> Tensor:
        """The distance from points [N, B] to the nearest shape, negative inside one."""
        dx, dy = x - self.x, y - self.y
        if self.turn is not None:
            cos, sin = self.turn
            dx, dy = cos * dx + sin * dy, cos * dy - sin * dx
        dx, dy = dx.abs() - self.half_length, dy.abs() - self.half_width
        outside = (dx.relu().square() + dy.relu().square()).sqrt()
        return (outside + torch.maximum(dx, dy).clamp_max(0) - self.rounding).amin(0)

    def tabulated(self, robot: Robot, offsets: Tensor) -> Tensor:
        """`distance` from points around robots, read from a fine grid, which is quicker for many points or shapes."""
        return sample_around(*self._table, robot, offsets)

    @cached_property
    def _table(self) -> tuple[Tensor, Tensor]:
        """The grid, and the matrix into its coordinates. Beyond it, all points are far from the shapes."""
        low, high = torch.tensor([point for shape in self.shapes for point in corners(shape)]).float().aminmax(dim=0)
        low, size = low - SURROUND, high - low + 2 * SURROUND
        counts = (size / max(TABLE_CELL, math.sqrt(size.prod() / TABLE_CELLS))).ceil().long().tolist()
        xs, ys = (
            start + (torch.arange(count) + 0.5) * (extent / count) for start, extent, count in zip(low, size, counts)
        )
        grid = torch.cat([self.distance(xs[None], some[:, None]) for some in ys.split(16)])
        return grid[None], torch.column_stack([(2 / size).diag(), -2 * low / size - 1])

    def ranges(self, x: Tensor, y: Tensor, angles: Tensor) -> Tensor:
        """How far rays from points [B] at `angles` [N, B] go before they meet a shape [N, B]; 1e6 if they never do."""
        dx, dy, along, across = x - self.x, y - self.y, angles.cos(), angles.sin()
        if self.turn is not None:
            cos, sin = self.turn
            dx, dy, along, across = (
                cos * dx + sin * dy,
                cos * dy - sin * dx,
                cos * along + sin * across,
                cos * across - sin * along,
            )
        slabs = [
            (-offset / (way + 1e-9), half / (way + 1e-9).abs())
            for offset, way, half in ((dx, along, self.half_length), (dy, across, self.half_width))
        ]
        enters, leaves = (
            torch.maximum(*(mid - half for mid, half in slabs)),
            torch.minimum(*(mid + half for mid, half in slabs)),
        )
        if self.has_discs:
            chord = self.rounding.square() - (dx * across - dy * along).square()
            mid, half = -(dx * along + dy * across), chord.sign() * chord.abs().sqrt()
            enters, leaves = (
                torch.where(self.rounding > 0, mid - half, enters),
                torch.where(self.rounding > 0, mid + half, leaves),
            )
        return torch.where(leaves >= enters.relu(), enters.relu(), 1e6).amin(0)
