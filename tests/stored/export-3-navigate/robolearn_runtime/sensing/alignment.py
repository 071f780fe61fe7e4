"""Checks a scan's stamp, and the trail's heading, against an earlier scan.

If the stamps are late, scans fit each other badly whenever the robot's velocity changes. Each possible lateness is
tried, and the one under which they have fitted best is believed.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..estimation.trail import Outlook
from ..geometry import Axes, Pose
from .sweep import Sweep

LATENESSES = np.arange(-0.15, 0.351, 0.0125)  # seconds by which a scan may be older than its stamp says
ON_TIME = int(np.abs(LATENESSES).argmin())
SLIPS = np.linspace(-0.2, 0.2, 41)  # radians by which the trail's heading may have slipped
BASELINE = 0.3  # seconds back to the scan that is compared
SAMPLED = 48  # returns
NEAR = 6.0  # metres within which they lie
ENOUGH = 2.0  # metres of returns, under which they may all be people
WORST_MISS = 0.12  # metres; a return that misses by more has moved, or was hidden
DOUBT = 2  # such returns that are added to every comparison, so that few returns prove little
FITS = 0.06  # the mean miss under which a pose explains the scan
TELLING = 0.1  # metres by which the latenesses must disagree on a return, for a comparison to say anything
FADING = 0.92  # at each comparison
CLEARLY = 0.025  # by how much less another lateness must have missed, summed over the comparisons
SETTLED = 6  # comparisons that have borne the belief out, after which they are made less often
SETTLED_EVERY = 0.35  # seconds
SLIP_GAIN = 0.6  # of the miss, that a turn must leave at most


class Earlier(NamedTuple):
    stamp: float
    sweep: Sweep  # in the robot's frame
    pose: Pose  # on the trail


class Alignment:
    """Stamps are the times of the scans' middles in seconds, as the caller gave them."""

    def __init__(self) -> None:
        self._misses = np.zeros(len(LATENESSES))
        self._believed = ON_TIME
        self._agreed = 0
        self._checked_at = -np.inf
        self._earlier: deque[Earlier] = deque()

    @property
    def lateness(self) -> float:
        return round(float(LATENESSES[self._believed]), 4)

    def forget_scans(self) -> None:
        self._earlier.clear()
        self._checked_at = -np.inf

    def check_stamp(self, sweep: Sweep, stamp: float, outlook: Outlook) -> float:
        """Weigh the latenesses with a new `sweep` in the robot's frame. Returns by how much the belief has changed."""
        if self._agreed >= SETTLED and stamp - self._checked_at < SETTLED_EVERY:
            return 0.0
        self._checked_at = stamp
        if (earlier := self._compared_with(stamp)) is None or (points := _sample(sweep)) is None:
            return 0.0
        then, now = outlook.at(np.array([[earlier.stamp], [stamp]]) - LATENESSES).transpose(1, 0, 2)
        moves = _relative(then, now)
        if np.ptp(moves, axis=1) @ (1, 1, NEAR / 2) < TELLING:
            return 0.0
        misses = _misses(earlier.sweep, points, moves)
        if misses.min() > FITS:
            return 0.0
        self._misses = FADING * self._misses + misses
        best = int(self._misses.argmin())
        if self._misses[best] > self._misses[self._believed] - CLEARLY:
            self._agreed += abs(best - self._believed) <= 1
            return 0.0
        self._agreed = 0
        before = self.lateness
        self._believed = best
        self.forget_scans()
        return self.lateness - before

    def corrected(self, sweep: Sweep, stamp: float, pose: Pose) -> Pose:
        """The `pose` on the trail at which a new `sweep` was taken, turned if the sweep fits far better so."""
        earlier = self._compared_with(stamp)
        if earlier is not None and (points := _sample(sweep)) is not None:
            move = _relative(np.array(earlier.pose)[:, None], np.array(pose)[:, None])
            (as_it_is,) = _misses(earlier.sweep, points, move)
            if as_it_is > FITS * SLIP_GAIN:
                misses = _misses(earlier.sweep, points, move + np.outer((0, 0, 1), SLIPS))
                if misses.min() < SLIP_GAIN * as_it_is:
                    pose = pose._replace(yaw=pose.yaw + float(SLIPS[misses.argmin()]))
        self._earlier.append(Earlier(stamp, sweep, pose))
        return pose

    def _compared_with(self, stamp: float) -> Earlier | None:
        while len(self._earlier) > 1 and stamp - self._earlier[0].stamp > BASELINE + 1e-3:
            self._earlier.popleft()
        is_recent = self._earlier and 0 < stamp - self._earlier[0].stamp < 2 * BASELINE
        return self._earlier[0] if is_recent else None


def _sample(sweep: Sweep) -> Array | None:
    """Some returns [2, N], evenly spaced along what they hit, so that somebody close by counts for little."""
    covered = np.cumsum(sweep.widths * (sweep.ranges < NEAR))
    if not len(covered) or covered[-1] < ENOUGH:
        return None
    return sweep.points[:, covered.searchsorted((np.arange(SAMPLED) + 0.5) * (covered[-1] / SAMPLED))]


def _relative(then: Array, now: Array) -> Array:
    """The poses `now` [3, K], each as seen from its pose `then`."""
    dx, dy, turn = now - then
    _, _, yaw = then
    return np.array([*Axes(np.cos(yaw), np.sin(yaw)).inward(dx, dy), turn])


def _misses(earlier: Sweep, points: Array, moves: Array) -> Array:
    """By how much the returns miss those of an `earlier` sweep on average, after each of the `moves` [3, K]."""
    x, y, yaw = moves[..., None]
    sectors, away = earlier.fan.locate(*Axes(np.cos(yaw), np.sin(yaw)).placed(x, y, *points))
    reach = earlier.fan.reach_in(sectors)
    in_view = reach > 0  # of the others it says nothing, for or against
    misses = (np.minimum(np.abs(reach - away), WORST_MISS) * in_view).sum(1, dtype=float)
    return (misses + DOUBT * WORST_MISS) / (in_view.sum(1) + DOUBT)
