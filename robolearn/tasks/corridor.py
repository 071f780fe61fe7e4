"""Drive down a narrow corridor in the least time (section 3.1 of Buck, Beetz and Schmitt)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import CorridorSettings
from robolearn.errors import RobolearnError
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Shape
from robolearn.robot.state import Robot, State, wrap
from robolearn.tasks.base import Task

END_ROOM = 1.0  # between the start or the finish and the wall behind it
SCATTER_OFFSET, SCATTER_YAW = 0.1, math.radians(10)
EXPLORATION_SPREAD = math.radians(30)
SIDE_CONE = math.radians(30)  # beams this close to square with a side wall are fitted to it


class Corridor(Task):
    settings: CorridorSettings
    pictured_headings = (0.0,)

    def __init__(self, settings: CorridorSettings, robot: RobotSettings, limits: Limits | None = None) -> None:
        super().__init__(settings, robot, limits)
        if settings.width <= robot.width:
            raise RobolearnError(f"the robot ({robot.width:g} m wide) does not fit task.width={settings.width:g}")
        self.area = Area(-END_ROOM, settings.length + END_ROOM, -settings.width / 2, settings.width / 2)
        self.localiser = WallFit(self.area)

    def actions(self) -> Sequence[tuple[float, float]]:
        """Equation 9."""
        return [(self.speed, math.radians(rate)) for rate in range(-180, 181, 10)]

    def starts(self, count: int, chance: Chance) -> State:
        y, yaw = (
            self.settings.scatter * chance.uniform(-spread, spread, count) for spread in (SCATTER_OFFSET, SCATTER_YAW)
        )
        return State.of(Robot.at(0, y, yaw))

    def exploration_starts(self, count: int, chance: Chance) -> State:
        return State.of(Robot.at(chance.uniform(0, self.settings.length, count), 0, 0))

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

    def exploration(self, steps: int, count: int, chance: Chance) -> Tensor:
        """The paper's: turn rates from a Gaussian."""
        turn = EXPLORATION_SPREAD * chance.normal(steps, count)
        return self.limited(self.held(torch.stack([torch.full_like(turn, self.speed), turn]), chance))


class WallFit(NamedTuple):
    """Estimates the pose in a corridor from a laser scan."""

    area: Area
    # A ray is the dearest thing in this simulation, so beams are sparse, but denser fore and aft for the end walls.
    bearings: Tensor = torch.tensor([*range(-180, 180, 15), -175, -170, -10, -5, 5, 10, 170, 175]).deg2rad()

    def locate(self, odometry: Robot, ranges: Tensor) -> Robot:
        """Fit the two side walls for heading and offset, then read the position from the end walls.

        The corridor looks the same both ways, so the odometry's heading sorts the beams into left and right.
        """
        bearings = self.bearings[:, None]
        ahead, left = ranges * bearings.cos(), ranges * bearings.sin()
        across = (bearings + odometry.yaw).sin()
        beside = across.abs() > math.cos(SIDE_CONE)
        # On a side wall, y + ahead·sin(yaw) + left·cos(yaw) = ±width/2, which is linear in its three unknowns.
        terms = (torch.stack([torch.ones_like(ahead), ahead, left], -1) * beside[..., None]).transpose(0, 1)
        wall = (across.sign() * self.area.top).T[..., None]
        y, sin, cos = torch.linalg.solve(terms.mT @ terms, terms.mT @ wall)[..., 0].T
        yaw = odometry.yaw + wrap(torch.atan2(sin, cos) - odometry.yaw)
        # Points off the side walls are on an end wall. In a corridor so long that there is none, x is the odometry's.
        along, aside = ahead * yaw.cos() - left * yaw.sin(), y + ahead * yaw.sin() + left * yaw.cos()
        on_end = aside.abs() < 0.95 * self.area.top
        estimates = torch.where(along > 0, self.area.right, self.area.left) - along
        seen = on_end.sum(0)
        x = torch.where(seen > 0, (estimates * on_end).sum(0) / seen.clamp_min(1), odometry.x)
        return odometry._replace(x=x, y=y, yaw=yaw)
