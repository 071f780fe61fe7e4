"""Targets that depend on the episode, on the task's memory or on the clock."""

import math

import torch
from torch import Tensor

from robolearn.bench.tasks.shapes import between, near, rests
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Disc, Shape
from robolearn.robot.state import State
from robolearn.tasks.base import Task


class Fetch(Task):
    """Stop at a goal that each episode draws anywhere in two rooms."""

    area = Area(-3, 3, -2, 2)

    def starts(self, count: int, chance: Chance) -> State:
        goal = [chance.uniform(0.5, 2.5, count) * chance.normal(count).sign(), chance.uniform(-1.5, 1.5, count)]
        return State.of(between(count, chance, (-2.6, 2.6), (-1.6, 1.6)), context=goal)

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, state.context[0], state.context[1], 0.2) & rests(state.robot)

    def obstacles(self) -> list[Shape]:
        return [*self.area.walls(), Box(0, -0.6, 0.1, 2.8)]


class Patrol(Task):
    """Pass three waypoints in order, round a table."""

    area = Area(-2, 2, -2, 2)
    initial_memory = (0,)
    waypoints = torch.tensor([[1.3, -1.3, 1.3], [1.3, 1.2, -1.3]])

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-1.6, -1), (-1.6, -1)))

    def remember(self, state: State) -> Tensor:
        x, y = self.waypoints[:, state.memory[0].long().clamp_max(2)].unbind(0)
        return (state.memory + near(state.robot, x, y, 0.25)).clamp_max(3)

    def succeeded(self, state: State) -> Tensor:
        return state.memory[0] == 3

    def obstacles(self) -> list[Shape]:
        return [*self.area.walls(), Box(0, 0, 1.2, 1.2)]


class Intercept(Task):
    """Catch a cart that circles a pillar faster than the robot can drive."""

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-2.5, 2.5), (-2.5, 2.5)))

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 2 * (0.35 * state.time).cos(), 2 * (0.35 * state.time).sin(), 0.25)

    def obstacles(self) -> list[Shape]:
        return [Disc(0, 0, 0.6)]


class WetFloor(Task):
    """Reach a corner without touching a wet patch, which is no obstacle, at a speed that cannot be changed."""

    area = Area(-3, 3, -3, 3)

    def actions(self) -> list[tuple[float, float]]:
        return [(self.speed, w) for w in (-1.5, -0.5, 0, 0.5, 1.5)]

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-2.2, -1.8), (-2.2, -1.6), (-0.5, 2)))

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 2, 2, 0.3)

    def clearance(self, state: State) -> Tensor:
        x = state.robot.x
        y = state.robot.y
        return torch.minimum((x.square() + y.square()).sqrt() - 1.8, 3 - torch.maximum(x.abs(), y.abs()))


class Sweeper(Task):
    """Cross a lane along which a machine goes to and fro."""

    area = Area(-3, 3, -1.5, 1.5)

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(
            between(count, chance, (-2.5, -1.8), (-1, 1), (-1, 1)), context=[chance.uniform(0, math.tau, count)]
        )

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 2.2, 0, 0.3)

    def obstacles(self) -> list[Shape]:
        return self.area.walls()

    def clearance(self, state: State) -> Tensor:
        robot = state.robot
        machine = 1.1 * (0.8 * state.time + state.context[0]).sin()
        return torch.minimum(super().clearance(state), (robot.x.square() + (robot.y - machine).square()).sqrt() - 0.9)
