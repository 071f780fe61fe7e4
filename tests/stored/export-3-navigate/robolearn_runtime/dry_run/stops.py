"""Counts a replay's statuses, and finds what would have stopped the robot whatever its goal."""

import re
from collections import Counter
from dataclasses import dataclass

from ..pilot import Pilot
from ..ros.frames import NO_TRANSFORM
from ..ros.intake import REFUSED
from ..ros.relay import CLOCK_SKEW
from ..status import UNDER_WAY, Status
from .findings import Finding, duration
from .metronome import Step

START_UP = 1.0  # seconds within which the first scan, map and transform may come
LEAST_RUN = 2.0  # seconds that the robot must be able to drive without a stop
MOSTLY = 0.5  # the share of the time from which stops mean that the robot could not have driven
NEARLY_ALWAYS = 0.9  # the same with the guard's holds, from which a robot under control would look for a way out
HOLDS = (Status.NO_VIEW, Status.TOO_CLOSE)

ENDINGS = (Status.AT_GOAL, Status.STUCK, Status.OUT_OF_TIME)
NO_FAULTS = (*UNDER_WAY, *ENDINGS, Status.NO_GOAL)
"""These depend on the goal, and on a recorded robot that did not obey."""

ADVICE: dict[str, str] = {
    CLOCK_SKEW: "Put the base, the lidar and the node on one clock, as with chrony, and have drivers set stamps",
    NO_TRANSFORM: (
        "Record /tf and /tf_static too. If the robot has no such transform, give a lidar's mounting as "
        "--lidar X Y YAW, and to the node as lidar:=; a map's frame needs a localiser"
    ),
    REFUSED: "Give another goal or map",
    Status.STALE_INPUT: "The pose was older than max_age, or frozen. Publish it more often and more evenly",
    Status.NON_FINITE_INPUT: "The pose or the velocity was NaN or infinite. Mend what publishes it",
    Status.STALE_SCAN: "Scans paused or came late, or the pose had just jumped. Check the lidar's rate and its link",
    Status.BLIND: "The scans showed nothing. See that the lidar spins, is not covered, and has something in reach",
    Status.NO_VIEW: "The lidar did not show the floor ahead to be free. Check its mounting and masks",
    Status.TOO_CLOSE: "Something was too near to drive forward or back. Check the footprint and the mounting",
    Status.NO_MAP: "There was neither a map nor a scan. Record the lidar's topic, or export with map=",
    Status.OFF_THE_MAP: "The poses lie outside the map or the task's area. Give them in its frame",
    Status.IN_COLLISION: "The poses lie in an obstacle of the map or the task. Give them in its frame",
    Status.FAILED: "The task's rule of failure was met. Give the poses in the task's frame",
    Status.UNREACHABLE: "No way that is wide enough led to the goal. Give another",
}


@dataclass
class Stop:
    """All the steps at which one thing would have stopped the robot."""

    status: str  # at the first of them
    first_time: float
    steps: int = 0
    occasions: int = 0


class Stops:
    def __init__(self, pilot: Pilot) -> None:
        self._pilot = pilot
        self.statuses: Counter[str] = Counter()
        self._stops: dict[str, Stop] = {}
        self._judged = 0
        self._run = 0
        self._longest_run = 0
        self._last_cause: str | None = None

    def add(self, step: Step) -> None:
        status = step.command.status
        self.statuses[_kind_of(status)] += 1
        if status in ENDINGS and self._pilot.navigator is None:
            return
        cause = self._pilot.hindrance() if status in NO_FAULTS else status
        is_starting = self.statuses.total() * self._pilot.period <= START_UP
        if is_starting and str(cause).startswith((Status.NO_MAP, NO_TRANSFORM)):
            return
        self._judged += 1
        self._run = self._run + 1 if cause is None else 0
        self._longest_run = max(self._longest_run, self._run)

        kind = None if cause is None else _kind_of(cause)
        if kind is not None:
            stop = self._stops.setdefault(kind, Stop(str(cause), step.time))
            stop.steps += 1
            stop.occasions += kind != self._last_cause
        self._last_cause = kind

    @property
    def stopped_share(self) -> float:
        return sum(stop.steps for stop in self._stops.values()) / max(self._judged, 1)

    def findings(self) -> list[Finding]:
        """The stops, longest first. If they leave too little driving, the first is a fault."""
        if not self._judged:
            return [Finding("Stopped", "not judged", "the recording is too short to show that it could")]
        stops = sorted(self._stops.values(), key=lambda stop: -stop.steps)
        if not stops:
            return [Finding("Stopped", "never")]
        findings = [self._finding_of(stop) for stop in stops]
        is_broken_up = self._longest_run * self._pilot.period < LEAST_RUN < self._judged * self._pilot.period
        held_share = sum(stop.steps for stop in stops if stop.status in HOLDS) / self._judged
        is_lasting = self.stopped_share - held_share >= MOSTLY or self.stopped_share >= NEARLY_ALWAYS
        if is_lasting or is_broken_up:
            worst, *_ = stops
            how = f"for {self.stopped_share:.0%} of the time" if is_lasting else "again and again"
            findings[0] = findings[0]._replace(fault=f"it would have been stopped {how}, mostly by: {worst.status}")
        return findings

    def _finding_of(self, stop: Stop) -> Finding:
        seconds = duration(stop.steps * self._pilot.period)
        when = (
            f"from {stop.first_time:.1f} s"
            if stop.occasions == 1
            else f"{stop.occasions} times, first at {stop.first_time:.1f} s"
        )
        advice = next((f". {text}" for start, text in ADVICE.items() if stop.status.startswith(start)), "")
        return Finding("Stopped", f"{stop.status}, for {seconds} ({stop.steps / self._judged:.0%}), {when}{advice}")


def _kind_of(status: str) -> str:
    """Without the figure that a clock skew has, which may differ from step to step."""
    return re.sub(r"are [\d.]+ s ", "are ", status)
