"""Reads a sensor_msgs/LaserScan as real drivers write it."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, Mask
from ..errors import RobolearnError
from ..surroundings import Scan

FARTHEST = 100.0  # metres; a longer range_max is cut to this
NEAREST = 1e-3  # metres; a shorter range counts as zero
LONGEST_SWEEP = 0.6  # seconds; a time_increment that makes a scan last longer is a driver's mistake


class Word(IntEnum):
    """What a driver has written for a beam."""

    RETURN = 0
    TOO_CLOSE = 1  # -inf as in REP 117, or a range under range_min
    FAR = 2  # inf, or a range from range_max on
    ZERO = 3  # or a negative number
    NAN = 4


SILENT_WORDS = (Word.FAR, Word.ZERO, Word.NAN)
"""Each may mean that nothing is in reach, that the beam is masked or lost, or that the lidar has failed."""


class Beams(NamedTuple):
    """A scan's N beams, by rising bearing."""

    first: float  # the first one's bearing
    increment: float
    ranges: Array  # [N] zero where there is no return
    words: NDArray[np.int8]  # [N]
    nearest: float
    reach: float
    delays: Array | None  # [N] seconds after the scan's stamp, or None if all were taken at once

    @property
    def bearings(self) -> Array:
        return self.first + self.increment * np.arange(len(self.ranges))

    @property
    def hit(self) -> Mask:
        return self.words == Word.RETURN.value

    @property
    def silent(self) -> Mask:
        return self.words >= Word.FAR.value


def beams_of(scan: Scan) -> Beams | None:
    """None for a scan that can show nothing, such as one with no ranges."""
    try:
        ranges = np.array(scan.ranges, np.float32).ravel()
        first = float(scan.angle_min)
        increment = float(scan.angle_increment)
        nearest = max(float(scan.range_min), NEAREST)
        reach = min(float(scan.range_max), FARTHEST)
        between_beams = float(getattr(scan, "time_increment", 0.0))
    except (AttributeError, TypeError, ValueError):
        raise RobolearnError("a scan needs ranges, angle_min, angle_increment, range_min and range_max") from None
    has_bearings = 1e-4 < abs(increment) < 1 and math.isfinite(first)
    if len(ranges) < 2 or not has_bearings or not reach > nearest:
        return None

    ranges = ranges[: round(math.tau / abs(increment))]  # some drivers repeat the first bearing at the end
    is_swept = 0 < abs(between_beams) * len(ranges) < LONGEST_SWEEP
    delays: Array | None = between_beams * np.arange(len(ranges), dtype=float) if is_swept else None
    if increment < 0:
        ranges = ranges[::-1]
        delays = None if delays is None else delays[::-1]
        first += increment * (len(ranges) - 1)
        increment = -increment

    words = np.full(len(ranges), Word.NAN, np.int8)
    words[ranges >= nearest] = Word.RETURN
    words[ranges >= reach] = Word.FAR
    words[ranges < nearest] = Word.TOO_CLOSE
    words[(ranges < NEAREST) & np.isfinite(ranges)] = Word.ZERO
    returns = np.where(words == Word.RETURN.value, ranges, 0).astype(float)
    return Beams(first, increment, returns, words, nearest, reach, delays)
