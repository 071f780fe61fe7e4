"""Maps and goals as tensors that a batch of runs can look up, each run in its own."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robolearn.errors import RobolearnError
from robolearn.navigation.route import FloorPlan, Grid
from robolearn.robot.chance import Chance
from robolearn.robot.fields import sample
from robolearn.robot.scenery import Area, Box, Shape
from robolearn.robot.state import Robot

LEAST_APART = 3.0  # metres along the path, between a random start and its goal
ATTEMPTS = 50


class Course(NamedTuple):
    """One journey."""

    plan: FloorPlan
    start: Sequence[float]  # x, y, yaw
    goal: Sequence[float]  # x, y
    shapes: Sequence[Shape] | None = None  # the obstacles, where they are known better than from the plan's cells
    fields: Grid | None = None  # the plan's fields for the goal, if they are worked out already


class Terrain(NamedTuple):
    """The fields of several courses whose plans have the same grid, one sheet each."""

    clearance: Tensor  # [sheets, rows, columns]
    distance: Tensor  # likewise: along the path to the goal
    to_unit: Tensor  # [2, 3] from (x, y, 1) to coordinates from -1 to 1 within a sheet
    courses: Sequence[Course] = ()

    @classmethod
    def of(cls, courses: Sequence[Course]) -> "Terrain":
        fields = np.stack([each.plan.fields(each.goal) if each.fields is None else each.fields for each in courses], 1)
        clearance, distance = torch.from_numpy(fields)
        return cls(clearance, distance, torch.from_numpy(courses[0].plan.to_unit), courses)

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
    ends = [plan.checked(point, name) for point, name in ((start, "start"), (goal, "goal")) if point is not None]
    if start is not None and goal is not None:
        if plan.region[ends[0]] != plan.region[ends[1]]:
            raise RobolearnError(
                f"the goal ({goal[0]:g}, {goal[1]:g}) cannot be reached from the start: no gap is wide enough"
            )
        return Course(plan, start, goal)
    for _ in range(1 if ends else ATTEMPTS):
        first = ends[0] if ends else _drawn(plan.passable, chance)
        if (far := plan.beyond(first, LEAST_APART)).any():
            here, there = plan.points(*np.transpose([first, _drawn(far, chance)])).tolist()
            yaw = float(chance.uniform(-math.pi, math.pi, 1))
            return Course(plan, start, there) if start is not None else Course(plan, (*there, yaw), goal or here)
    raise RobolearnError(f"the robot can get nowhere {LEAST_APART:g} m away in this map; give both start= and goal=")


def _drawn(marked: np.ndarray, chance: Chance) -> tuple[int, int]:
    cells = np.flatnonzero(marked)
    return divmod(int(cells[int(chance.integers(len(cells), 1))]), marked.shape[1])


def area_of(plan: FloorPlan) -> Area:
    rows, columns = plan.free.shape
    x, y = plan.points(np.array([0, 0, rows, rows]), np.array([0, columns, 0, columns])).T
    return Area(x.min(), x.max(), y.min(), y.max())


@lru_cache(maxsize=8)
def walls_of(plan: FloorPlan) -> list[Shape]:
    """Every cell that is not free, as boxes: runs along a row, merged with equal runs in the rows above."""
    row, column = np.nonzero(np.diff(~plan.free, axis=1, prepend=False, append=False))
    runs = np.stack([column[::2], column[1::2], row[::2]], 1)
    runs = runs[np.lexsort(runs.T[::-1])]
    firsts = np.flatnonzero(np.append(True, (np.diff(runs, axis=0) != (0, 0, 1)).any(1)))
    (left, right, bottom), height = runs[firsts].T, np.diff(firsts, append=len(runs))
    centres = plan.points(bottom + (height - 1) / 2, (left + right - 1) / 2)
    table = np.column_stack(
        [centres, (right - left) * plan.cell, height * plan.cell, np.full(len(left), plan.origin[2])]
    )
    return [Box(*values) for values in table.tolist()]
