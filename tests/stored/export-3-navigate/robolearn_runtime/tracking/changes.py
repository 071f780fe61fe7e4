"""Which returns of a scan have moved. A mover shows by standing where space was seen free, or by receding from where
it stood."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..arrays import Array, Grid, Indices, Mask
from ..sensing.segments import PERSON_SIZED, Segments
from ..sensing.sweep import Fan, Sectors, Sweep
from .tracks import FARTHEST

KEPT = 60  # scans
COMPARED = (0.2, 0.5, 1.0)  # seconds back to the scans that a new one is compared with
MOVED = 0.1  # metres from an earlier scan beyond which a return has moved
STILL = 0.05  # and within which it stood
LONG_AGO = 0.4  # seconds back, from which to be in the same place is to have stood
LONGEST_STRIDE = 0.5  # metres by which a mover may recede between two compared scans
SWAY = 0.02  # radians by which the poses of two scans may disagree
SIDEWAYS = 0.7  # the share of the doubt by which a return may have shifted across its beam
DARK = 7  # sectors in a row that show nothing, and so are not dropped beams
BESIDE_THE_DARK = 0.08  # radians
SURE_REACH = 0.6  # the share of a lidar's reach beyond which returns come and go
WIDE = 1.3  # metres across, beyond which an unbroken line of returns is no person, nor two
LEAST_OF_WIDE = 0.2  # metres of such a line that must have moved
SHAKEN = 0.15  # the share of all such lines that may have moved, before the pose is blamed
TWO_CARTS = 4.0  # metres of them that may have moved in any case


class Returns(NamedTuple):
    """The N returns of a scan that are near enough to be tracked."""

    numbers: Indices  # [N] among all of its returns
    points: Array  # [2, N]
    widths: Array  # [N] of each beam where it ends
    moved: Mask  # [N]
    moving: Mask  # [N] whether it has moved, or lies on a small thing that has
    background: Mask  # [N] whether it is no mover's: it stood there before, or lies on something large


class Earlier(NamedTuple):
    time: float
    fan: Fan
    surely_free: Fan
    points: Array  # [2, N] the returns that were near enough
    doubt: float  # metres by which they may be misplaced


class ScanHistory:
    """The latest scans, with their times in seconds."""

    def __init__(self) -> None:
        self._scans: deque[Earlier] = deque(maxlen=KEPT)

    def compare(self, sweep: Sweep, segments: Segments, time: float, doubt: float) -> Returns:
        """The returns of a new scan, whose pose may be `doubt` metres off. The scan is kept."""
        numbers = np.flatnonzero(sweep.ranges < FARTHEST)
        points = sweep.points[:, numbers]
        widths = sweep.widths[numbers]
        latest = Earlier(time, sweep.fan, _surely_free(sweep, SWAY + doubt / 4), points, doubt)

        earlier = self._compared_at(time)
        moved = np.zeros(len(numbers), bool)
        stood = np.zeros(len(numbers), bool)
        for old in earlier:
            sectors, away = old.fan.locate(*points)
            moved |= _were_free(sectors, away, old, max(doubt, old.doubt))
            if time - old.time > LONG_AGO:  # a walker may have hidden it in some of the scans
                stood |= np.abs(old.fan.reach_in(sectors) - away + 0.01) < STILL + doubt / 2
        if len(self._scans) > 1:
            moved |= _receded(earlier[-1], latest)
        self._scans.append(latest)

        lines = segments.of_return[numbers]
        is_wide = (segments.extent > WIDE)[lines]
        moved_width = np.bincount(lines, widths * moved, 1)[lines]
        moved &= ~is_wide | (moved_width > LEAST_OF_WIDE)
        if widths[moved & is_wide].sum() > max(SHAKEN * widths[is_wide].sum(), TWO_CARTS):
            moved.fill(False)  # the walls have not moved, so the robot is not where it thinks
            moved_width.fill(0)
        is_person_sized = (segments.extent < PERSON_SIZED)[lines]
        moving = moved | (is_person_sized & ~stood & (moved_width > 0))
        return Returns(numbers, points, widths, moved, moving, ~moving & (stood | ~is_person_sized))

    def _compared_at(self, time: float) -> list[Earlier]:
        """The scans nearest to each of the times compared, oldest first."""
        if not self._scans:
            return []
        times = np.array([scan.time for scan in self._scans])
        nearest = np.abs(time - times - np.array(COMPARED)[:, None]).argmin(1)
        return [self._scans[index] for index in sorted(set(nearest.tolist()))]


def _were_free(sectors: Sectors, away: Grid, scan: Earlier, doubt: float) -> Mask:
    """Which points lie well within the space that a `scan` saw free, even if shifted by the `doubt` to either side."""
    least = away + (MOVED + doubt / 2)
    free = scan.surely_free.reach_in(sectors) > least
    if free.any():
        aside = (SIDEWAYS * doubt / scan.fan.increment / away[free]).astype(int)
        beside = scan.surely_free.free.take([sectors[free] - aside, sectors[free] + aside], mode="wrap")
        free[free] = beside.min(0) > least[free]
    return free


def _receded(earlier: Earlier, latest: Earlier) -> Mask:
    """Which of the `latest` returns lie a little past those of an `earlier` scan.

    Somebody who walks straight away only ever stands in their own shadow.
    """
    sectors, away = latest.fan.locate(*earlier.points)
    gone = _were_free(sectors, away, latest, max(earlier.doubt, latest.doubt))
    gone &= latest.fan.reach_in(sectors) - away < LONGEST_STRIDE
    if not gone.any():
        return np.zeros(latest.points.shape[1:], bool)
    receded = np.zeros(len(latest.fan.free), bool)
    receded.put(sectors[gone], True, mode="clip")
    now, _ = latest.fan.locate(*latest.points)
    return receded.take(now, mode="clip") & receded.take(now - 1, mode="clip")


def _surely_free(sweep: Sweep, sway: float) -> Fan:
    """A beam without a return proves little far out, where a dark or slanting surface sends nothing back.

    Nor does one beside the seam, or beside a dark sector, which may hold a thing that is too close to be measured.
    """
    free = sweep.fan.free
    shortened = np.where(free < np.float32(sweep.reach), free, np.float32(SURE_REACH * sweep.reach))
    fan = sweep.fan._replace(free=shortened).narrowed(sway)
    is_dark = ndimage.maximum_filter1d(free, DARK, mode="wrap") == 0
    is_dark[sweep.seam] = True
    if is_dark.any():
        beside = DARK + 2 * math.ceil(BESIDE_THE_DARK / fan.increment)
        fan.free[ndimage.maximum_filter1d(is_dark, beside, mode="wrap")] = 0
    return fan
