"""Poses from steps. A step [3, B] is (ahead, left, turn), in the frame of the heading halfway through it."""

import torch
from torch import Tensor

from robolearn.robot.state import Robot, wrap


def step_at(velocity: Tensor, period: float) -> Tensor:
    """The step [..., 3, B] of a robot that goes at `velocity` [..., 2, B] for one period and does not slip."""
    return torch.tensor([[period, 0], [0, 0], [0, period]]) @ velocity


def stepped(robot: Robot, step: Tensor, velocity: Tensor) -> Robot:
    """The robot after one step, at a new velocity. The negative of a step undoes it."""
    ahead, left, turn = step.unbind(0)
    heading = torch.add(robot.yaw, turn, alpha=0.5)
    cos, sin = heading.cos(), heading.sin()
    x, y = robot.x + cos * ahead - sin * left, robot.y + sin * ahead + cos * left
    return Robot(x, y, robot.yaw + turn, velocity, robot.pending, robot.condition)


def path(steps: Tensor, start: Robot | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """x, y and yaw [T, ..., B] after each of `steps` [T, ..., 3, B], from the pose of `start` or else the origin."""
    ahead, left, turn = steps.unbind(-2)
    yaw = turn.cumsum(0) if start is None else turn.cumsum(0) + start.yaw
    heading = yaw - turn / 2
    cos, sin = heading.cos(), heading.sin()
    x, y = (cos * ahead - sin * left).cumsum(0), (sin * ahead + cos * left).cumsum(0)
    return (x, y, yaw) if start is None else (x + start.x, y + start.y, yaw)


def step_between(before: Tensor, after: Tensor) -> Tensor:
    """The step [3, B] that leads from one pose [3, B] to another."""
    turn = wrap(after[2] - before[2])
    ahead, left = Robot.at(before[0], before[1], before[2] + turn / 2).sees(after[0], after[1])
    return torch.stack([ahead, left, turn])
