"""The recent scans, carried along by dead reckoning. They are all that the guard knows of the world."""

import math

import numpy as np
from scipy import ndimage

from ..arrays import Array, Grid, Indices, Mask
from ..body import Body
from ..geometry import ORIGIN, Pose
from .sweep import Fan, Sweep
from .walls import continued_walls

MEMORY = 10.0  # seconds for which scans are kept
SPACING = 0.09  # seconds between two that are kept
SECTORS = 720
DROPPED = 5  # so many sectors that dropped beams leave dark are bridged, as nothing that matters is so thin
AROUND = 0.6  # metres beyond the robot's radius, within which returns that pass out of view are remembered
GRAIN = 0.02  # metres within which two of those are one
SMOOTHED = 5  # returns over which the lidar's noise is averaged
DENSE = 0.02  # metres between them, up to which that blunts no corner
EVEN = 0.08  # metres by which their ranges may differ
RESTING = 0.01  # metres and radians
PAUSE = 1.5  # seconds at rest that still count as moving
COMPANY = 2.5  # metres within which a mover may get behind the robot
LEG = 0.07  # metres of returns that count as one
OWN_GROUND = 0.005  # metres around the footprint


class Sightings:
    """Positions are in the trail's frame, and times are in seconds."""

    def __init__(self, body: Body) -> None:
        self._body = body
        count = math.ceil(MEMORY / SPACING)
        self._times = np.full(count, -np.inf)
        self._poses = np.zeros((3, count))  # of the robot
        self._lidars = np.zeros((2, count))
        self._free = np.zeros((count, SECTORS), np.float32)  # by the bearing in the trail's frame, from -π
        self._bearings = (np.arange(SECTORS) + 0.5) * (math.tau / SECTORS) - math.pi
        self._slot = 0
        self._slot_begun = -math.inf
        self._latest: Fan | None = None
        self._sweep: Sweep | None = None
        self._resting = ORIGIN
        self._resting_since = -math.inf
        self.moving_for = 0.0
        """The seconds since the robot last stood still for a while."""
        self.returns: Array = np.zeros((2, 0))
        """The latest scan's [2, N], and the earlier ones near the robot that it could not have shown."""
        self._returned_at: Array = np.zeros(0)
        self._has_moved: Mask = np.zeros(0, bool)
        self.too_close: Array = np.zeros((2, 0))
        self.people: Array = np.zeros((2, 0))
        self._company_at = -math.inf

    @property
    def still_returns(self) -> Array:
        """Those of `returns` that had not moved."""
        return self.returns[:, ~self._has_moved]

    @property
    def has_company(self) -> bool:
        """Whether anything has moved near the robot in the scans that are kept."""
        return bool(self._times[self._slot] - self._company_at < MEMORY)

    def add(self, sweep: Sweep, moved: Mask, pose: Pose, time: float, nearest: float) -> None:
        """Take in a sweep from the robot at `pose`, of whose returns some have `moved` [M].

        The lidar sees nothing within `nearest` metres.
        """
        fan = sweep.fan
        bridged = ndimage.minimum_filter1d(
            ndimage.maximum_filter1d(fan.free, DROPPED, mode="wrap"), DROPPED, mode="wrap"
        )
        fan = fan._replace(free=np.where(fan.free > 0, fan.free, bridged))
        self._latest = fan
        self._sweep = sweep
        self._note_motion(pose, time)
        if time - self._slot_begun >= SPACING:
            self._slot = (self._slot + 1) % len(self._times)
            self._slot_begun = time
        self._times[self._slot] = time
        self._poses[:, self._slot] = pose
        self._lidars[:, self._slot] = sweep.position
        sectors = (self._bearings - fan.pose.yaw) % math.tau / fan.increment
        self._free[self._slot] = fan.reach_in(sectors.astype(np.int32))

        kept = self._out_of_view(fan, pose, time, nearest)
        self.returns = np.hstack([_smoothed(sweep), self.returns[:, kept]])
        self._has_moved = np.append(moved, self._has_moved[kept])
        if (sweep.widths * (moved & (sweep.ranges < COMPANY))).sum() > LEG:
            self._company_at = time
        self._returned_at = np.append(np.full(len(sweep.ranges), time), self._returned_at[kept])

    def _note_motion(self, pose: Pose, time: float) -> None:
        self.moving_for += min(time - self._times[self._slot], PAUSE)
        if np.abs(np.subtract(pose, self._resting)).max() > RESTING:
            self._resting = pose
            self._resting_since = time
        if time - self._resting_since > PAUSE:
            self.moving_for = 0.0

    def _out_of_view(self, fan: Fan, pose: Pose, time: float, nearest: float) -> Indices:
        """The numbers of the earlier returns that are worth keeping. Those within range_min are kept for good."""
        sectors, away = fan.locate(*self.returns)
        is_hidden = (fan.reach_in(sectors) == 0) & (away < 2 * self._body.radius + AROUND)
        numbers = np.flatnonzero(is_hidden & ((time - self._returned_at < MEMORY) | (away < nearest)))
        if not len(numbers):
            return numbers
        numbers = numbers[self._body.gap_from(np.array(pose), self.returns[:, numbers]) > 0]
        x, y = np.floor(self.returns[:, numbers] / GRAIN)
        _, newest = np.unique(x + 1j * y, return_index=True)
        return numbers[np.sort(newest)]

    def walls_out_of_view(self, pose: Pose) -> Array:
        """Points [2, N] on the straight continuation of each surface that runs out of view close to the robot."""
        if self._sweep is None or self._latest is None:
            return np.zeros((2, 0))
        points = continued_walls(self._sweep.points, self._latest, pose, self._body.radius + AROUND)
        return points[:, ~self.is_in_view(points) & ~self.are_free(points, pose, MEMORY)]

    def is_in_view(self, points: Array) -> Mask:
        """Which points [2, N] lie at a bearing of which the latest scan says anything."""
        if self._latest is None:
            return np.zeros(points.shape[1:], bool)
        sectors, _ = self._latest.locate(*points)
        return self._latest.reach_in(sectors) > 0

    def are_free(self, points: Array, pose: Pose, within: Array | float) -> Mask:
        """Which points [2, ...] lie under the robot at `pose`, or were seen free up to so long before the latest scan.

        The ground that the robot stood on counts as seen.
        """
        x, y = points.reshape(2, -1)
        free = np.zeros(len(x), bool) if self._latest is None else self._latest.spare(x, y) > 0
        doubtful = np.flatnonzero(~free)
        if len(doubtful):
            is_own = self._body.gap_from(np.array(pose), np.array([x[doubtful], y[doubtful]])) < OWN_GROUND
            free[doubtful] = is_own
            doubtful = doubtful[~is_own]
        if len(doubtful) and self._latest is not None:
            seconds = np.broadcast_to(within, points.shape[1:]).ravel()[doubtful]
            free[doubtful] = self._were_free(np.array([x[doubtful], y[doubtful]]), seconds)
        return free.reshape(points.shape[1:])

    def _were_free(self, points: Array, within: Array) -> Mask:
        ages = self._times[self._slot] - self._times
        scans = np.flatnonzero(ages <= within.max())
        counts = ages[scans, None] <= within
        dx, dy = (points[:, None] - self._lidars[:, scans, None]).astype(np.float32)
        sectors = ((np.arctan2(dy, dx) + math.pi) * (SECTORS / math.tau)).astype(int) % SECTORS
        reach: Grid = self._free[scans[:, None], sectors]
        free = (counts & (reach * reach > dx * dx + dy * dy)).any(0)
        if not free.all():
            was_under_it = self._body.gap_from(self._poses[:, scans], points[:, ~free]) < OWN_GROUND
            free[~free] = (counts[:, ~free] & was_under_it).any(0)
        return free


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
