"""Transforms between frames, in the plane: from tf2, or without it from a localiser's pose and parameters."""

import math
from collections import deque
from typing import TYPE_CHECKING, NamedTuple

from ..geometry import ORIGIN, Pose, inverse, mounted
from .messages import Message, frame_of, planar, pose_of, stamp_of

if TYPE_CHECKING:  # frames are resolved without ROS too
    from rclpy.time import Time
    from tf2_ros import Buffer

LOOKED_BACK = 5.0  # seconds of odometry, in which a localiser's pose is matched
STANDING = 0.02  # metres and radians within which the robot has not moved


class Transform(NamedTuple):
    pose: Pose
    upside_down: bool = False


class Stamped(NamedTuple):
    time: float
    pose: Pose


class Frames:
    """A tf2 `buffer`, if there is one, is asked first. `latest` is the time by which it is asked for its newest."""

    def __init__(self, buffer: "Buffer | None" = None, latest: "Time | None" = None) -> None:
        self._buffer = buffer
        self._latest = latest
        self._known: dict[tuple[str, str], Pose] = {}
        self._odometry: deque[Stamped] = deque(maxlen=5000)
        self._odometry_frame = ""
        self.localised_frame = ""

    def add_odometry(self, message: Message) -> None:
        self._odometry_frame = frame_of(message)
        self._odometry.append(Stamped(stamp_of(message), pose_of(message.pose.pose)))

    def add_localisation(self, message: Message) -> None:
        """A pose in the map's frame, with the odometry of the same moment, gives the transform between the two."""
        if not self._odometry:
            return
        stamp = stamp_of(message)
        nearest = min(self._odometry, key=lambda each: abs(each.time - stamp))
        # A localiser is silent while the robot stands, so an old pose holds if the robot has not moved since.
        has_stood = math.dist(nearest.pose, self._odometry[-1].pose) < STANDING
        if abs(nearest.time - stamp) < LOOKED_BACK or has_stood:
            self.localised_frame = frame_of(message)
            odometry_origin = mounted(pose_of(message.pose.pose), inverse(nearest.pose))
            self._known[self.localised_frame, self._odometry_frame] = odometry_origin
            self._known[self._odometry_frame, self.localised_frame] = inverse(odometry_origin)

    def lookup(self, target: str, source: str) -> Transform:
        """Where the frame `source` lies in `target`. Raises `LookupError` if that is unknown."""
        if source in (target, ""):
            return Transform(ORIGIN)
        if self._buffer is not None and self._buffer.can_transform(target, source, self._latest):
            found = self._buffer.lookup_transform(target, source, self._latest).transform
            turn = found.rotation
            return Transform(planar(found.translation, turn), upside_down=turn.x**2 + turn.y**2 > 0.5)
        if (target, source) not in self._known:
            raise LookupError(f"no transform from frame '{source}' to '{target}'")
        return Transform(self._known[target, source])

    def pose_in(self, target: str, source: str, pose: Pose) -> Pose:
        return mounted(self.lookup(target, source).pose, pose)
