"""The true geometry of a simulated world."""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from robolearn.robot.scenery import Area, Box, Shape
from robolearn.runtime.arrays import Array, Grid, Mask, Numbers
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.mapping.grids import clearance_of, crop
from robolearn.runtime.mapping.occupancy import Floor, OccupancyMap
from robolearn.runtime.motion import POSITION
from robolearn.runtime.routing.floor import RoutedFloor
from robolearn.runtime.routing.graph import OWN_CELL, GridGraph, goal_seeds
from robolearn.runtime.routing.size import Size
from robolearn.runtime.tracking.tracks import PERSON_RADIUS

SURE = 0.025  # metres to each side, beyond the least that a route needs
EXACT_WITHIN = 2.2  # metres up to which a training world's clearance is exact


def parts_of(marked: Mask) -> NDArray[np.int32]:
    """For each marked cell, the number of its connected part, from 1. Unmarked cells get 0."""
    parts, _ = ndimage.label(marked, np.ones((3, 3)))
    return np.asarray(parts)


class FloorPlan(Floor):
    """A world's map. Random courses keep to its `roomy` cells, where a robot of this `size` turns freely.

    They have so many metres to `spare` beyond that.
    """

    def __init__(self, occupancy: OccupancyMap, size: Size, whole: bool = False, spare: float = 0.0) -> None:
        super().__init__(occupancy, whole)
        self.size = size
        self.least_room = size.roomy + spare
        reach = EXACT_WITHIN if whole else max(self.least_room, PERSON_RADIUS) + self.cell
        self.clearance = clearance_of(self.free, self.cell, reach)
        self.roomy = self.clearance >= self.least_room
        if not (self.clearance >= size.needed).any():
            raise RobolearnError("the robot fits nowhere in the map")

    @cached_property
    def region(self) -> NDArray[np.int32]:
        return parts_of(self.roomy)

    @cached_property
    def routed(self) -> RoutedFloor:
        """This map as the runtime prepares it."""
        return RoutedFloor.of(self.occupancy, self.size)

    @property
    def area(self) -> Area:
        rows, columns = self.free.shape
        x, y = self.frame.points([0, 0, rows, rows], [0, columns, 0, columns]).T
        return Area(x.min(), x.max(), y.min(), y.max())

    @property
    def to_unit(self) -> Grid:
        """The matrix [2, 3] that takes (x, y, 1) to grid coordinates that run from -1 to 1."""
        scale = 2 / (np.array(self.free.shape[::-1]) * self.cell)
        matrix = np.column_stack([self.frame.turn * scale[:, None], self.frame.local((0, 0)) * scale - 1])
        return matrix.astype(np.float32)

    def clearance_at(self, points: Array) -> Array:
        """Of points [..., 2]."""
        cells = np.moveaxis(self.frame.local(points)[..., ::-1] / self.cell - 0.5, -1, 0)
        return np.asarray(ndimage.map_coordinates(self.clearance, cells, float, order=1, mode="nearest"))

    def roomy_cell_near(self, point: Numbers) -> tuple[int, int]:
        """A point's own cell if that is roomy, or else the nearest within a metre that is."""
        cell = self.frame.cell_of(point)
        half = math.ceil(1 / self.cell)
        offsets = np.argwhere(crop(self.roomy, np.array(cell) - half, (2 * half + 1, 2 * half + 1), False)) - half
        row, column = np.add(cell, min(offsets.tolist(), key=lambda offset: math.hypot(*offset), default=0)).tolist()
        return row, column

    def beyond(self, cell: tuple[int, int], length: float) -> Mask:
        """Marks the roomy cells that can be reached from `cell`, but only by a path of `length` or more."""
        half = math.ceil(length / self.cell)
        rows, columns = (slice(max(index - half, 0), index + half + 1) for index in cell)
        near = self.roomy[rows, columns]
        row, column = cell
        seeds = np.full(near.shape, np.inf, np.float32)
        seeds[row - rows.start, column - columns.start] = 0
        far = self.region == self.region[cell]
        far[rows, columns] &= np.isinf(GridGraph(near, self.cell).distances(seeds, length))
        return far & self.roomy

    def distance(self, goal: Numbers) -> Grid:
        """The cost of the way from every cell to `goal` in metres, by gaps that the robot is sure to fit."""
        graph = self.size.widened(SURE).graph(self.clearance, self.cell)
        seeds = goal_seeds(self.free.shape, self.frame.local(goal[POSITION]), self.cell, OWN_CELL * self.cell)
        return graph.everywhere(graph.distances(seeds))

    def length(self, start: Numbers, goal: Numbers) -> float:
        return self.routed.distance_between(start, goal)


@lru_cache(maxsize=8)
def walls_of(plan: FloorPlan) -> list[Shape]:
    """Every cell that is not free, as boxes: runs along a row, merged with equal runs in the rows above."""
    edge_rows, edge_columns = np.nonzero(np.diff(~plan.free, axis=1, prepend=False, append=False))
    runs = np.stack([edge_columns[::2], edge_columns[1::2], edge_rows[::2]], 1)  # left, right and row
    runs = runs[np.lexsort(runs.T[::-1])]
    continues = (np.diff(runs, axis=0) == (0, 0, 1)).all(1)
    firsts = np.flatnonzero(np.append(True, ~continues))
    left, right, bottom = runs[firsts].T
    height = np.diff(firsts, append=len(runs))
    centres = plan.frame.points(bottom + (height - 1) / 2, (left + right - 1) / 2)
    table = np.column_stack([centres, (right - left) * plan.cell, height * plan.cell])
    return [Box(x, y, length, width, plan.frame.origin.yaw) for x, y, length, width in table.tolist()]
