"""A scan as evidence: its returns, and the space that its beams have passed through."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..arrays import Array, Grid, Indices, Mask
from ..geometry import ORIGIN, Pose, mounted, placed
from .scans import Beams

GAP = 7  # sectors
DROPPED = 5  # so many sectors that dropped beams leave dark are bridged, as nothing that matters is so thin

Sectors = NDArray[np.int32]


class Fan(NamedTuple):
    """The space that was seen to be free, in equal sectors all round the lidar."""

    pose: Pose  # of the lidar, turned to the first sector's edge
    increment: float
    free: Grid  # [S] how far each sector is free

    def locate(self, x: Array, y: Array) -> tuple[Sectors, Grid]:
        """Each point's sector, and its distance from the lidar."""
        dx = (x - self.pose.x).astype(np.float32)
        dy = (y - self.pose.y).astype(np.float32)
        turn = np.arctan2(dy, dx)
        turn -= np.float32(math.remainder(self.pose.yaw, math.tau))
        turn += np.float32(math.tau) * (turn < 0)
        return (turn * np.float32(1 / self.increment)).astype(np.int32), np.sqrt(np.square(dx) + np.square(dy))

    def reach_in(self, sectors: Sectors) -> Grid:
        return self.free.take(sectors, mode="clip")

    def spare(self, x: Array, y: Array) -> Grid:
        """How far the beams on both sides of each point go past it. Negative where it was not seen to be free."""
        sectors, away = self.locate(x, y)
        return self.reach_in(sectors) - away

    def bridged(self) -> "Fan":
        """With the narrow dark gaps closed that dropped beams leave."""
        widened = ndimage.maximum_filter1d(self.free, DROPPED, mode="wrap")
        closed = ndimage.minimum_filter1d(widened, DROPPED, mode="wrap")
        return self._replace(free=np.where(self.free > 0, self.free, closed))

    def narrowed(self, angle: float) -> "Fan":
        """Only the free space that holds if the scan is turned by up to `angle`."""
        shows = self.free > 0
        shown = np.where(shows, self.free, np.float32(np.inf))
        free = ndimage.minimum_filter1d(shown, 2 * math.ceil(angle / self.increment) + 1, mode="wrap")
        return self._replace(free=np.where(shows, free, 0))


class Sweep(NamedTuple):
    """One scan, as if taken in an instant. Its M returns are in the order of their beams."""

    fan: Fan
    reach: float
    points: Array  # [2, M]
    ranges: Array  # [M]
    beams: Indices  # [M]
    seam: Indices  # the sectors of a moving lidar's first and last beams, between which it may have missed a thing

    @property
    def position(self) -> tuple[float, float]:
        return self.fan.pose.position

    @property
    def widths(self) -> Array:
        """Of each beam where it ends [M]."""
        return self.ranges * self.fan.increment

    def placed(self, origin: Pose) -> "Sweep":
        """This sweep in a frame in which the origin of its own lies at `origin`."""
        fan = self.fan._replace(pose=mounted(origin, self.fan.pose))
        return self._replace(fan=fan, points=placed(origin, self.points))


class Rays(NamedTuple):
    """Where each of a scan's N beams began, and which way it went, in the robot's frame at the scan's middle."""

    origins: Array  # [2, N], or [2, 1] if the lidar did not move
    directions: Array  # [2, N]

    @classmethod
    def of(cls, bearings: Array, mounting: Pose, motion: Array | None = None) -> "Rays":
        """`motion` [3, N] is the robot's pose at each beam, if it moved during the scan."""
        x, y, yaw = np.array(ORIGIN)[:, None] if motion is None else motion
        cos = np.cos(yaw)
        sin = np.sin(yaw)
        origins = np.array([x + mounting.x * cos - mounting.y * sin, y + mounting.x * sin + mounting.y * cos])
        angles = yaw + mounting.yaw + bearings
        return cls(origins, np.array([np.cos(angles), np.sin(angles)]))

    def ends(self, ranges: Array | float) -> Array:
        return self.origins + ranges * self.directions


def sweep_of(beams: Beams, rays: Rays, mounting: Pose, hit: Mask, is_open: Mask) -> Sweep:
    """The sweep in the robot's frame, of beams that have `hit` something or look into space that `is_open`."""
    ranges = np.where(hit, beams.ranges, beams.reach * is_open)
    ends = rays.ends(ranges)
    pose = mounted(mounting, (0, 0, beams.first))
    count = max(round(math.tau / beams.increment), len(ranges))
    fan = Fan(pose, beams.increment, np.zeros(count, np.float32))
    _, origins = rays.origins.shape
    seam = np.zeros(0, int)
    if origins == 1:
        fan.free[: len(ranges)] = ranges
    else:
        fan = _regridded(fan, rays.ends(np.where(ranges > 0, ranges, 1.0)), ranges > 0, is_open, beams.reach)
        seam = fan.locate(*rays.ends(beams.reach)[:, [0, -1]])[0] % count
    between_beams = np.minimum(fan.free, np.concatenate([fan.free[1:], fan.free[:1]]))
    returns = np.flatnonzero(hit)
    return Sweep(fan._replace(free=between_beams), beams.reach, ends[:, returns], ranges[returns], returns, seam)


def _regridded(fan: Fan, ends: Array, shows: Mask, is_open: Mask, reach: float) -> Fan:
    """The beams of a moving lidar, as seen from one place. Where several fall together, the shortest counts."""
    nearest_beam = fan._replace(pose=mounted(fan.pose, (0, 0, -fan.increment / 2)))
    sectors, away = nearest_beam.locate(*ends)
    away = np.where(is_open, reach, away * shows)
    longest_first = np.argsort(-away)
    free = np.full(len(fan.free), np.inf, np.float32)
    free[sectors[longest_first] % len(free)] = away[longest_first]
    # Narrow gaps open behind near things. They show no more than the nearer of their sides does.
    skipped = np.isinf(free)
    is_narrow = skipped & ~ndimage.maximum_filter1d(
        ndimage.minimum_filter1d(skipped, GAP, mode="wrap"), GAP, mode="wrap"
    )
    free[is_narrow] = ndimage.minimum_filter1d(free, 2 * GAP - 1, mode="wrap")[is_narrow]
    return fan._replace(free=np.where(np.isinf(free), np.float32(0), free))
