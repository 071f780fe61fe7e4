"""Poses from steps. A step [3, B] is (ahead, left, turn), in the frame of the heading halfway through it."""

import torch
from torch import Tensor

from robolearn.robot.state import Robot, axes_at, wrap
from robolearn.runtime.geometry import advanced


def step_at(velocity: Tensor, period: float) -> Tensor:
    """The step [..., 3, B] of a robot that goes at `velocity` [..., 2, B] for one period and does not slip."""
    ahead, turn = (period * velocity).unbind(-2)
    return torch.stack([ahead, torch.zeros_like(ahead), turn], -2)


def stepped(robot: Robot, step: Tensor, velocity: Tensor) -> Robot:
    """The robot after one step, at a new velocity. The negative of a step undoes it."""
    ahead, left, turn = step.unbind(0)
    x, y, yaw = advanced((robot.x, robot.y, robot.yaw), (ahead, left, turn), axes_at)
    return Robot(x, y, yaw, velocity, robot.pending, robot.condition_rows)


def path(steps: Tensor, start: Robot | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """x, y and yaw [T, ..., B] after each of `steps` [T, ..., 3, B], from the pose of `start` or else the origin.

    It is `stepped` for all steps at once, as cumulative sums.
    """
    ahead, left, turn = steps.unbind(-2)
    yaw = turn.cumsum(0) if start is None else turn.cumsum(0) + start.yaw
    dx, dy = axes_at(yaw - turn / 2).outward(ahead, left)
    x = dx.cumsum(0)
    y = dy.cumsum(0)
    return (x, y, yaw) if start is None else (x + start.x, y + start.y, yaw)


def step_between(before: Tensor, after: Tensor) -> Tensor:
    """The step [3, B] that leads from one pose [3, B] to another."""
    _, _, yaw = before
    dx, dy, turned = after - before
    turn = wrap(turned)
    return torch.stack([*axes_at(yaw + turn / 2).inward(dx, dy), turn])
