"""Which returns of a scan have moved. A mover shows by standing where space was seen free, or by receding from where
it stood."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Grid, Indices, Mask
from ..mapping.scans import Sweep
from .tracks import FARTHEST

KEPT = 60  # scans
COMPARED = (0.2, 0.5, 1.0)  # seconds back to the scans that a new one is compared with
MOVED = 0.1  # metres from an earlier scan beyond which a return has moved
STILL = 0.05  # and within which it stood
LONGEST_STRIDE = 0.5  # metres by which a mover may recede between two compared scans
SWAY = 0.02  # radians by which the poses of two scans may disagree
SURE_POSE = 0.02  # metres of doubt, beyond which the pose may be what has moved
SHAKEN = 0.05  # the share of returns that may have moved before the pose is blamed
SURE_REACH = 0.6  # the share of a lidar's reach beyond which returns come and go
WALL = 1.3  # metres across, beyond which an unbroken line of returns is no person, nor two


class Returns(NamedTuple):
    """The N returns of a scan that are near enough to be tracked."""

    beams: Indices  # [N]
    points: Array  # [2, N]
    widths: Grid  # [N] of each beam where it ends
    moved: Mask  # [N]
    stood: Mask  # [N] whether it is where it was in all the earlier scans


class ScanHistory:
    """The latest scans, with their times in seconds."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=KEPT)
        self._sweeps: deque[Sweep] = deque(maxlen=KEPT)

    def add(self, sweep: Sweep, time: float) -> None:
        self._times.append(time)
        self._sweeps.append(_surely_free(sweep))

    def compare(self, sweep: Sweep, time: float, doubt: float) -> Returns:
        """The returns of a new scan, whose pose may be `doubt` metres off."""
        beams = np.flatnonzero(_is_near(sweep))
        points = sweep.ends()[beams].T
        widths = sweep.free[beams] * sweep.increment
        sway = SWAY + doubt / 2
        least = MOVED + doubt

        earlier = self._compared_at(time)
        moved = np.zeros(len(beams), bool)
        stood = np.full(len(beams), bool(earlier))
        for old in earlier:
            moved |= old.narrowed(sway).spare(*points) > least
            stood &= np.abs(old.spare(*points) + 0.01) < STILL + doubt
        if len(self._sweeps) > 1:
            receded = _receded(earlier[-1], sweep, sway, least)
            moved |= receded[beams] & receded[beams - 1]

        # Where walls seem to move, or much does under a doubtful pose, the robot is not where it thinks.
        wall = _walls(points, widths)
        walls_moved = (moved & wall).sum() > SHAKEN * wall.sum()
        much_moved = doubt > SURE_POSE and moved.sum() > SHAKEN * len(beams)
        if walls_moved or much_moved:
            moved.fill(False)
        return Returns(beams, points, widths, moved & ~wall, stood)

    def _compared_at(self, time: float) -> list[Sweep]:
        """The scans nearest to each of the times compared, oldest first."""
        if not self._times:
            return []
        times = np.array(self._times)
        nearest = {int(np.abs(time - back - times).argmin()) for back in COMPARED}
        return [self._sweeps[index] for index in sorted(nearest)]


def _is_near(sweep: Sweep) -> Mask:
    return sweep.hit & (sweep.free < FARTHEST)


def _receded(old: Sweep, sweep: Sweep, sway: float, least: float) -> Mask:
    """Which beams [N + 1] go a little past where a return was. One who walks away only stands in their own shadow."""
    were = old.ends()[_is_near(old)].T
    gone = (_surely_free(sweep).narrowed(sway).spare(*were) > least) & (sweep.spare(*were) < LONGEST_STRIDE)
    receded = np.zeros(len(sweep.free) + 1, bool)
    receded[np.minimum(sweep.beam_towards(*were[:, gone]), len(sweep.free))] = True
    return receded


def _walls(points: Array, widths: Grid) -> Mask:
    """Which of a scan's returns [2, N], each of a beam's width, lie in a long unbroken line."""
    begins_line = np.hypot(*np.diff(points, prepend=np.inf)) > 0.06 + 3 * widths
    first = np.flatnonzero(begins_line)
    across = np.hypot(*(np.maximum.reduceat(points, first, 1) - np.minimum.reduceat(points, first, 1)))
    return (across > WALL)[np.cumsum(begins_line) - 1]


def _surely_free(sweep: Sweep) -> Sweep:
    """A beam without a return proves little far out, where a dark or slanting surface sends nothing back."""
    return sweep._replace(free=np.where(sweep.hit, sweep.free, sweep.free.clip(max=SURE_REACH * sweep.reach)))
