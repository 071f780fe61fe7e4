"""What a dry run has to say of its recording."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array

DAY = 86_400.0  # seconds


class Finding(NamedTuple):
    subject: str
    text: str
    fault: str | None = None  # why the robot could not have driven, and what to do about it


def duration(seconds: float) -> str:
    """The size of a span of time, in a unit that suits it."""
    seconds = abs(seconds)
    if seconds >= DAY:
        return f"{seconds:,.0f} s ({seconds / DAY:,.0f} days)"
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{1000 * seconds:.0f} ms"


def regularity(intervals: Array) -> str:
    """Of messages that came at these `intervals`, in words."""
    intervals = intervals[intervals > 0]
    if not len(intervals):
        return "only one moment"
    return f"{1 / np.median(intervals):.3g} Hz, longest gap {duration(intervals.max())}"
