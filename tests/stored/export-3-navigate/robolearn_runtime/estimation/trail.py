"""Dead reckoning: the robot's recent poses in a frame of their own, which no localiser can shift."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..geometry import ORIGIN, Pose, advanced, axes_at, inverse, mounted

KEPT = 40  # poses
PAST_STEP = 0.25  # seconds
PAST_STEPS = 4


class Outlook(NamedTuple):
    """The trail, continued up to the moment at which this step's command begins to act."""

    times: Array  # [N] seconds
    poses: Array  # [3, N]
    velocity: Array  # [2] at its end, per nominal second

    @property
    def end(self) -> Pose:
        return Pose(*self.poses[:, -1].tolist())

    def at(self, times: Array) -> Array:
        """The poses [3, ...] at `times` [...]."""
        return np.array([np.interp(times, self.times, row) for row in self.poses])


class Trail:
    """It is at the origin of its frame at a `time` in seconds.

    The robot is taken to have had its `velocity` [2] for a while before, since a first scan may be older than that.
    """

    def __init__(self, time: float, velocity: Array) -> None:
        self._times = [time]
        self._poses = [ORIGIN]
        ahead, turn = (PAST_STEP * velocity).tolist()
        for _ in range(PAST_STEPS):
            self._times.insert(0, self._times[0] - PAST_STEP)
            self._poses.insert(0, _after(self._poses[0], -ahead, -turn))

    @property
    def latest(self) -> Pose:
        return self._poses[-1]

    def extend(self, time: float, travel: Array) -> None:
        """Go on by a `travel` [2] of so many metres and radians."""
        self._times = [*self._times[-KEPT:], time]
        self._poses = [*self._poses[-KEPT:], _after(self.latest, *travel.tolist())]

    def move(self, pose: Pose, onto: Pose) -> None:
        """Shift and turn the whole trail, so that its `pose` comes to lie `onto` another."""
        change = mounted(onto, inverse(pose))
        self._poses = [mounted(change, each) for each in self._poses]

    def continued(self, velocities: Array, promptness: float, nominal_seconds: float, seconds: float) -> Outlook:
        """Through `velocities` [N, 2] that are `seconds` apart. See `Promptness`."""
        times = self._times.copy()
        poses = self._poses.copy()
        means = promptness * velocities[1:] + (1 - promptness) * velocities[:-1]
        for ahead, turn in (nominal_seconds * means).tolist():
            times.append(times[-1] + seconds)
            poses.append(_after(poses[-1], ahead, turn))
        return Outlook(np.array(times), np.array(list(zip(*poses))), velocities[-1])


def _after(pose: Pose, ahead: float, turn: float) -> Pose:
    return Pose(*advanced(pose, (ahead, 0.0, turn), axes_at))
