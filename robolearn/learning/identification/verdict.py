"""Whether a fitted robot model is fit to train with, and if not, the likely cause."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from robolearn.config.robot import LONGEST_DEAD_TIME
from robolearn.learning.identification import causes
from robolearn.learning.identification.coverage import steady_seconds
from robolearn.learning.identification.residuals import Residuals
from robolearn.robot.driving import Driving

LEAST_GAIN = 0.3
MOST_GAIN = 2.2
LONGEST_LAG = 2.0  # seconds
MOST_UNEXPLAINED = 0.14  # of the speed or of the turn rate, over the whole log
MOST_WITH_LAPSES = 0.08  # the same, where a timeout may have bent the gains
MANY_LAPSES = 0.02  # of the log
LEAST_SETTLING = 0.45  # seconds that a robot is taken to need to get up to speed
SETTLING_LAGS = 3  # or so many times its lag
LEAST_STEADY = 2.0  # seconds of driving at that speed, which show a gain
WORST_ERROR = 0.25  # held out, as a share of the way driven
WORST_HEADING_ERROR = 0.4  # radians
EXACT = 0.002  # metres of error, under which the commands match the motion too well

UNMEASURED_TIMEOUT = (
    "the base stops by itself when commands pause, and not after one fixed time. Record with teleoperation that "
    "repeats its commands, as a joystick's does, or give the time as command_timeout="
)
UNKNOWN_CAUSE = (
    "the commands do not explain the motion. They may have been changed on their way to the base, be on another "
    "clock than the poses, or not be all that was steering; record the topic that the base itself subscribes to"
)


class Evidence(NamedTuple):
    """Of a model. Gains and lags are under "v" and "w", and errors are those 2 s ahead on held-out driving."""

    dead_time: float
    gain: Mapping[str, float]
    lag: Mapping[str, float]
    error: float
    heading_error: float
    obedient_error: float  # of a robot that does what it is told
    driven: float  # the mean length of those stretches
    lapsed: float  # the share of the log that was dropped, as the robot stood under an old command
    timeout: float  # of the base, if that was measured, and else infinite
    fitted: Driving
    residuals: Residuals  # along the whole log


def objection(model: Evidence) -> str | None:
    """What is wrong with a model, and the likely cause."""
    return (
        _badly_explained(model)
        or _short_bursts(model)
        or _implausible(model)
        or _badly_predicted(model)
        or _no_better(model)
    )


def _badly_explained(model: Evidence) -> str | None:
    """Some patterns are a fault however little they leave unexplained, since the network may have learned from them."""
    residuals = model.residuals
    unexplained = float(residuals.unexplained.max())
    if model.lapsed > MANY_LAPSES and unexplained > MOST_WITH_LAPSES:
        return UNMEASURED_TIMEOUT
    pattern = (
        causes.standing(residuals)
        or causes.changing_gain(residuals)
        or causes.drifting_clock(residuals)
        or causes.sliding(residuals)
        or causes.other_steering(residuals)
    )
    if pattern is None and unexplained <= MOST_UNEXPLAINED:
        return None
    cause = causes.deadband(residuals) or causes.new_commands(residuals) or pattern or _implausible(model)
    return cause or (UNMEASURED_TIMEOUT if math.isfinite(model.timeout) else UNKNOWN_CAUSE)


def _short_bursts(model: Evidence) -> str | None:
    """A robot that never gets up to speed leaves it open whether its timeout is short or its gain low."""
    settling = max(LEAST_SETTLING, SETTLING_LAGS * min(max(model.lag.values()), LONGEST_LAG))
    if model.timeout >= settling or steady_seconds(model.fitted, settling) >= LEAST_STEADY:
        return None
    return (
        f"the base's command timeout of about {model.timeout:.1f} s stops it before it is up to speed, so its gains "
        "are in doubt. Record again and hold each key down, or give the exact time as command_timeout="
    )


def _implausible(model: Evidence) -> str | None:
    for axis, name in (("v", "speed"), ("w", "turn rate")):
        if not LEAST_GAIN < (gain := model.gain[axis]) < MOST_GAIN:
            return f"a gain of {gain:g} in {name} is implausible; check the units, and that the log is of one robot"
        if (lag := model.lag[axis]) > LONGEST_LAG:
            return f"a lag of {lag:g} s in {name} is implausible; the robot may have obeyed other commands"
    if model.dead_time > LONGEST_DEAD_TIME - 0.05:
        return f"the dead time is {LONGEST_DEAD_TIME:g} s or more; commands and poses may be on clocks that differ"
    return None


def _badly_predicted(model: Evidence) -> str | None:
    if model.error > 0.05 + WORST_ERROR * model.driven or model.heading_error > WORST_HEADING_ERROR:
        return causes.new_commands(model.residuals) or UNKNOWN_CAUSE
    return None


def _no_better(model: Evidence) -> str | None:
    if model.error < model.obedient_error - 1e-4:
        return None
    if model.obedient_error < EXACT:
        cause = "the commands may be measured velocities"
    else:
        cause = "the log may be too short, or its commands too gentle, to show how the robot differs"
    return f"it predicts no better than 'does what it is told'; {cause}"
