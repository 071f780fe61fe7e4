"""Whether driving data can identify a robot, and which commands it covers."""

import torch
from torch import Tensor

from robolearn.config.robot import LONGEST_DEAD_TIME, Limits
from robolearn.robot.driving import Driving
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.motion import SPEED, TURN
from robolearn.runtime.response import Response

LEAST_SECONDS = 15.0
LEAST_EACH = 1.0  # seconds of going forward, of turning left and of turning right
FEWEST_COMMANDS = 3
LEAST_GAIN = 0.2  # outside these two, units are mixed up or the poses are another robot's
MOST_GAIN = 4.0
RARE = 0.005  # the share of commands at each end of the range that is too rare to vouch for
SATURATED = 0.9
STEADY = 0.25  # of a command, by which it may vary and count as held
ADVICE = (
    "Drive for two or three minutes, changing speed and turn rate every second or so, "
    "to both sides and over the whole range that the controller should use"
)


def check_identifiable(driving: Driving, horizon: int) -> None:
    """Raise `RobolearnError`, with the cause and advice, unless `driving` shows how the robot answers its commands."""
    if lacks := _lacks(driving, horizon):
        raise RobolearnError(f"this log cannot identify the robot: {'; '.join(lacks)}. {ADVICE}")
    _refuse_wrong_units(driving, horizon)
    _refuse_measured_commands(driving)


def _lacks(driving: Driving, horizon: int) -> list[str]:
    lacks = []
    seconds = len(driving.starts(horizon)) * driving.period
    if seconds < LEAST_SECONDS:
        lacks.append(f"it has only {seconds:.0f} s of unbroken driving, of {LEAST_SECONDS:.0f} s needed")

    steady = (driving.command.diff().abs() < 1e-4).all(0)
    held = set(map(tuple, driving.command[:, 1:][:, steady].T.round(decimals=3).tolist()))
    if steady.float().mean() > 0.8 and len(held) < FEWEST_COMMANDS:
        lacks.append(f"it holds only {len(held)} distinct command{'s' * (len(held) > 1)}")

    v, w = driving.command
    ways = {"forward": v > 0.01, "to the left": w > 0.03, "to the right": w < -0.03}
    unseen = [name for name, told in ways.items() if told.sum() * driving.period < LEAST_EACH]
    if unseen and len(v):
        lacks.append(f"the robot is hardly ever told to go {' or '.join(unseen)}")
    return lacks


def _refuse_wrong_units(driving: Driving, horizon: int) -> None:
    windows = driving.windows(driving.starts(horizon), horizon)
    moved = windows.velocities.mean(0)
    told = torch.stack([windows.delayed(delay).mean(0) for delay in range(0, windows.history + 1, 2)])
    gains = (told * moved).sum(-1) / told.square().sum(-1)  # [delays, 2]
    for axis, name, hint in (
        (SPEED, "speed", "are lengths in metres and times in seconds"),
        (TURN, "turn rate", "are turn rates in rad/s, with left turns positive"),
    ):
        gain = float(gains[gains[:, axis].abs().argmax(), axis])
        if not LEAST_GAIN < gain < MOST_GAIN:
            raise RobolearnError(
                f"the measured {name} is {gain:.3g} times the commanded one; {hint}, and of the same robot?"
            )


def _refuse_measured_commands(driving: Driving) -> None:
    """A command comes before the motion that it causes. A measured velocity matches the motion before it best."""
    longest = driving.steps(LONGEST_DEAD_TIME) + 1
    index = driving.starts(longest)
    told = driving.command[:, index]
    moved = driving.velocity[:, index + torch.arange(longest + 1)[:, None]]
    misses = ((moved - told[:, None]).abs().mean(2) / told.std(1, keepdim=True).clamp_min(1e-3)).sum(0)
    before, just_after, *later = misses.tolist()
    if before < 0.8 * min(later) and before < 1.1 * just_after:
        raise RobolearnError(
            "this log has no commands: the velocities in it come no earlier than the motion, "
            "so they were measured, or their clock is ahead of the poses'. Record what is sent to the robot"
        )


def steady_seconds(driving: Driving, settling: float) -> float:
    """For how long the robot is told much the same as `settling` seconds before, on the axis with the least of that."""
    steps = driving.steps(settling)
    told = driving.commands_around(driving.starts(steps), torch.arange(steps + 1))
    least, most = told.aminmax(dim=0)
    is_steady = most - least < STEADY * told.abs().amax(0)
    return float(is_steady.sum(1).min()) * driving.period


def covered(driving: Driving, response: Response[Tensor]) -> Limits:
    """The commands that the data vouches for: always standing still, and never a speed beyond the robot."""
    ordered = driving.command.sort(1).values
    rare = int(RARE * len(driving.run))
    least_speed, least_turn_rate = ordered[:, rare].clamp_max(0).tolist()
    most_speed, most_turn_rate = ordered[:, -1 - rare].clamp_min(0).tolist()
    reached = float(response.steady(torch.tensor([[most_speed], [0.0]]))[SPEED] / response.gain[SPEED, SPEED])
    if reached < SATURATED * most_speed:
        most_speed = reached
    return Limits(*(round(limit, 4) for limit in (least_speed, most_speed, least_turn_rate, most_turn_rate)))
