"""Clearance and path distance on an occupancy grid."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from robolearn.errors import RobolearnError

ROOM = 0.05  # by which the circle around the footprint is widened, to tell what is reachable
COARSEST = 0.0501  # larger cells are split
MOST_CELLS = 25_000_000
BORDER = 4  # blocked cells around the map
TIGHT, TIGHT_COST = 0.2, 2.0  # a path with less room than this to spare counts up to this much extra a metre
OFF_PATH_COST = 2.5  # for each metre from a place where the robot does not fit to the nearest where it does
NEIGHBOURS = [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]

Grid = NDArray[np.float32]


class OccupancyMap(NamedTuple):
    free: NDArray[np.bool_]  # [rows, columns] with row 0 at the bottom; unknown space is not free
    resolution: float
    origin: Sequence[float]  # the pose (x, y, yaw) of the lower left corner


class FloorPlan:
    """A map prepared for a robot whose footprint fits in a circle of `radius`.

    Unless `whole`, the grid is cut down to its free part.
    """

    def __init__(self, occupancy: OccupancyMap, radius: float, whole: bool = False) -> None:
        free, resolution, origin = self.occupancy = occupancy
        if not free.any():
            raise RobolearnError("the map has no free space")
        self.extent, self.origin = np.array(free.shape[::-1]) * resolution, origin
        rows, columns = (
            (slice(0, size) for size in free.shape) if whole else ndimage.find_objects(free.view(np.int8))[0]
        )
        split = math.ceil(resolution / COARSEST)
        if free[rows, columns].size * split**2 > MOST_CELLS:
            raise RobolearnError(f"the map's free part has more than {MOST_CELLS:,} cells of 5 cm or less; crop it")
        self.cell, self.radius = resolution / split, radius
        self.free = np.pad(free[rows, columns].repeat(split, 0).repeat(split, 1), BORDER)
        self.corner = np.array([columns.start, rows.start]) * resolution - BORDER * self.cell
        cos, sin = math.cos(origin[2]), math.sin(origin[2])
        self.turn = np.array([[cos, sin], [-sin, cos]])  # from the world into the map's own axes
        inside, outside = (ndimage.distance_transform_edt(side) for side in (self.free, ~self.free))
        self.clearance: Grid = (np.where(self.free, inside - 0.5, 0.5 - outside) * self.cell).astype(np.float32)
        self.passable = self.clearance >= radius + ROOM
        if not self.passable.any():
            raise RobolearnError("the robot fits nowhere in the map")
        self.region = ndimage.label(self.passable, np.ones((3, 3)))[0]

    def cell_of(self, point: Sequence[float]) -> tuple[int, int]:
        """The row and column of a point in the world."""
        column, row = (self.turn @ (np.asarray(point[:2]) - self.origin[:2]) - self.corner) // self.cell
        return int(row), int(column)

    def points(self, rows: NDArray[np.generic], columns: NDArray[np.generic]) -> NDArray[np.float64]:
        """The centres of cells in the world [N, 2]."""
        local = (np.stack([columns, rows], -1).astype(float) + 0.5) * self.cell + self.corner
        return np.asarray(local @ self.turn + self.origin[:2])

    @property
    def to_unit(self) -> NDArray[np.float32]:
        """The matrix [2, 3] that takes (x, y, 1) to grid coordinates that run from -1 to 1."""
        scale = 2 / (np.array(self.free.shape[::-1]) * self.cell)
        offset = -(self.turn @ self.origin[:2] + self.corner) * scale - 1
        return np.column_stack([self.turn * scale[:, None], offset]).astype(np.float32)

    def checked(self, point: Sequence[float], name: str) -> tuple[int, int]:
        """The passable cell at a start or goal, or an error that says why there is none."""
        where = f"the {name} ({point[0]:g}, {point[1]:g})"
        local = self.turn @ (np.asarray(point[:2], float) - self.origin[:2])
        if not ((local >= 0) & (local < self.extent)).all():
            raise RobolearnError(f"{where} is outside the map")
        row, column = self.cell_of(point)
        if not (0 <= row < self.free.shape[0] and 0 <= column < self.free.shape[1] and self.free[row, column]):
            raise RobolearnError(f"{where} is in a wall or in unknown space")
        if not self.passable[row, column]:
            room = self.clearance[row, column]
            raise RobolearnError(f"{where} is {room:.2f} m from a wall, and the robot needs {self.radius + ROOM:.2f} m")
        return row, column

    @cached_property
    def _graphs(self) -> tuple[NDArray[np.int32], csr_array, csr_array]:
        """Each cell's node, and the links between passable neighbours, by length and by cost."""
        cells, width = np.flatnonzero(self.passable), self.free.shape[1]
        node = np.full(self.free.size, -1, np.int32)
        node[cells] = np.arange(len(cells))
        targets = node[cells[:, None] + [row * width + column for row, column in NEIGHBOURS]]
        linked = targets >= 0
        lengths = np.broadcast_to(self.cell * np.hypot(*np.transpose(NEIGHBOURS)), linked.shape)[linked]
        layout = targets[linked], np.append(0, linked.sum(1).cumsum()).astype(np.int32)
        tightness = np.clip(1 - (self.clearance.flat[cells] - self.radius - ROOM) / TIGHT, 0, 1)
        costs, shape = lengths * (1 + TIGHT_COST * tightness**2)[layout[0]], (len(cells), len(cells))
        return node.reshape(self.free.shape), csr_array((lengths, *layout), shape), csr_array((costs, *layout), shape)

    @cached_property
    def _nearest(self) -> tuple[NDArray[np.int32], Grid]:
        """For every cell, the nearest passable one's node, and the cost of getting there."""
        away, (rows, columns) = ndimage.distance_transform_edt(~self.passable, return_indices=True)
        return self._graphs[0][rows, columns], (OFF_PATH_COST * self.cell * away).astype(np.float32)

    def prepare(self) -> None:
        """Do now what all goals have in common, so that the first is as quick as the rest."""
        _ = self._nearest, self._regions

    def forget(self) -> None:
        """Free what all goals have in common, which is most of a plan's memory."""
        for name in ("_graphs", "_nearest", "_regions"):
            vars(self).pop(name, None)

    def beyond(self, cell: tuple[int, int], length: float) -> NDArray[np.bool_]:
        """Marks the cells that can be reached from `cell`, but only by a path of `length` or more."""
        node, lengths, _ = self._graphs
        far = np.isinf(dijkstra(lengths, indices=node[cell], limit=length))
        return np.asarray((self.region == self.region[cell]) & far[node])

    def fields(self, goal: Sequence[float]) -> Grid:
        """Clearance, and the cost of the way to `goal` in metres [2, rows, columns]. Both are finite everywhere."""
        node, _, costs = self._graphs
        distance = dijkstra(costs, indices=node[self.checked(goal, "goal")]).astype(np.float32)
        cut_off = np.isinf(distance)
        distance[cut_off] = distance[~cut_off].max() + 100
        nearest, extra = self._nearest
        return np.stack([self.clearance, distance[nearest] + extra])

    def leads_to(self, point: Sequence[float], goal: Sequence[float]) -> bool:
        """Whether the goal can be reached from the passable place nearest to `point`."""
        row, column = np.clip(self.cell_of(point), 0, np.array(self.free.shape) - 1)
        return bool(self._regions[self._nearest[0][row, column]] == self.region[self.cell_of(goal)])

    @cached_property
    def _regions(self) -> NDArray[np.int32]:
        return np.asarray(self.region[self.passable])
