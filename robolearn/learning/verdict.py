"""Whether a fitted robot model is fit to train with."""

from collections.abc import Mapping
from typing import Any

from robolearn.config.robot import LONGEST_DEAD_TIME

GAINS = (0.3, 2.2)
LONGEST_LAG = 2.0  # seconds
WORST_ERROR = 0.25  # as a share of the way driven


def objection(results: Mapping[str, Any], driven: float) -> str | None:
    """What is wrong with a model, and the likely cause. `driven` is the mean length of the judged 2 s stretches."""
    errors, heading = results["error_2s"], results["heading_error_2s"]
    for axis, name in (("v", "speed"), ("w", "turn rate")):
        if not GAINS[0] < (gain := results["gain"][axis]) < GAINS[1]:
            return f"a gain of {gain:g} in {name} is implausible; check the units, and that the log is of one robot"
        if (lag := results["lag"][axis]) > LONGEST_LAG:
            return f"a lag of {lag:g} s in {name} is implausible; the robot may have obeyed other commands"
    if results["dead_time"] > LONGEST_DEAD_TIME - 0.05:
        return f"the dead time is {LONGEST_DEAD_TIME:g} s or more; commands and poses may be on clocks that differ"
    if errors["learned"] > 0.05 + WORST_ERROR * driven or heading["learned"] > 0.4:
        return "the commands do not explain the motion; their clocks may differ, or something else was steering too"
    if errors["learned"] >= errors["obedient"] - 1e-4:
        cause = (
            "the commands may be measured velocities"
            if errors["obedient"] < 0.002
            else "the log may be too short, or its commands too gentle, to show how the robot differs"
        )
        return f"it predicts no better than 'does what it is told'; {cause}"
    return None
