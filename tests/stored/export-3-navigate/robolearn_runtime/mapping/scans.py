"""Reads a sensor_msgs/LaserScan as real drivers write it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..arrays import Array, Grid, Mask, Numbers
from ..errors import RobolearnError
from ..geometry import ORIGIN, Pose, mounted
from ..surroundings import Scan

OPEN_RUN = 5  # so many beams in a row without a return look into open space; fewer were dropped, and prove nothing
BODY = 0.01  # a return this close to the footprint is from the robot itself
FARTHEST = 100.0  # metres; a longer range_max is cut to this
NEAREST = 1e-3  # metres; a shorter range is no return
MOSTLY = 0.9  # of the beams


class Sweep(NamedTuple):
    """A scan in the frame of the pose that it was read at."""

    pose: Pose  # of the lidar
    first: float  # the bearing of the first beam; bearings rise
    increment: float
    free: Grid  # [N] how far each beam shows free space
    hit: Mask  # [N] whether it ends on something
    reach: float
    infinite: bool  # whether nearly every beam says outright that nothing is in reach

    def ends(self, beyond: float = 0.0) -> Array:
        """The point [N, 2] where each beam ends, or some way `beyond` that."""
        angles = self.pose.yaw + self.first + self.increment * np.arange(len(self.free))
        directions = np.stack([np.cos(angles), np.sin(angles)], 1)
        return (self.free + beyond)[:, None] * directions + self.pose.position

    def _offsets(self, x: Array, y: Array) -> tuple[Grid, Grid]:
        return (x - self.pose.x).astype(np.float32), (y - self.pose.y).astype(np.float32)

    def beam_towards(self, x: Array, y: Array) -> NDArray[np.int32]:
        """The last beam to the right of each point. It is past the last of all for a point outside the span."""
        dx, dy = self._offsets(x, y)
        turn = np.arctan2(dy, dx)
        turn -= np.float32(math.remainder(self.pose.yaw + self.first, math.tau))
        turn += np.float32(math.tau) * (turn < 0)
        return (turn * np.float32(1 / self.increment)).astype(np.int32)

    def spare(self, x: Array, y: Array) -> Grid:
        """How far the beams on both sides of each point go past it. Negative where it was not seen to be free."""
        full_circle = len(self.free) * self.increment > math.tau - 1.5 * self.increment
        after_last = self.free[0] if full_circle else 0
        free = np.append(self.free, np.full(2, after_last, np.float32))
        between_beams = np.minimum(free[:-1], free[1:])
        dx, dy = self._offsets(x, y)
        return between_beams.take(self.beam_towards(x, y), mode="clip") - np.sqrt(np.square(dx) + np.square(dy))

    def narrowed(self, angle: float) -> "Sweep":
        """This scan with only the free space that holds if it is turned by up to `angle`."""
        shown = np.where(self.free > 0, self.free, np.float32(np.inf))
        free = ndimage.minimum_filter1d(shown, 2 * math.ceil(angle / self.increment) + 1)
        return self._replace(free=np.where(self.free > 0, free, 0))


def read_scan(scan: Scan, pose: Numbers, mounting: Numbers, outline: Array) -> Sweep:
    """The scan of a lidar with this `mounting` on a robot at `pose`, less the returns from the robot's own body.

    `outline` [E, 3] has the footprint's edges as (a, b, c), with a x + b y < c inside.
    """
    on_robot = _beams_of(scan, mounted(ORIGIN, mounting))
    normals, offsets = np.hsplit(outline, [2])
    own = on_robot.hit & (on_robot.ends() @ normals.T < offsets.T + BODY).all(1)
    return on_robot._replace(pose=mounted(pose, mounting), free=on_robot.free * ~own, hit=on_robot.hit & ~own)


def _beams_of(scan: Scan, lidar: Pose) -> Sweep:
    try:
        ranges = np.array(scan.ranges, np.float32).ravel()
        first = float(scan.angle_min)
        increment = float(scan.angle_increment)
        nearest = float(scan.range_min)
        reach = float(scan.range_max)
    except (AttributeError, TypeError, ValueError):
        raise RobolearnError("a scan needs ranges, angle_min, angle_increment, range_min and range_max") from None
    has_bearings = 1e-4 < abs(increment) < 1 and math.isfinite(first)
    if len(ranges) < 2 or not has_bearings or not reach > max(nearest, 0):  # it shows nothing
        return Sweep(lidar, 0.0, 1.0, np.zeros(2, np.float32), np.zeros(2, bool), 1.0, infinite=False)
    if increment < 0:
        ranges = ranges[::-1]
        first += increment * (len(ranges) - 1)
        increment = -increment

    reach = min(reach, FARTHEST)
    out_of_reach = ranges >= reach
    hit = (ranges >= max(nearest, NEAREST)) & (ranges < reach)
    silent = np.isnan(ranges) | (ranges == 0) | out_of_reach
    open_space = ndimage.maximum_filter1d(ndimage.minimum_filter1d(silent, OPEN_RUN), OPEN_RUN)
    free = np.where(hit, ranges, np.float32(reach) * open_space)
    return Sweep(lidar, first, increment, free, hit, reach, infinite=bool(out_of_reach.mean() > MOSTLY))
