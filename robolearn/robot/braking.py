"""Where a robot would go if it sent one more command and then braked as hard as it can."""

import math

import torch
from torch import Tensor

from robolearn.robot.kinematics import path, step_at
from robolearn.robot.response import Response
from robolearn.robot.state import Robot

BRAKE_TRUST = 0.95  # the share of the identified deceleration that is counted on
LAG_REMAINDER = 0.03  # the share of the speed at which a lagging robot counts as stopped


def steps_to_stop(response: Response, speed: float, turn_rate: float) -> int:
    """How many steps of braking bring the robot to rest from these velocities."""
    ramping = torch.tensor([[speed], [turn_rate]]) / (BRAKE_TRUST * response.ramp)
    lagging = math.log(LAG_REMAINDER) / (1 - response.rate).clamp_min(1e-6).log()
    return min(math.ceil(float(torch.maximum(ramping, lagging).max())), 200)


def stopping_paths(robot: Robot, commands: Tensor, response: Response, steps: int, period: float) -> Robot:
    """The states [T, A, B] until rest, after the pending commands and one step of each of `commands` [2, A],
    and `steps` of braking.

    The braking is in closed form: each velocity falls by its acceleration limit or by its lag, whichever is slower.
    All of the pending commands count as dead time, which rounds it up.
    """
    velocity, before = robot.velocity, []
    for steady in response.steady(robot.pending).unbind(0):
        velocity = velocity + response.change(velocity, steady)
        before.append(velocity.expand(commands.shape[1], -1, -1))
    velocity = velocity + response.change(velocity, response.steady(commands).T[..., None])  # [A, 2, B]
    ramp, fade = BRAKE_TRUST * response.ramp, 1 - response.rate
    later = torch.arange(steps + 1)[:, None, None, None]
    speed = velocity.abs()
    braking = velocity.sign() * torch.maximum(speed - later * ramp, speed * fade**later)
    velocities = torch.cat([*(each[None] for each in before), braking])
    x, y, yaw = path(step_at(velocities, period), robot)
    return Robot(x, y, yaw, velocities.movedim(2, 0), robot.pending)
