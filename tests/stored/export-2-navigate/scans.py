"""Reads a sensor_msgs/LaserScan as real drivers write it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .errors import RobolearnError
from .grids import Grid, Mask
from .poses import mounted

OPEN_RUN = 5  # so many beams in a row without a return look into open space; fewer were dropped, and prove nothing
BODY = 0.01  # a return this close to the footprint is from the robot itself


class Sweep(NamedTuple):
    """A scan in the frame of the pose that it was read at."""

    pose: tuple[float, float, float]  # of the lidar
    first: float  # the bearing of the first beam; bearings rise
    increment: float
    free: Grid  # [N] how far each beam shows free space
    hit: Mask  # [N] whether it ends on something
    reach: float
    infinite: bool  # whether every beam says outright that nothing is in reach

    def ends(self, beyond: float = 0.0) -> NDArray[np.float64]:
        """The point [N, 2] where each beam ends, or some way `beyond` that."""
        angles = self.pose[2] + self.first + self.increment * np.arange(len(self.free))
        return self.pose[:2] + (self.free + beyond)[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)

    def beam_towards(self, x: Any, y: Any) -> NDArray[np.int32]:
        """The last beam to the right of each point. It is past the last of all for a point outside the span."""
        turn = np.arctan2(np.float32(y - self.pose[1]), np.float32(x - self.pose[0]))
        turn -= np.float32(math.remainder(self.pose[2] + self.first, math.tau))
        turn += np.float32(math.tau) * (turn < 0)
        return (turn * np.float32(1 / self.increment)).astype(np.int32)

    def spare(self, x: Any, y: Any) -> Grid:
        """How far the beams on both sides of each point go past it. Negative where it was not seen to be free."""
        closed = len(self.free) * self.increment > math.tau - 1.5 * self.increment
        free = np.append(self.free, np.full(2, self.free[0] * closed, np.float32))
        away = np.sqrt(np.square(np.float32(x - self.pose[0])) + np.square(np.float32(y - self.pose[1])))
        return np.minimum(free[:-1], free[1:]).take(self.beam_towards(x, y), mode="clip") - away

    def narrowed(self, angle: float) -> "Sweep":
        """This scan with only the free space that holds if it is turned by up to `angle`."""
        shown = np.where(self.free > 0, self.free, np.float32(np.inf))
        free = ndimage.minimum_filter1d(shown, 2 * math.ceil(angle / self.increment) + 1)
        return self._replace(free=np.where(self.free > 0, free, 0))


def read_scan(scan: Any, pose: Sequence[float], mounting: Sequence[float], outline: NDArray[np.float64]) -> Sweep:
    """`outline` [E, 3] has the footprint's edges as (a, b, c), with a x + b y < c inside."""
    try:
        ranges = np.array(scan.ranges, np.float32).ravel()
        first, increment, nearest, reach = map(
            float, (scan.angle_min, scan.angle_increment, scan.range_min, scan.range_max)
        )
    except (AttributeError, TypeError, ValueError):
        raise RobolearnError("a scan needs ranges, angle_min, angle_increment, range_min and range_max") from None
    if len(ranges) < 2 or not (1e-4 < abs(increment) < 1 and math.isfinite(first) and reach > max(nearest, 0)):
        ranges, first, increment, reach = np.zeros(2, np.float32), 0.0, 1.0, 1.0  # it shows nothing
    if increment < 0:
        ranges, first, increment = ranges[::-1], first + increment * (len(ranges) - 1), -increment
    reach = min(reach, 100.0)
    hit, silent = (
        (ranges >= max(nearest, 1e-3)) & (ranges < reach),
        np.isnan(ranges) | (ranges == 0) | (ranges >= reach),
    )
    runs = ndimage.maximum_filter1d(ndimage.minimum_filter1d(silent, OPEN_RUN), OPEN_RUN)
    free = np.where(hit, ranges, np.float32(reach) * runs)
    on_robot = Sweep(
        mounted((0, 0, 0), mounting), first, increment, free, hit, reach, bool((ranges >= reach).mean() > 0.9)
    )
    own = hit & (on_robot.ends() @ outline[:, :2].T < outline[:, 2] + BODY).all(1)
    return on_robot._replace(pose=mounted(pose, mounting), free=free * ~own, hit=hit & ~own)
