"""Distances and rays from many points to a few shapes."""

import math
from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from robolearn.robot.fields import sample_around
from robolearn.robot.footprint import Footprint
from robolearn.robot.scenery import Box, Shape, corners
from robolearn.robot.state import Robot, axes_at, length_of

TABLE_CELL = 0.02  # metres, unless the table would be too large
TABLE_CELLS = 1_000_000
SURROUND = 2.0  # metres of the table beyond the shapes
FEW = 4  # pairs of a circle and a shape, under which reading the table saves nothing
NEVER = 1e6  # the range of a ray that meets nothing


class Obstacles:
    """Each shape is held as a box with rounded corners."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.shapes = shapes
        table = torch.tensor([_as_rounded_box(shape) for shape in shapes], dtype=torch.float32).T[..., None, None]
        self._x, self._y, self._half_length, self._half_width, yaw, self._rounding = table
        self._axes = axes_at(yaw) if yaw.any() else None
        self._has_discs = bool(self._rounding.any())

    def _along_shapes(self, dx: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
        """Vectors of the world in each shape's own axes."""
        return (dx, dy) if self._axes is None else self._axes.inward(dx, dy)

    def distance(self, x: Tensor, y: Tensor) -> Tensor:
        """The distance from points [N, B] to the nearest shape, negative inside one."""
        along, across = self._along_shapes(x - self._x, y - self._y)
        past_end = along.abs() - self._half_length
        past_side = across.abs() - self._half_width
        outside = length_of(past_end.relu(), past_side.relu())
        inside = torch.maximum(past_end, past_side).clamp_max(0)
        return (outside + inside - self._rounding).amin(0)

    def clearance(self, robot: Robot, footprint: Footprint) -> Tensor:
        """The distance [B] from robots to the nearest shape. For many circles and shapes it is read from a table."""
        if footprint.is_exact or len(footprint.radius) * len(self.shapes) < FEW:
            distance = self.distance(*footprint.centres(robot))
        else:
            distance = sample_around(*self._table, robot, footprint.offsets)
        return (distance - footprint.radius).amin(0)

    @cached_property
    def _table(self) -> tuple[Tensor, Tensor]:
        """`distance` on a fine grid, and the matrix into its coordinates. Beyond it, all is far from the shapes."""
        low, high = torch.tensor([point for shape in self.shapes for point in corners(shape)]).float().aminmax(dim=0)
        size = high - low + 2 * SURROUND
        low = low - SURROUND
        cell = max(TABLE_CELL, math.sqrt(size.prod() / TABLE_CELLS))
        counts = (size / cell).ceil().long().tolist()
        xs, ys = (
            start + (torch.arange(count) + 0.5) * (extent / count) for start, extent, count in zip(low, size, counts)
        )
        grid = torch.cat([self.distance(xs[None], some[:, None]) for some in ys.split(16)])
        return grid[None], torch.column_stack([(2 / size).diag(), -2 * low / size - 1])

    def ranges(self, x: Tensor, y: Tensor, angles: Tensor) -> Tensor:
        """How far rays from points [B] at `angles` [N, B] go before they meet a shape [N, B]; 1e6 if they never do."""
        dx, dy = self._along_shapes(x - self._x, y - self._y)
        along, across = self._along_shapes(angles.cos(), angles.sin())
        enters_length, leaves_length = _through_slab(dx, along, self._half_length)
        enters_width, leaves_width = _through_slab(dy, across, self._half_width)
        enters = torch.maximum(enters_length, enters_width)
        leaves = torch.minimum(leaves_length, leaves_width)
        if self._has_discs:
            nearest = -(dx * along + dy * across)
            squared = self._rounding.square() - (dx * across - dy * along).square()
            half_chord = squared.sign() * squared.abs().sqrt()  # negative where the ray misses
            enters = torch.where(self._rounding > 0, nearest - half_chord, enters)
            leaves = torch.where(self._rounding > 0, nearest + half_chord, leaves)
        return torch.where(leaves >= enters.relu(), enters.relu(), NEVER).amin(0)


def _as_rounded_box(shape: Shape) -> tuple[float, ...]:
    if isinstance(shape, Box):
        return shape.x, shape.y, shape.length / 2, shape.width / 2, shape.yaw, 0
    return shape.x, shape.y, 0, 0, 0, shape.radius


def _through_slab(offset: Tensor, direction: Tensor, half_width: Tensor) -> tuple[Tensor, Tensor]:
    """How far rays go until they enter and leave a slab, from an `offset` to its middle."""
    direction = direction + 1e-9
    middle = -offset / direction
    half = half_width / direction.abs()
    return middle - half, middle + half
