"""Where a robot would go if it sent one more command and then braked as hard as it can."""

import math

import torch
from torch import Tensor

from robolearn.robot.kinematics import path, step_at
from robolearn.robot.state import Robot
from robolearn.runtime.response import Response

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
    response, gain = response._replace(ramp=response.ramp * robot.condition[2:4]), robot.condition[:2]
    velocity, before = robot.velocity, []
    for steady in (gain * response.steady(robot.pending)).unbind(0):
        velocity = velocity + response.change(velocity, steady)
        before.append(velocity.expand(commands.shape[1], -1, -1))
    velocity = velocity + response.change(velocity, gain * response.steady(commands).T[..., None])  # [A, 2, B]
    ramp, fade = BRAKE_TRUST * response.ramp, 1 - response.rate
    stretch = (
        (gain / robot.condition[2:4]).amax(0).clamp_min(1.0)
    )  # a weaker robot takes longer, in the same number of steps
    later = torch.arange(steps + 1.0)[:, None, None, None]
    later, lengths = later + (stretch - 1) * (later - 1).relu(), 1 + (stretch - 1) * (later > 0)
    speed = velocity.abs()
    braking = velocity.sign() * torch.maximum(speed - later * ramp, speed * fade**later)
    earlier = [each[None] for each in before]
    velocities = torch.cat([*earlier, braking])
    x, y, yaw = path(step_at(torch.cat([*earlier, braking * lengths]), period), robot)
    return Robot(x, y, yaw, velocities.movedim(2, 0), robot.pending, robot.condition)
