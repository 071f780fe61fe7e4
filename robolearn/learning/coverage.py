"""Whether driving data can identify a robot, and which commands it covers."""

import torch

from robolearn.config.robot import LONGEST_DEAD_TIME, Limits
from robolearn.errors import RobolearnError
from robolearn.robot.driving import Driving
from robolearn.runtime.response import Response

LEAST_SECONDS = 15.0
LEAST_EACH = 1.0  # seconds of going forward, of turning left and of turning right
GAINS = (0.2, 4.0)  # outside these, units are mixed up or the poses are another robot's
RARE = 0.005  # the share of commands at each end of the range that is too rare to vouch for
SATURATED = 0.9
ADVICE = (
    "Drive for two or three minutes, changing speed and turn rate every second or so, "
    "to both sides and over the whole range that the controller should use"
)


def check_identifiable(driving: Driving, horizon: int) -> None:
    """Raise `RobolearnError`, with the cause and advice, unless `driving` shows how the robot answers its commands."""
    seconds, (v, w) = len(driving.starts(horizon)) * driving.period, driving.command
    steady = (driving.command.diff().abs() < 1e-4).all(0)
    held = set(map(tuple, driving.command[:, 1:][:, steady].T.round(decimals=3).tolist()))
    lacks = [
        name
        for name, shown in (("forward", v > 0.01), ("to the left", w > 0.03), ("to the right", w < -0.03))
        if shown.sum() * driving.period < LEAST_EACH
    ]
    faults = [f"it has only {seconds:.0f} s of unbroken driving, of {LEAST_SECONDS:.0f} s needed"] * (
        seconds < LEAST_SECONDS
    )
    if steady.float().mean() > 0.8 and len(held) < 3:
        faults.append(f"it holds only {len(held)} distinct command{'s' * (len(held) > 1)}")
    if lacks and len(v):
        faults.append(f"the robot is hardly ever told to go {' or '.join(lacks)}")
    if faults:
        raise RobolearnError(f"this log cannot identify the robot: {'; '.join(faults)}. {ADVICE}")

    windows = driving.windows(driving.starts(horizon), horizon)
    moved = windows.velocities.mean(0)
    told = torch.stack([windows.delayed(delay).mean(0) for delay in range(0, windows.history + 1, 2)])
    gains = (told * moved).sum(-1) / told.square().sum(-1)
    hints = "are lengths in metres and times in seconds", "are turn rates in rad/s, with left turns positive"
    for name, gain, hint in zip(
        ("speed", "turn rate"), gains.gather(0, gains.abs().argmax(0)[None])[0].tolist(), hints
    ):
        if not GAINS[0] < gain < GAINS[1]:
            raise RobolearnError(
                f"the measured {name} is {gain:.3g} times the commanded one; {hint}, and of the same robot?"
            )
    _refuse_measured_commands(driving)


def _refuse_measured_commands(driving: Driving) -> None:
    """A command comes before the motion that it causes. A measured velocity matches the motion before it best."""
    longest = driving.steps(LONGEST_DEAD_TIME) + 1
    index = driving.starts(longest)
    told, moved = driving.command[:, index], driving.motion[3:, index + torch.arange(longest + 1)[:, None]]
    misses = ((moved - told[:, None]).abs().mean(2) / told.std(1, keepdim=True).clamp_min(1e-3)).sum(0)
    if misses[0] < 0.8 * misses[2:].min() and misses[0] < 1.1 * misses[1]:
        raise RobolearnError(
            "this log has no commands: the velocities in it come no earlier than the motion, "
            "so they were measured, or their clock is ahead of the poses'. Record what is sent to the robot"
        )


def covered(driving: Driving, response: Response) -> Limits:
    """The commands that the data vouches for: always standing still, and never a speed beyond the robot."""
    ordered, rare = driving.command.sort(1).values, int(RARE * len(driving.run))
    least, most = ordered[:, rare].clamp_max(0).tolist(), ordered[:, -1 - rare].clamp_min(0).tolist()
    reached = float(response.steady(torch.tensor([[most[0]], [0.0]]))[0] / response.gain[0, 0])
    most[0] = reached if reached < SATURATED * most[0] else most[0]
    return Limits(*(round(value, 4) for value in (least[0], most[0], least[1], most[1])))
