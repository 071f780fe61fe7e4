"""The units that a table may state, each in seconds, metres or radians. They are spelled as `plain` leaves them."""

import math
import re
import unicodedata
from collections.abc import Mapping

import numpy as np

from ..arrays import Array

Units = Mapping[str, float]


def _per_second(units: Units) -> dict[str, float]:
    """After a speed, "ms" is metres a second."""
    endings = ("", "s", "/s", "ps", "/sec", "/per/s", "/s/1")
    return {f"{name}{ending}": size for name, size in units.items() for ending in endings}


TIME_UNITS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9} | dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0)
ANGLE_UNITS = dict.fromkeys(("rad", "radians"), 1.0) | dict.fromkeys(("deg", "degrees"), math.pi / 180)
LENGTH_UNITS = {"cm": 0.01, "mm": 0.001} | dict.fromkeys(("m", "metres", "meters"), 1.0)
SPEED_UNITS = _per_second(LENGTH_UNITS) | dict.fromkeys(("kmh", "km/h", "kph"), 1 / 3.6)
TURN_UNITS = _per_second(ANGLE_UNITS) | {"dps": math.pi / 180, "rpm": math.tau / 60}

EPOCHS = {"ms": 1e12, "us": 1e15, "ns": 1e18}  # about what Unix time reads in each unit


def plain(name: str) -> str:
    """In lower case, with each run of other characters than letters and digits as one slash."""
    name = unicodedata.normalize("NFKC", name).lower()
    return "/".join(re.findall(r"[a-z0-9]+", name.replace("°", " deg ").replace("ω", "w").replace("μ", "u")))


def unit_of_unix_time(times: Array) -> float | None:
    """The unit of `times`, if they are Unix time in one that is finer than seconds."""
    earliest = times[np.isfinite(times)].min(initial=math.inf)
    return next((TIME_UNITS[unit] for unit, now in EPOCHS.items() if now <= earliest < 4 * now), None)
