"""Drive down a narrow corridor in the least time (section 3.1 of Buck, Beetz and Schmitt)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import CorridorSettings
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Shape
from robolearn.robot.state import Robot, State, wrap
from robolearn.runtime.errors import RobolearnError
from robolearn.tasks.base import Task

END_ROOM = 1.0  # between the start or the finish and the wall behind it
SCATTER_OFFSET = 0.1
SCATTER_YAW = math.radians(10)


class Corridor(Task):
    settings: CorridorSettings

    def __init__(self, settings: CorridorSettings, robot: RobotSettings, limits: Limits | None = None) -> None:
        super().__init__(settings, robot, limits)
        if settings.width <= robot.width:
            raise RobolearnError(f"the robot ({robot.width:g} m wide) does not fit task.width={settings.width:g}")
        self.area = Area(-END_ROOM, settings.length + END_ROOM, -settings.width / 2, settings.width / 2)

    def actions(self) -> Sequence[tuple[float, float]]:
        """Equation 9."""
        return [(self.speed, math.radians(rate)) for rate in range(-180, 181, 10)]

    def starts(self, count: int, chance: Chance) -> State:
        y = self.settings.scatter * chance.uniform(-SCATTER_OFFSET, SCATTER_OFFSET, count)
        yaw = self.settings.scatter * chance.uniform(-SCATTER_YAW, SCATTER_YAW, count)
        return State.of(Robot.at(0, y, yaw))

    def features(self, state: State) -> list[Tensor]:
        """Equation 8. The offset from the centre line stands for the distance to the wall, and tells the side too."""
        robot = state.robot
        return [self.settings.length - robot.x, wrap(robot.yaw), robot.y]

    def succeeded(self, state: State) -> Tensor:
        return state.robot.x >= self.settings.length

    def clearance(self, state: State) -> Tensor:
        x, y = self.footprint.centres(state.robot)
        return (torch.minimum(self.area.top - y.abs(), x - self.area.left) - self.footprint.radius).amin(0)

    def obstacles(self) -> Sequence[Shape]:
        return self.area.walls()

    def markings(self, state: State) -> Sequence[Shape]:
        return [Box(self.settings.length + END_ROOM / 2, 0, END_ROOM, self.settings.width)]
