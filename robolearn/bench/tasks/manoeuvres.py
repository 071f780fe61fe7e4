"""Getting into or out of a tight place."""

import math

from torch import Tensor

from robolearn.bench.tasks.shapes import between, heads, near, pose_features, rests
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Shape
from robolearn.robot.state import State
from robolearn.tasks.base import Task


class ReverseDock(Task):
    """Back into a bay 0.7 m wide, and stop within 0.1 m and 10°."""

    area = Area(-2.5, 0.45, -1.5, 1.5)

    def actions(self) -> list[tuple[float, float]]:
        return [(v * self.speed, w) for v in (-1, -0.4, 0, 0.4, 1) for w in (-1, -0.3, 0, 0.3, 1)]

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-2, -1.2), (-1, 1)))

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 0, 0, 0.1) & heads(state.robot, math.pi, math.radians(10)) & rests(state.robot)

    def obstacles(self) -> list[Shape]:
        return [*self.area.walls(), Box(0, 0.4, 0.9, 0.1), Box(0, -0.4, 0.9, 0.1)]

    def features(self, state: State) -> list[Tensor]:
        return pose_features(state.robot, 0, 0)


class TurnRound(Task):
    """Leave a dead end 1.2 m wide facing out, on arcs too wide for a U-turn."""

    area = Area(-3, 1.2, -0.6, 0.6)

    def actions(self) -> list[tuple[float, float]]:
        return [(v * self.speed, v * self.speed * k / 0.6) for v in (-1, -0.5, 0.5, 1) for k in (-1, -0.4, 0, 0.4, 1)]

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-0.2, 0.3), (-0.15, 0.15), (-0.2, 0.2)))

    def succeeded(self, state: State) -> Tensor:
        return (state.robot.x < -2) & heads(state.robot, math.pi, 0.4) & (state.robot.v > 0)

    def obstacles(self) -> list[Shape]:
        return self.area.walls()

    def features(self, state: State) -> list[Tensor]:
        return pose_features(state.robot, -2, 0)


class Kerbside(Task):
    """Park along a wall, in a gap of 1.3 m between two crates."""

    area = Area(-2.5, 2.5, -0.4, 2)

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-2, 2), (0.9, 1.5)))

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 0, 0, 0.1) & heads(state.robot, 0, 0.15) & rests(state.robot)

    def obstacles(self) -> list[Shape]:
        return [*self.area.walls(), Box(-1.15, -0.05, 1, 0.7), Box(1.15, -0.05, 1, 0.7)]


class Charger(Task):
    """Stop on a charger's contacts, within 3 cm and 5°, in an open room."""

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-1, 0.5), (-1, 1)))

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 1.23, 0.37, 0.03) & heads(state.robot, 0.6, math.radians(5)) & rests(state.robot)
