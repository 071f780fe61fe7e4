"""Four tasks that the learner was not tuned on."""

import math

import torch
from torch import Tensor

from robolearn.bench.tasks.shapes import between, heads, near, rests
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Shape
from robolearn.robot.state import State
from robolearn.tasks.base import Task


class Spiral(Task):
    """Wind into the middle of a square spiral, and stop there."""

    area = Area(-2.5, 2.5, -2.5, 2.5)

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-2.1, -1.9), (-2.1, -1)))

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 0, 0.1, 0.15) & rests(state.robot)

    def obstacles(self) -> list[Shape]:
        outer = [Box(-1.5, -0.5, 0.1, 4), Box(0, 1.5, 3.1, 0.1), Box(1.5, 0, 0.1, 3.1), Box(0.5, -1.5, 2.1, 0.1)]
        return [*self.area.walls(), *outer, Box(-0.5, -0.45, 0.1, 2.1), Box(0, 0.6, 1.1, 0.1)]


class Bays(Task):
    """Back into whichever of three bays the episode names by its number."""

    area = Area(-2, 2, -0.45, 2.5)

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-1.5, 1.5), (1.2, 2)), context=[chance.integers(3, count)])

    def succeeded(self, state: State) -> Tensor:
        robot = state.robot
        return near(robot, state.context[0] - 1, 0, 0.12) & heads(robot, math.pi / 2, 0.2) & rests(robot)

    def obstacles(self) -> list[Shape]:
        return [*self.area.walls(), *(Box(x, 0, 0.1, 0.9) for x in (-1.5, -0.5, 0.5, 1.5))]


class ThereAndBack(Task):
    """Call at a shelf behind a partition, then return and stop at home."""

    area = Area(-0.5, 2.5, -1, 1)
    initial_memory = (0,)

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-0.1, 0.3), (-0.5, 0.5)))

    def remember(self, state: State) -> Tensor:
        return torch.maximum(state.memory, near(state.robot, 2, -0.5, 0.2).float())

    def succeeded(self, state: State) -> Tensor:
        return (state.memory[0] > 0) & near(state.robot, 0, 0, 0.15) & rests(state.robot)

    def obstacles(self) -> list[Shape]:
        return [*self.area.walls(), Box(1.2, -0.35, 0.1, 1.3)]


class Turnstile(Task):
    """Pass a bar that turns about a post in the middle of a hall, and stop beyond it."""

    area = Area(-3, 3, -1.4, 1.4)

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-2.6, -2.1), (-0.9, 0.9)), context=[chance.uniform(0, math.pi, count)])

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 2.3, 0, 0.3) & rests(state.robot)

    def obstacles(self) -> list[Shape]:
        return self.area.walls()

    def clearance(self, state: State) -> Tensor:
        robot = state.robot
        angle = 0.35 * state.time + state.context[0]
        along = robot.x * angle.cos() + robot.y * angle.sin()
        across = robot.y * angle.cos() - robot.x * angle.sin()
        bar = ((along.abs() - 1.2).relu().square() + across.square()).sqrt() - self.robot.radius - 0.05
        return torch.minimum(super().clearance(state), bar)
