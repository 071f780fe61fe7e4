"""Whether a fitted robot model is fit to train with."""

from collections.abc import Mapping
from typing import NamedTuple

from robolearn.config.robot import LONGEST_DEAD_TIME

LEAST_GAIN = 0.3
MOST_GAIN = 2.2
LONGEST_LAG = 2.0  # seconds
WORST_ERROR = 0.25  # as a share of the way driven
WORST_HEADING_ERROR = 0.4  # radians
EXACT = 0.002  # metres of error, under which the commands match the motion too well


class Evidence(NamedTuple):
    """Of a model. Gains and lags are under "v" and "w", and errors are those 2 s ahead on held-out driving."""

    dead_time: float
    gain: Mapping[str, float]
    lag: Mapping[str, float]
    error: float
    heading_error: float
    obedient_error: float  # of a robot that does what it is told
    driven: float  # the mean length of those stretches


def objection(model: Evidence) -> str | None:
    """What is wrong with a model, and the likely cause."""
    for axis, name in (("v", "speed"), ("w", "turn rate")):
        if not LEAST_GAIN < (gain := model.gain[axis]) < MOST_GAIN:
            return f"a gain of {gain:g} in {name} is implausible; check the units, and that the log is of one robot"
        if (lag := model.lag[axis]) > LONGEST_LAG:
            return f"a lag of {lag:g} s in {name} is implausible; the robot may have obeyed other commands"
    if model.dead_time > LONGEST_DEAD_TIME - 0.05:
        return f"the dead time is {LONGEST_DEAD_TIME:g} s or more; commands and poses may be on clocks that differ"
    if model.error > 0.05 + WORST_ERROR * model.driven or model.heading_error > WORST_HEADING_ERROR:
        return "the commands do not explain the motion; their clocks may differ, or something else was steering too"
    if model.error >= model.obedient_error - 1e-4:
        if model.obedient_error < EXACT:
            cause = "the commands may be measured velocities"
        else:
            cause = "the log may be too short, or its commands too gentle, to show how the robot differs"
        return f"it predicts no better than 'does what it is told'; {cause}"
    return None
