"""Simulated worlds: their true geometry, the courses in them, and both as tensors that a batch of runs can read."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor

from robolearn.errors import RobolearnError
from robolearn.navigation.movers import PERSON_RADIUS
from robolearn.navigation.occupancy import Floor, OccupancyMap
from robolearn.navigation.route import ROOM, RoutedFloor, Size, fine_graph, goal_seeds
from robolearn.robot.chance import Chance
from robolearn.robot.fields import sample
from robolearn.robot.scenery import Area, Box, Shape
from robolearn.robot.state import Robot
from robolearn.runtime.grids import Grid, GridGraph, Mask, clearance_of, crop

LEAST_APART = 3.0  # metres along the path, between a random start and its goal
ATTEMPTS = 50
SURE = 0.025  # metres to each side, beyond the least that a route needs
EXACT_WITHIN = 2.2  # metres up to which a training world's clearance is exact


class FloorPlan(Floor):
    """A world's map. Random courses keep to where the circle around the footprint, widened a little, can pass."""

    def __init__(self, occupancy: OccupancyMap, size: Size, whole: bool = False) -> None:
        super().__init__(occupancy, whole)
        self.size = size
        self.clearance = clearance_of(
            self.free, self.cell, EXACT_WITHIN if whole else max(size.radius + ROOM, PERSON_RADIUS) + self.cell
        )
        self.roomy = self.clearance >= size.radius + ROOM
        if not (self.clearance >= size.needed).any():
            raise RobolearnError("the robot fits nowhere in the map")

    @cached_property
    def region(self) -> NDArray[np.int32]:
        return np.asarray(ndimage.label(self.roomy, np.ones((3, 3)))[0])

    @cached_property
    def routed(self) -> RoutedFloor:
        """This map as a control loop prepares it."""
        return RoutedFloor(Floor(self.occupancy, merge=True), self.size)

    @property
    def to_unit(self) -> NDArray[np.float32]:
        """The matrix [2, 3] that takes (x, y, 1) to grid coordinates that run from -1 to 1."""
        scale = 2 / (np.array(self.free.shape[::-1]) * self.cell)
        return np.column_stack([self.frame.turn * scale[:, None], self.frame.local((0, 0)) * scale - 1]).astype(
            np.float32
        )

    def beyond(self, cell: tuple[int, int], length: float) -> Mask:
        """Marks the roomy cells that can be reached from `cell`, but only by a path of `length` or more."""
        half = math.ceil(length / self.cell)
        near = tuple(slice(max(each - half, 0), each + half + 1) for each in cell)
        seeds = np.full(self.roomy[near].shape, np.inf, np.float32)
        seeds[cell[0] - near[0].start, cell[1] - near[1].start] = 0
        far = self.region == self.region[cell]
        far[near] &= np.isinf(GridGraph(self.roomy[near], self.cell).distances(seeds, length))
        return far & self.roomy

    def distance(self, goal: Sequence[float]) -> Grid:
        """The cost of the way from every cell to `goal` in metres, by gaps that the robot is sure to fit."""
        graph = fine_graph(self.clearance, self.cell, self.size._replace(half_width=self.size.half_width + SURE))
        return graph.everywhere(
            graph.distances(goal_seeds(self.free.shape, self.frame.local(goal[:2]), self.cell, 0.75 * self.cell))
        )

    def length(self, start: Sequence[float], goal: Sequence[float]) -> float:
        """The cost of the way between two points, through blocks; infinite if there is none."""
        row, column = (each // self.routed.block for each in self.routed.floor.frame.cell_of(start))
        return float(crop(self.routed.distances(goal), (row - 1, column - 1), (3, 3), np.inf).min())


class Course(NamedTuple):
    """One journey."""

    plan: FloorPlan
    start: Sequence[float]  # x, y, yaw
    goal: Sequence[float]  # x, y and perhaps yaw
    shapes: Sequence[Shape] | None = None  # the obstacles, where they are known better than from the plan's cells
    distance: Grid | None = None  # the plan's for the goal, in a world small enough to work it out for every cell
    boxes: Sequence[Shape] = ()  # obstacles that the plan lacks
    people: Tensor | None = None  # [T, 4, N] their paths


class Terrain(NamedTuple):
    """The fields of several courses whose plans have the same grid, one sheet each or one for all."""

    clearance: Tensor  # [sheets, rows, columns]
    distance: Tensor  # likewise: along the path to the goal
    room: Tensor  # likewise: the clearance within the space that is known to be free
    to_unit: Tensor  # [2, 3] from (x, y, 1) to coordinates from -1 to 1 within a sheet
    courses: Sequence[Course] = ()
    movers: Tensor | None = None  # [ROWS, K, runs] as the controller has tracked them

    @classmethod
    def of(cls, courses: Sequence[Course]) -> "Terrain":
        plans = [each.plan for each in courses]
        clearance = torch.from_numpy(
            plans[0].clearance[None] if len(set(plans)) == 1 else np.stack([each.clearance for each in plans])
        )
        distance = np.stack(
            [np.zeros((1, 1), np.float32) if each.distance is None else each.distance for each in courses]
        )
        return cls(clearance, torch.from_numpy(distance), clearance, torch.from_numpy(plans[0].to_unit), courses)

    def places(self, x: Tensor, y: Tensor, sheet: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Where to `sample` points [N, B], on each run's `sheet` [B]."""
        (a, b, c), (d, e, f) = (row.unbind(0) for row in self.to_unit.unbind(0))
        return a * x + b * y + c, d * x + e * y + f, sheet

    def distance_at(self, robot: Robot, sheet: Tensor) -> Tensor:
        return sample(self.distance, *self.places(robot.x[None], robot.y[None], sheet))[0]


def random_course(
    plan: FloorPlan, chance: Chance, start: Sequence[float] | None = None, goal: Sequence[float] | None = None
) -> Course:
    """A course that can be driven. Whichever of `start` and `goal` is left out is drawn at random."""
    needed = plan.size.radius + ROOM if start is None or goal is None else plan.size.needed
    ends = [
        plan.checked(point, name, needed) for point, name in ((start, "start"), (goal, "goal")) if point is not None
    ]
    if start is not None and goal is not None:
        if math.isinf(plan.length(start, goal)):
            raise RobolearnError(
                f"the goal ({goal[0]:g}, {goal[1]:g}) cannot be reached from the start: no gap is wide enough"
            )
        return Course(plan, start, goal)
    for _ in range(1 if ends else ATTEMPTS * plan.roomy.any()):
        first = ends[0] if ends else _drawn(plan.roomy, chance)
        if (far := plan.beyond(first, LEAST_APART)).any():
            here, there = plan.frame.points(*np.transpose([first, _drawn(far, chance)])).tolist()
            yaw = float(chance.uniform(-math.pi, math.pi, 1))
            return Course(plan, start, there) if start is not None else Course(plan, (*there, yaw), goal or here)
    raise RobolearnError(f"the robot can get nowhere {LEAST_APART:g} m away in this map; give both start= and goal=")


def _drawn(marked: np.ndarray, chance: Chance) -> tuple[int, int]:
    cells = np.flatnonzero(marked)
    return divmod(int(cells[int(chance.integers(len(cells), 1))]), marked.shape[1])


def area_of(plan: FloorPlan) -> Area:
    rows, columns = plan.free.shape
    x, y = plan.frame.points(np.array([0, 0, rows, rows]), np.array([0, columns, 0, columns])).T
    return Area(x.min(), x.max(), y.min(), y.max())


@lru_cache(maxsize=8)
def walls_of(plan: FloorPlan) -> list[Shape]:
    """Every cell that is not free, as boxes: runs along a row, merged with equal runs in the rows above."""
    row, column = np.nonzero(np.diff(~plan.free, axis=1, prepend=False, append=False))
    runs = np.stack([column[::2], column[1::2], row[::2]], 1)
    runs = runs[np.lexsort(runs.T[::-1])]
    firsts = np.flatnonzero(np.append(True, (np.diff(runs, axis=0) != (0, 0, 1)).any(1)))
    (left, right, bottom), height = runs[firsts].T, np.diff(firsts, append=len(runs))
    centres = plan.frame.points(bottom + (height - 1) / 2, (left + right - 1) / 2)
    table = np.column_stack(
        [centres, (right - left) * plan.cell, height * plan.cell, np.full(len(left), plan.frame.origin[2])]
    )
    return [Box(*values) for values in table.tolist()]
