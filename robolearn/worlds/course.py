"""Journeys through a world."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Shape
from robolearn.runtime.arrays import Grid, Mask
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.motion import POSITION
from robolearn.worlds.plan import FloorPlan, walls_of

LEAST_APART = 3.0  # metres along the path, between a random start and its goal
ATTEMPTS = 50


class Course(NamedTuple):
    """One journey."""

    plan: FloorPlan
    start: Sequence[float]  # x, y, yaw
    goal: Sequence[float]  # x, y and perhaps yaw
    shapes: Sequence[Shape] | None = None  # the obstacles, where they are known better than from the plan's cells
    distance: Grid | None = None  # the plan's for the goal, in a world small enough to work it out for every cell
    boxes: Sequence[Shape] = ()  # obstacles that the plan lacks
    people: Tensor | None = None  # [T, 4, N] their paths

    @property
    def goal_yaw(self) -> float | None:
        _, _, *yaw = self.goal
        return next(iter(yaw), None)

    @property
    def scenery(self) -> list[Shape]:
        return [*(walls_of(self.plan) if self.shapes is None else self.shapes), *self.boxes]

    def with_distance(self) -> "Course":
        return self._replace(distance=self.plan.distance(self.goal))


def random_course(
    plan: FloorPlan, chance: Chance, start: Sequence[float] | None = None, goal: Sequence[float] | None = None
) -> Course:
    """A course that can be driven. Whichever of `start` and `goal` is left out is drawn at random."""
    if start is not None and goal is not None:
        return _given_course(plan, start, goal)
    given = start or goal
    given_cell = plan.checked(given, "start" if start else "goal", plan.size.roomy) if given else None
    attempts = 1 if given else ATTEMPTS
    for _ in range(attempts if plan.roomy.any() else 0):
        first = given_cell or _drawn(plan.roomy, chance)
        if (far := plan.beyond(first, LEAST_APART)).any():
            here, there = plan.frame.points(*np.transpose([first, _drawn(far, chance)])).tolist()
            yaw = float(chance.uniform(-math.pi, math.pi, 1))
            return Course(plan, start, there) if start else Course(plan, (*there, yaw), goal or here)
    raise RobolearnError(f"the robot can get nowhere {LEAST_APART:g} m away in this map; give both start= and goal=")


def _given_course(plan: FloorPlan, start: Sequence[float], goal: Sequence[float]) -> Course:
    plan.checked(start, "start", plan.size.needed)
    plan.checked(goal, "goal", plan.size.needed)
    if math.isinf(plan.length(start, goal)):
        x, y = goal[POSITION]
        raise RobolearnError(f"the goal ({x:g}, {y:g}) cannot be reached from the start: no gap is wide enough")
    return Course(plan, start, goal)


def _drawn(marked: Mask, chance: Chance) -> tuple[int, int]:
    cells = np.flatnonzero(marked)
    _, columns = marked.shape
    return divmod(int(cells[int(chance.integers(len(cells), 1))]), columns)
