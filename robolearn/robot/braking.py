"""Where a robot would go if it sent one more command and then braked as hard as it can."""

import math

import torch
from torch import Tensor

from robolearn.robot.kinematics import path, step_at
from robolearn.robot.state import Robot
from robolearn.runtime.response import Response

BRAKE_TRUST = 0.95  # the share of the identified deceleration that is counted on
LAG_REMAINDER = 0.03  # the share of the speed at which a lagging robot counts as stopped
MOST_STEPS = 200


def steps_to_stop(response: Response[Tensor], speed: float, turn_rate: float) -> int:
    """How many steps of braking bring the robot to rest from these velocities."""
    ramping = torch.tensor([[speed], [turn_rate]]) / (BRAKE_TRUST * response.ramp)
    lagging = math.log(LAG_REMAINDER) / (1 - response.rate).clamp_min(1e-6).log()
    return min(math.ceil(float(torch.maximum(ramping, lagging).max())), MOST_STEPS)


def stopping_paths(robot: Robot, commands: Tensor, response: Response[Tensor], steps: int, period: float) -> Robot:
    """The states [T, A, B] through the pending commands, one step of each of `commands` [2, A], and `steps` of braking.

    The braking is in closed form: each velocity falls by its acceleration limit or by its lag, whichever is slower.
    All of the pending commands count as dead time, which rounds it up.
    """
    gain = robot.condition.gain
    acceleration = robot.condition.acceleration
    response = response.with_ramp(response.ramp * acceleration)

    velocity = robot.velocity
    waiting = []
    for steady in (gain * response.steady(robot.pending)).unbind(0):
        velocity = velocity + response.change(velocity, steady)
        waiting.append(velocity.expand(1, commands.shape[1], -1, -1))
    velocity = velocity + response.change(velocity, gain * response.steady(commands).T[..., None])  # [A, 2, B]

    # A weaker robot takes longer to stop. Its steps are stretched, so that their number stays the same.
    stretch = (gain / acceleration).amax(0).clamp_min(1.0) - 1
    step = torch.arange(steps + 1.0)[:, None, None, None]
    braked_for = step + stretch * (step - 1).relu()
    step_length = 1 + stretch * (step > 0)
    speed = velocity.abs()
    ramped = speed - braked_for * (BRAKE_TRUST * response.ramp)
    lagged = speed * (1 - response.rate) ** braked_for
    braking = velocity.sign() * torch.maximum(ramped, lagged)

    x, y, yaw = path(step_at(torch.cat([*waiting, braking * step_length]), period), robot)
    velocities = torch.cat([*waiting, braking]).movedim(2, 0)
    return Robot(x, y, yaw, velocities, robot.pending, robot.condition_rows)
