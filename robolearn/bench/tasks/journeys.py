"""Getting somewhere past walls."""

import math

from torch import Tensor

from robolearn.bench.tasks.shapes import between, heads, near, pose_features, rests
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Disc, Shape
from robolearn.robot.state import State
from robolearn.tasks.base import Task


class UTrap(Task):
    """Start inside a U, facing its closed end, behind which the goal lies."""

    area = Area(-1.8, 2.2, -1.6, 1.6)

    def actions(self) -> list[tuple[float, float]]:
        return [(v * self.speed, w) for v in (0, 0.5, 1) for w in (-1.2, -0.4, 0, 0.4, 1.2)]

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-0.1, 0.2), (-0.2, 0.2), (-0.3, 0.3)))

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 1.4, 0, 0.2)

    def obstacles(self) -> list[Shape]:
        return [*self.area.walls(), Box(0.6, 0, 0.1, 1.3), Box(0, 0.6, 1.3, 0.1), Box(0, -0.6, 1.3, 0.1)]

    def features(self, state: State) -> list[Tensor]:
        return pose_features(state.robot, 1.4, 0)


class Zigzag(Task):
    """A hall of 8 by 4 m with three baffles."""

    area = Area(0, 8, 0, 4)

    def actions(self) -> list[tuple[float, float]]:
        return [(v * self.speed, w) for v in (0, 0.5, 1) for w in (-1, -0.3, 0, 0.3, 1)]

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (0.6, 1.2), (0.6, 1.2), (0.5, 2)))

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 7, 0.8, 0.4)

    def obstacles(self) -> list[Shape]:
        return [*self.area.walls(), Box(2, 1.35, 0.1, 2.7), Box(4, 2.65, 0.1, 2.7), Box(6, 1.35, 0.1, 2.7)]

    def features(self, state: State) -> list[Tensor]:
        return pose_features(state.robot, 7, 0.8)


class Desk(Task):
    """Go through a door 0.8 m wide, and stop facing a desk beside it."""

    area = Area(-3, 3, -2, 2)

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-2.5, -0.7), (-1.5, 1.5)))

    def succeeded(self, state: State) -> Tensor:
        return near(state.robot, 1, -0.8, 0.15) & heads(state.robot, -math.pi / 2, 0.25) & rests(state.robot)

    def obstacles(self) -> list[Shape]:
        return [*self.area.walls(), Box(0, -0.7, 0.1, 2.6), Box(0, 1.7, 0.1, 0.6), Box(1.2, -1.65, 1.6, 0.7)]


class Posts(Task):
    """Cross a field of posts at speed, seeing them by laser."""

    area = Area(-1, 9, -2, 2)

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(between(count, chance, (-0.4, 0.2), (-1.4, 1.4), (-1, 1)))

    def succeeded(self, state: State) -> Tensor:
        return state.robot.x > 8

    def obstacles(self) -> list[Shape]:
        return [
            *self.area.walls(),
            *(Disc(1.5 * row, y + 0.6 * (row % 2), 0.15) for row in (1, 2, 3, 4) for y in (-1.6, -0.3, 1)),
        ]

    def features(self, state: State) -> list[Tensor]:
        return [state.robot.yaw.cos(), state.robot.yaw.sin(), self.laser(state, beams=7, span=math.pi)]
