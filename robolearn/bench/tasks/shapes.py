"""What several of the tasks say alike."""

import math

from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, wrap


def between(
    count: int,
    chance: Chance,
    x: tuple[float, float],
    y: tuple[float, float],
    yaw: tuple[float, float] = (-math.pi, math.pi),
) -> Robot:
    return Robot.at(*(chance.uniform(low, high, count) for low, high in (x, y, yaw)))


def near(robot: Robot, x: Tensor | float, y: Tensor | float, radius: float) -> Tensor:
    return (robot.x - x).square() + (robot.y - y).square() < radius**2


def heads(robot: Robot, yaw: Tensor | float, tolerance: float) -> Tensor:
    return wrap(robot.yaw - yaw).abs() < tolerance


def rests(robot: Robot) -> Tensor:
    return (robot.v.abs() < 0.05) & (robot.w.abs() < 0.2)


def pose_features(robot: Robot, x: float, y: float) -> list[Tensor]:
    return [*robot.sees(x, y), robot.x, robot.y, robot.yaw.cos(), robot.yaw.sin()]
