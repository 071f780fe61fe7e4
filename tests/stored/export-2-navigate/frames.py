"""Transforms between frames, in the plane: from tf2, or without it from a localiser's pose and parameters."""

import math
from collections import deque
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from .bags import pose_of, stamp_of
from .poses import inverse, mounted

Pose = tuple[float, float, float]
IDENTITY = (0.0, 0.0, 0.0)
LOOKED_BACK = 5.0  # seconds of odometry, in which a localiser's pose is matched


class Frames:
    """`buffer` is a tf2_ros.Buffer, if there is one. It is asked first."""

    def __init__(self, buffer: Any = None, latest: Any = None) -> None:
        self.buffer, self.latest = buffer, latest
        self._known: dict[tuple[str, str], Pose] = {}
        self._odometry: deque[tuple[float, Pose]] = deque(maxlen=5000)
        self.odometry_frame = self.localised_frame = ""

    def add(self, target: str, source: str, pose: Pose) -> None:
        """`pose` is that of the `source` frame in the `target` frame."""
        self._known[target, source], self._known[source, target] = pose, inverse(pose)

    def add_odometry(self, message: Any) -> None:
        self.odometry_frame = frame_of(message)
        self._odometry.append((stamp_of(message), pose_of(message.pose.pose)))

    def add_localisation(self, message: Any) -> None:
        """A pose in the map's frame, with the odometry of the same moment, gives the transform between the two."""
        stamp = stamp_of(message)
        time, pose = min(self._odometry, key=lambda each: abs(each[0] - stamp), default=(math.inf, IDENTITY))
        # A localiser is silent while the robot stands, so an old pose holds if the robot has not moved since.
        if abs(time - stamp) < LOOKED_BACK or (self._odometry and math.dist(pose, self._odometry[-1][1]) < 0.02):
            self.localised_frame = frame_of(message)
            self.add(self.localised_frame, self.odometry_frame, mounted(pose_of(message.pose.pose), inverse(pose)))

    def lookup(self, target: str, source: str) -> tuple[Pose, bool]:
        """The pose of `source` in `target`, and whether it is upside down. Raises `LookupError` if unknown."""
        if source in (target, ""):
            return IDENTITY, False
        if self.buffer is not None and self.buffer.can_transform(target, source, self.latest):
            found = self.buffer.lookup_transform(target, source, self.latest).transform
            turn = found.rotation
            return pose_of(SimpleNamespace(position=found.translation, orientation=turn)), turn.x**2 + turn.y**2 > 0.5
        if (target, source) not in self._known:
            raise LookupError(f"no transform from frame '{source}' to '{target}'")
        return self._known[target, source], False

    def pose_in(self, target: str, source: str, pose: Sequence[float]) -> Pose:
        return mounted(self.lookup(target, source)[0], pose[:3])


def frame_of(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")
