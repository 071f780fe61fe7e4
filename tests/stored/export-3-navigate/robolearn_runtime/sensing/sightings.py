"""The recent scans, carried along by dead reckoning. They say which space is free."""

import math
from collections import deque

import numpy as np

from ..arrays import Array, Grid, Mask
from ..body import Body
from ..geometry import ORIGIN, Pose
from .sweep import Sweep
from .walls import continued_walls

MEMORY = 10.0  # seconds for which scans are kept
SPACING = 0.09  # seconds between two that are kept
SECTORS = 720
WALLS_WITHIN = 0.6  # metres beyond the robot's radius
RESTING = 0.01  # metres and radians
PAUSE = 1.5  # seconds at rest that still count as moving
FOOTSTEPS = 4  # of the robot's latest places, that are kept however long it has stood
FOOTSTEP = 0.02  # metres between two of them
FOOTSTEPS_AGE = MEMORY  # seconds: they count as evidence of this age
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
        self._latest: Sweep | None = None
        self._footsteps: deque[Pose] = deque(maxlen=FOOTSTEPS)
        self._resting = ORIGIN
        self._resting_since = -math.inf
        self.moving_for = 0.0
        """The seconds since the robot last stood still for a while."""

    def add(self, sweep: Sweep, pose: Pose, time: float) -> None:
        """Take in a sweep from the robot at `pose`."""
        fan = sweep.fan
        self._latest = sweep
        self._note_motion(pose, time)
        if time - self._slot_begun >= SPACING:
            self._slot = (self._slot + 1) % len(self._times)
            self._slot_begun = time
        self._times[self._slot] = time
        self._poses[:, self._slot] = pose
        self._lidars[:, self._slot] = sweep.position
        sectors = (self._bearings - fan.pose.yaw) % math.tau / fan.increment
        self._free[self._slot] = fan.reach_in(sectors.astype(np.int32))

    def _note_motion(self, pose: Pose, time: float) -> None:
        if not self._footsteps or math.dist(pose.position, self._footsteps[-1].position) > FOOTSTEP:
            self._footsteps.append(pose)
        self.moving_for += min(time - self._times[self._slot], PAUSE)
        if np.abs(np.subtract(pose, self._resting)).max() > RESTING:
            self._resting = pose
            self._resting_since = time
        if time - self._resting_since > PAUSE:
            self.moving_for = 0.0

    def walls_out_of_view(self, pose: Pose) -> Array:
        """Points [2, N] on the straight continuation of each surface that runs out of view close to the robot."""
        if self._latest is None:
            return np.zeros((2, 0))
        within = self._body.radius + WALLS_WITHIN
        points = continued_walls(self._latest.points, self._latest.fan, pose, within, length=within)
        return points[:, ~self.is_in_view(points) & ~self.are_free(points, pose, MEMORY)]

    def is_in_view(self, points: Array) -> Mask:
        """Which points [2, N] lie at a bearing of which the latest scan says anything."""
        if self._latest is None:
            return np.zeros(points.shape[1:], bool)
        sectors, _ = self._latest.fan.locate(*points)
        return self._latest.fan.reach_in(sectors) > 0

    def are_free(self, points: Array, pose: Pose, within: Array | float) -> Mask:
        """Which points [2, ...] lie under the robot at `pose`, or were seen free up to so long before the latest scan.

        The ground that the robot stood on counts as seen.
        """
        x, y = points.reshape(2, -1)
        free = np.zeros(len(x), bool) if self._latest is None else self._latest.fan.spare(x, y) > 0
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
        if (asked := ~free & (within >= FOOTSTEPS_AGE)).any():
            footsteps = np.array(self._footsteps).T
            free[asked] = (self._body.gap_from(footsteps, points[:, asked]) < OWN_GROUND).any(0)
        return free
