"""Journeys through a world."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Shape
from robolearn.runtime.arrays import Array, Grid, Mask, Numbers
from robolearn.runtime.body import Body
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.motion import POSITION
from robolearn.runtime.routing.graph import downhill
from robolearn.worlds.plan import FloorPlan, walls_of
from robolearn.worlds.traffic import Thing

LEAST_APART = 3.0  # metres along the path, between a random start and its goal
ATTEMPTS = 50
PARKED_GAPS = (0.05, 0.12)  # metres between the robot and the wall
PARKED_WITHIN = 3.0  # metres from the start as it was drawn


class Course(NamedTuple):
    """One journey."""

    plan: FloorPlan
    start: Sequence[float]  # x, y, yaw
    goal: Sequence[float]  # x, y and perhaps yaw
    shapes: Sequence[Shape] | None = None  # the obstacles, where they are known better than from the plan's cells
    distance: Grid | None = None  # the plan's for the goal, in a world small enough to work it out for every cell
    boxes: Sequence[Shape] = ()  # obstacles that the plan lacks
    people: Tensor | None = None  # [T, 4, N] their paths
    traffic: Sequence[Thing] = ()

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


def route_between(plan: FloorPlan, start: Numbers, goal: Numbers) -> Array:
    """The middles [N, 2] of the blocks from a start to a goal."""
    routed = plan.routed
    blocks = downhill(routed.distances(goal), routed.block_of(start))
    return routed.floor.frame.points(*(blocks.T + 0.5) * routed.block - 0.5)


def parked(course: Course, body: Body, chance: Chance) -> Course:
    """A course that starts alongside the nearest wall, if the robot can get there in a straight line."""
    plan = course.plan
    gap = float(chance.uniform(*PARKED_GAPS, 1))
    flips = bool(chance.happens(0.5, 1))
    along = np.arange(0, PARKED_WITHIN, 0.005)
    found = []
    for angle in plan.frame.origin.yaw + np.arange(4) * math.pi / 2:
        line = np.outer(along, (math.cos(angle), math.sin(angle))) + course.start[POSITION]
        poses = np.array([*line.T, np.full(len(along), angle + math.pi * (0.5 + flips))])
        outlines = np.moveaxis(body.outline_at(poses), 0, -1)
        is_close = plan.clearance_at(outlines).min(1) <= gap
        if is_close.any():
            found.append((is_close.argmax(), poses[:, is_close.argmax()].tolist()))
    _, start = min(found, default=(0, course.start))
    return course._replace(start=start)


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
