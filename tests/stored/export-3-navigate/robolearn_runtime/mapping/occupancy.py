"""Occupancy grids, and the frame in which their cells lie."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Mask, Numbers
from ..errors import RobolearnError
from ..geometry import Pose, axes_at
from ..motion import POSITION, VELOCITY, YAW
from .grids import blocks_of, clearance_of, corner_of, crop

COARSEST = 0.0501  # metres; larger cells are split
FINEST = 0.0251  # metres; smaller cells may be merged
MOST_CELLS = 25_000_000
BORDER = 4  # blocked cells around a map
FREE_UP_TO = 19  # per cent of occupancy, as with map_server's usual free_thresh
OCCUPIED_FROM = 65  # and its occupied_thresh
EXPLORED_BEYOND = 3.0  # metres beyond the known part of a map and the goal, through which a way may lead


class OccupancyMap(NamedTuple):
    free: Mask  # [rows, columns] with row 0 at the bottom; unknown space is not free
    resolution: float
    origin: Numbers  # the pose (x, y, yaw) of the lower left corner
    unknown: Mask | None = None  # the cells that a lidar may find to be free, if there are any

    @classmethod
    def of(cls, grid: ArrayLike, resolution: float, origin: Numbers) -> "OccupancyMap":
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
        x, y, yaw, *_ = map(float, [*origin, 0])
        unknown = np.zeros_like(free) if cells.dtype == bool else ~free & (cells < OCCUPIED_FROM)
        return cls(free, float(resolution), Pose(x, y, yaw), unknown if unknown.any() else None)

    def equals(self, other: "OccupancyMap") -> bool:
        placed_alike = self.resolution == other.resolution and tuple(self.origin) == tuple(other.origin)
        unknown_alike = np.array_equal(np.asarray(self.unknown), np.asarray(other.unknown))
        return placed_alike and np.array_equal(self.free, other.free) and unknown_alike

    def is_unknown_near(self, point: Numbers, metres: float) -> bool:
        """In a map that has unknown cells, all that lies beyond its edge is unknown too."""
        if self.unknown is None:
            return False
        half = math.ceil(metres / self.resolution)
        low = np.array(Frame(self.resolution, self.origin).cell_of(point)) - half
        return bool(crop(self.unknown, low, (2 * half + 1, 2 * half + 1), True).any())

    def with_unknown_free(self, point: Numbers) -> "OccupancyMap":
        """Its known part and a `point`, with some room around them, in which only the walls are not free."""
        unknown = np.zeros_like(self.free) if self.unknown is None else self.unknown
        frame = Frame(self.resolution, self.origin)
        known = ~unknown
        rows, columns = ([index, *np.flatnonzero(known.any(axis))] for index, axis in zip(frame.cell_of(point), (1, 0)))
        beyond = math.ceil(EXPLORED_BEYOND / self.resolution)
        low = np.array([min(rows), min(columns)]) - beyond
        shape = np.array([max(rows), max(columns)]) + beyond + 1 - low
        if math.prod(shape.tolist()) > MOST_CELLS:
            raise RobolearnError(f"the way to the goal leads through more than {MOST_CELLS:,} cells")
        x, y = frame.world(corner_of(low, self.resolution)).tolist()
        origin = Pose(x, y, frame.origin.yaw)
        return OccupancyMap(crop(self.free | unknown, low, shape, True), self.resolution, origin)


class Frame:
    """Square cells, of which the first has its lower left corner at `origin`."""

    def __init__(self, cell: float, origin: Numbers) -> None:
        self.cell = cell
        self.origin = Pose(*origin)
        self.turn: Array = np.array(axes_at(self.origin.yaw).inward(*np.eye(2)))
        """The matrix from the world's axes into the grid's."""

    def local(self, points: ArrayLike) -> Array:
        """Points of the world [..., 2] in metres along the grid's axes."""
        return (np.asarray(points, float) - self.origin.position) @ self.turn.T

    def local_motion(self, motion: Array) -> Array:
        return np.array([*self.local(motion[POSITION]), motion[YAW] - self.origin.yaw, *motion[VELOCITY]])

    def world(self, points: ArrayLike) -> Array:
        """The inverse of `local`."""
        return np.asarray(points) @ self.turn + self.origin.position

    def cell_of(self, point: Numbers) -> tuple[int, int]:
        """The row and column of a point or a pose in the world."""
        column, row = self.local(point[POSITION]) // self.cell
        return int(row), int(column)

    def points(self, rows: ArrayLike, columns: ArrayLike) -> Array:
        """The centres of cells in the world [N, 2]."""
        return self.world((np.stack([columns, rows], -1) + 0.5) * self.cell)


class Floor:
    """A map in cells of about 5 cm, within a border. Unless `whole`, it is cut down to its free part.

    With `merge`, finer cells are merged, and the result is free only where all of them are.
    """

    def __init__(self, occupancy: OccupancyMap, whole: bool = False, merge: bool = False) -> None:
        free, resolution, origin, _ = occupancy
        if not free.any():
            raise RobolearnError("the map has no free space")
        bottom, top = np.flatnonzero(free.any(1) | whole)[[0, -1]]
        left, right = np.flatnonzero(free.any(0) | whole)[[0, -1]]
        free = free[bottom : top + 1, left : right + 1]

        split = math.ceil(resolution / COARSEST)
        merged = int(COARSEST / resolution) if merge and resolution < FINEST else 1
        if free.size * split**2 > MOST_CELLS:
            raise RobolearnError(f"the map's free part has more than {MOST_CELLS:,} cells of 5 cm or less; crop it")
        if merged > 1:
            free = np.asarray(blocks_of(free, merged, False).all((1, 3)))
        else:
            free = free.repeat(split, 0).repeat(split, 1)

        self.occupancy = occupancy
        self.free = np.pad(free, BORDER)
        self.cell = resolution * merged / split
        self._given_frame = Frame(resolution, origin)
        corner = self._given_frame.world(np.array([left, bottom]) * resolution - BORDER * self.cell)
        self.frame = Frame(self.cell, (*corner, self._given_frame.origin.yaw))

    def contains(self, point: Numbers) -> bool:
        """Whether a point lies within the map as it was given."""
        return all(
            0 <= index < size for index, size in zip(self._given_frame.cell_of(point), self.occupancy.free.shape)
        )

    def is_free(self, point: Numbers) -> bool:
        return bool(crop(self.free, self.frame.cell_of(point), (1, 1), False).item())

    def checked(self, point: Numbers, name: str, needed: float) -> tuple[int, int]:
        """The cell of a start or goal that has the `needed` clearance, or an error that says why not."""
        x, y = point[POSITION]
        where = f"the {name} ({x:.10g}, {y:.10g})"
        if not self.contains(point):
            raise RobolearnError(f"{where} is outside the map")
        if not self.is_free(point):
            raise RobolearnError(f"{where} is in a wall or in unknown space")
        row, column = self.frame.cell_of(point)
        half = math.ceil(needed / self.cell) + 1
        around = crop(self.free, (row - half, column - half), (2 * half + 1, 2 * half + 1), False)
        room = clearance_of(around, self.cell, needed + self.cell)[half, half]
        if room < needed:
            raise RobolearnError(f"{where} is {room:.2f} m from a wall, and the robot needs {needed:.2f} m")
        return row, column
