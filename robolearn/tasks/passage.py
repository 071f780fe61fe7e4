"""Find the one way into a pen around the target (figures 4 and 5 of Buck, Beetz and Schmitt)."""

import math
from collections.abc import Sequence

from torch import Tensor

from robolearn.config.task import PassageSettings
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Disc, Shape
from robolearn.robot.state import Robot, State
from robolearn.tasks.base import Task

THICKNESS = 0.1
TARGET_RADIUS = 0.3


class Passage(Task):
    settings: PassageSettings
    area = Area(-3, 3, -3, 3)

    def actions(self) -> Sequence[tuple[float, float]]:
        return [(self.speed, math.radians(rate)) for rate in (-120, -60, 0, 60, 120)]

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(Robot.at(-2.2, chance.uniform(-2, 2, count), chance.uniform(-math.pi / 2, math.pi / 2, count)))

    def features(self, state: State) -> list[Tensor]:
        robot = state.robot
        return [robot.x, robot.y, robot.yaw.cos(), robot.yaw.sin(), *robot.sees(0, 0), self.clearance(state)]

    def succeeded(self, state: State) -> Tensor:
        return state.robot.x.square() + state.robot.y.square() < TARGET_RADIUS**2

    def obstacles(self) -> Sequence[Shape]:
        side = 2 + THICKNESS
        post = (side - self.settings.opening) / 2
        return [
            *self.area.walls(),
            Box(-1, 0, THICKNESS, side),
            *(Box(0, sign, side, THICKNESS) for sign in (-1, 1)),
            *(Box(1, sign * (side - post) / 2, THICKNESS, post) for sign in (-1, 1)),
        ]

    def markings(self, state: State) -> Sequence[Shape]:
        return [Disc(0, 0, TARGET_RADIUS)]
