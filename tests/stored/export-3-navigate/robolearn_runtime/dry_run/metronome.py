"""When the control steps of a replay fall."""

from collections.abc import Iterator
from typing import NamedTuple

from ..status import Command

SAME_TIME = 1e-4  # seconds
LONGEST_PAUSE = 60.0  # seconds without a message that are replayed; the rest of such a pause is skipped
STEP_BACK = 1.0  # seconds by which time must go back for the steps to follow it


class Step(NamedTuple):
    time: float  # as it is printed
    command: Command


class Metronome:
    """It beats every `period` from the first message on."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._start: float | None = None
        self._beats = 0

    def before(self, time: float) -> Iterator[float]:
        """The beats that fall due before a message of this `time`."""
        if self._start is not None:
            due = self._next_beat(self._start)
            yield from self._beats_until(self._start, min(time, due + LONGEST_PAUSE) - SAME_TIME)
            if due - STEP_BACK < time < due + LONGEST_PAUSE:
                return
        self._start = time
        self._beats = 0

    def through(self, time: float) -> Iterator[float]:
        """The beats that are left once the last message has come at this `time`."""
        if self._start is not None:
            yield from self._beats_until(self._start, time + SAME_TIME)

    def _next_beat(self, start: float) -> float:
        return start + self._beats * self._period

    def _beats_until(self, start: float, end: float) -> Iterator[float]:
        while (beat := self._next_beat(start)) < end:
            self._beats += 1
            yield beat
