"""The latest scan's returns, and the earlier ones near the robot that it could not have shown."""

import numpy as np
from scipy import ndimage

from ..arrays import Array, Indices, Mask
from ..body import Body
from ..geometry import Pose
from ..mapping.grids import first_in_each_cell
from .sightings import MEMORY
from .sweep import Fan, Sweep

AROUND = 0.6  # metres beyond the robot's radius, within which returns that pass out of view are remembered
GRAIN = 0.02  # metres within which two of those are one
SMOOTHED = 5  # returns over which the lidar's noise is averaged
DENSE = 0.02  # metres between them, up to which that blunts no corner
EVEN = 0.08  # metres by which their ranges may differ


class KeptReturns:
    """Positions are in the trail's frame, and times are in seconds."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self.points: Array = np.zeros((2, 0))
        self._returned_at: Array = np.zeros(0)
        self._has_moved: Mask = np.zeros(0, bool)

    @property
    def still(self) -> Array:
        """Those of the `points` that had not moved."""
        return self.points[:, ~self._has_moved]

    def add(self, sweep: Sweep, moved: Mask, pose: Pose, time: float, nearest: float) -> None:
        """Take in a sweep from the robot at `pose`, of whose returns some have `moved` [M].

        The lidar sees nothing within `nearest` metres.
        """
        kept = self._out_of_view(sweep.fan, pose, time, nearest)
        self.points = np.hstack([_smoothed(sweep), self.points[:, kept]])
        self._has_moved = np.append(moved, self._has_moved[kept])
        self._returned_at = np.append(np.full(len(sweep.ranges), time), self._returned_at[kept])

    def _out_of_view(self, fan: Fan, pose: Pose, time: float, nearest: float) -> Indices:
        """The numbers of the earlier returns that are worth keeping. Those within range_min are kept for good."""
        sectors, away = fan.locate(*self.points)
        is_hidden = (fan.reach_in(sectors) == 0) & (away < 2 * self._body.radius + AROUND)
        numbers = np.flatnonzero(is_hidden & ((time - self._returned_at < MEMORY) | (away < nearest)))
        if not len(numbers):
            return numbers
        numbers = numbers[self._body.gap_from(np.array(pose), self.points[:, numbers]) > 0]
        return numbers[first_in_each_cell(self.points[:, numbers], GRAIN)]


def _smoothed(sweep: Sweep) -> Array:
    """The returns [2, M], with less noise where they lie densely on one surface."""
    ranges = sweep.ranges
    if len(ranges) < SMOOTHED:
        return sweep.points
    mean = np.convolve(ranges, np.full(SMOOTHED, 1 / SMOOTHED), "same")
    is_even = ndimage.maximum_filter1d(np.abs(ranges - mean), SMOOTHED) < EVEN / 2
    scale = np.where(is_even & (sweep.widths < DENSE), mean / ranges, 1.0)
    lidar = np.array(sweep.position)[:, None]
    return lidar + scale * (sweep.points - lidar)
