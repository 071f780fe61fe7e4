"""Checks the scans' stamps against the trail.

If the stamps are late, scans fit each other badly whenever the robot's velocity changes. Each possible lateness is
tried, and the one under which they have fitted best is believed. A scan is judged only once poses have been measured
up to its stamp, since a wrong forecast of the robot's motion looks just like a wrong stamp.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..estimation.trail import Outlook
from .matching import BASELINE, FITS, NEAR, baseline_among, misses_after, moves_between, sample_of
from .sweep import Sweep

LATENESSES = np.arange(-0.15, 0.351, 0.0125)  # seconds by which a scan may be older than its stamp says
ON_TIME = int(np.abs(LATENESSES).argmin())
FORECAST = 0.05  # seconds by which a stamp may lie beyond the latest pose
TELLING = 0.1  # metres by which the latenesses must disagree on a return, for a comparison to say anything
FADING = 0.92  # at each comparison
CLEARLY = 0.025  # by how much less another lateness must have missed, summed over the comparisons
SETTLED = 6  # comparisons that have borne the belief out, after which they are made less often
SETTLED_EVERY = 0.35  # seconds


class Stamped(NamedTuple):
    stamp: float
    sweep: Sweep  # in the robot's frame


class Stamps:
    """Stamps are the times of the scans' middles in seconds, as the caller gave them."""

    def __init__(self) -> None:
        self._misses = np.zeros(len(LATENESSES))
        self._believed = ON_TIME
        self._agreed = 0
        self.forget_scans()

    @property
    def lateness(self) -> float:
        return round(float(LATENESSES[self._believed]), 4)

    def forget_scans(self) -> None:
        self._scans: list[Stamped] = []
        self._checked_at = -math.inf

    def check(self, sweep: Sweep, stamp: float, outlook: Outlook, measured_at: float) -> None:
        """Take in a `sweep` in the robot's frame. The latest pose of the `outlook` was `measured_at` a time."""
        oldest = min(stamp, measured_at) - 3 * BASELINE
        self._scans = [*(scan for scan in self._scans if oldest < scan.stamp < stamp), Stamped(stamp, sweep)]
        ripe = [scan for scan in self._scans if scan.stamp < measured_at + FORECAST]
        pause = SETTLED_EVERY if self._agreed >= SETTLED else 0
        if not ripe or ripe[-1].stamp <= self._checked_at + pause:
            return
        latest = ripe[-1]
        self._checked_at = latest.stamp
        number = baseline_among([scan.stamp for scan in ripe], latest.stamp)
        if number is not None and (misses := _misses_by_lateness(ripe[number], latest, outlook)) is not None:
            is_forecast = latest.stamp - LATENESSES > measured_at + FORECAST  # a good fit there is no evidence
            self._weigh(np.where(is_forecast, np.maximum(misses, misses[self._believed]), misses))

    def _weigh(self, misses: Array) -> None:
        self._misses = FADING * self._misses + misses
        best = int(self._misses.argmin())
        if self._misses[best] > self._misses[self._believed] - CLEARLY:
            self._agreed += abs(best - self._believed) <= 1
            return
        self._agreed = 0
        self._believed = best
        self._scans = self._scans[-1:]  # the others were corrected for the lidar's motion by the old belief


def _misses_by_lateness(earlier: Stamped, later: Stamped, outlook: Outlook) -> Array | None:
    """By how much two scans miss each other under each of the `LATENESSES`. None if that says nothing of them."""
    if (points := sample_of(later.sweep)) is None:
        return None
    then, now = outlook.at(np.array([[earlier.stamp], [later.stamp]]) - LATENESSES).transpose(1, 0, 2)
    moves = moves_between(then, now)
    if np.ptp(moves, axis=1) @ (1, 1, NEAR / 2) < TELLING:
        return None
    misses = misses_after(moves, earlier.sweep, points)
    return misses if misses.min() <= FITS else None
