"""Occupancy grids, and the frame in which their cells lie."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import RobolearnError
from .grids import Mask, clearance_of, crop

COARSEST, FINEST = 0.0501, 0.0251  # larger cells are split, and these or smaller ones merged
MOST_CELLS = 25_000_000
BORDER = 4  # blocked cells around a map
FREE_UP_TO = 19  # per cent of occupancy, as with map_server's usual free_thresh


class OccupancyMap(NamedTuple):
    free: Mask  # [rows, columns] with row 0 at the bottom; unknown space is not free
    resolution: float
    origin: Sequence[float]  # the pose (x, y, yaw) of the lower left corner

    @classmethod
    def of(cls, grid: Any, resolution: float, origin: Sequence[float]) -> "OccupancyMap":
        """From booleans that say "free", or from an OccupancyGrid's integers: 0 free, 100 occupied, -1 unknown."""
        cells = np.asarray(grid)
        if cells.ndim != 2 or not (cells.dtype == bool or np.issubdtype(cells.dtype, np.integer)):
            raise RobolearnError("the map must be [rows, columns] of booleans, or of an OccupancyGrid's integers")
        if cells.dtype != bool and cells.size and cells.min() == 0 and cells.max() == 1:
            raise RobolearnError("a map of 0 and 1 could mean either; give booleans (true is free), or 0 and 100")
        if len(origin) not in (2, 3) or not np.isfinite(origin).all() or not 0.001 <= resolution <= 2:
            raise RobolearnError(
                "the map needs a resolution from 0.001 to 2 m, and an origin (x, y, yaw) that is finite"
            )
        free = cells.copy() if cells.dtype == bool else (cells >= 0) & (cells <= FREE_UP_TO)
        return cls(free, float(resolution), (*map(float, origin), 0.0)[:3])


class Frame(NamedTuple):
    """Square cells, of which cell (0, 0) has its lower left corner at `origin`."""

    cell: float
    origin: Sequence[float]  # x, y, yaw

    @property
    def turn(self) -> NDArray[np.float64]:
        """From the world's axes into the grid's."""
        cos, sin = math.cos(self.origin[2]), math.sin(self.origin[2])
        return np.array([[cos, sin], [-sin, cos]])

    def local(self, points: Any) -> NDArray[np.float64]:
        """Points of the world [..., 2] in metres along the grid's axes."""
        return (np.asarray(points, float) - self.origin[:2]) @ self.turn.T

    def world(self, points: Any) -> NDArray[np.float64]:
        return np.asarray(points) @ self.turn + self.origin[:2]

    def cell_of(self, point: Any) -> tuple[int, int]:
        """The row and column of a point in the world."""
        column, row = self.local(point[:2]) // self.cell
        return int(row), int(column)

    def points(self, rows: Any, columns: Any) -> NDArray[np.float64]:
        """The centres of cells in the world [N, 2]."""
        return self.world((np.stack([columns, rows], -1) + 0.5) * self.cell)


class Floor:
    """A map in cells of about 5 cm, within a border. Unless `whole`, it is cut down to its free part.

    With `merge`, finer cells are merged, and the result is free only where all of them are.
    """

    def __init__(self, occupancy: OccupancyMap, whole: bool = False, merge: bool = False) -> None:
        free, resolution, origin = self.occupancy = occupancy
        if not free.any():
            raise RobolearnError("the map has no free space")
        rows, columns = (np.flatnonzero(free.any(axis) | whole)[[0, -1]] for axis in (1, 0))
        free, split = free[rows[0] : rows[1] + 1, columns[0] : columns[1] + 1], math.ceil(resolution / COARSEST)
        if free.size * split**2 > MOST_CELLS:
            raise RobolearnError(f"the map's free part has more than {MOST_CELLS:,} cells of 5 cm or less; crop it")
        merged = int(COARSEST / resolution) if merge and resolution < FINEST else 1
        free = (
            np.asarray(blocks_of(free, merged, False).all((1, 3)))
            if merged > 1
            else free.repeat(split, 0).repeat(split, 1)
        )
        self.free, self.cell = np.pad(free, BORDER), resolution * merged / split
        corner = Frame(resolution, origin).world(np.array([columns[0], rows[0]]) * resolution - BORDER * self.cell)
        self.frame = Frame(self.cell, (*corner, origin[2]))

    def fault(self, point: Sequence[float]) -> str | None:
        """Why no robot can be at a point, if so."""
        free, resolution, origin = self.occupancy
        if not all(0 <= index < size for index, size in zip(Frame(resolution, origin).cell_of(point), free.shape)):
            return "outside the map"
        return (
            None
            if crop(self.free, self.frame.cell_of(point), (1, 1), False).item()
            else "in a wall or in unknown space"
        )

    def checked(self, point: Sequence[float], name: str, needed: float) -> tuple[int, int]:
        """The cell of a start or goal that has the `needed` clearance, or an error that says why not."""
        where, (row, column) = f"the {name} ({point[0]:.10g}, {point[1]:.10g})", self.frame.cell_of(point)
        if fault := self.fault(point):
            raise RobolearnError(f"{where} is {fault}")
        half = math.ceil(needed / self.cell) + 1
        room = clearance_of(
            crop(self.free, (row - half, column - half), [2 * half + 1] * 2, False), self.cell, needed + self.cell
        )[half, half]
        if room < needed:
            raise RobolearnError(f"{where} is {room:.2f} m from a wall, and the robot needs {needed:.2f} m")
        return row, column


def blocks_of(grid: NDArray[Any], size: int, fill: Any) -> NDArray[Any]:
    """A grid as square blocks [rows, size, columns, size], filled up at its far edges."""
    rows, columns = (-(-each // size) for each in grid.shape)
    return crop(grid, (0, 0), (rows * size, columns * size), fill).reshape(rows, size, columns, size)
