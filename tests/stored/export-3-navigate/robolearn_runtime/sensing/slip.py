"""Checks the trail's heading against an earlier scan, as wheels slip and forecasts miss."""

from typing import NamedTuple

import numpy as np

from ..geometry import Pose
from .matching import BASELINE, FITS, baseline_among, misses_after, moves_between, sample_of
from .sweep import Sweep

SLIPS = np.linspace(-0.2, 0.2, 41)  # radians by which the trail's heading may have slipped
LEFT_OVER = 0.6  # the share of the miss that a turn must leave at most


class Placed(NamedTuple):
    stamp: float
    sweep: Sweep  # in the robot's frame
    pose: Pose  # on the trail


class Slip:
    """Stamps are in seconds."""

    def __init__(self) -> None:
        self._scans: list[Placed] = []

    def corrected(self, sweep: Sweep, stamp: float, pose: Pose) -> Pose:
        """The `pose` on the trail at which a new `sweep` was taken, turned if the sweep fits far better so."""
        self._scans = [scan for scan in self._scans if 0 < stamp - scan.stamp < 2 * BASELINE]
        number = baseline_among([scan.stamp for scan in self._scans], stamp)
        if number is not None and (slip := _slip_since(self._scans[number], sweep, pose)):
            pose = pose._replace(yaw=pose.yaw + slip)
            self._scans.clear()  # or the next scan would be turned back, to fit one that was not corrected
        self._scans.append(Placed(stamp, sweep, pose))
        return pose


def _slip_since(earlier: Placed, sweep: Sweep, pose: Pose) -> float:
    if (points := sample_of(sweep)) is None:
        return 0.0
    move = moves_between(np.array(earlier.pose)[:, None], np.array(pose)[:, None])
    (as_it_is,) = misses_after(move, earlier.sweep, points)
    if as_it_is <= FITS * LEFT_OVER:
        return 0.0
    misses = misses_after(move + np.outer((0, 0, 1), SLIPS), earlier.sweep, points)
    return float(SLIPS[misses.argmin()]) if misses.min() < LEFT_OVER * as_it_is else 0.0
