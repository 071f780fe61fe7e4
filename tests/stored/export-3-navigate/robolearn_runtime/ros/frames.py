"""Resolves frames: through a tree of transforms, or without one through a localiser's pose."""

import math
from collections import deque

from ..geometry import ORIGIN, Pose, inverse, mounted
from .messages import Measured, Message, frame_of, pose_of, stamp_of
from .transforms import Transform, Tree

LOOKED_BACK = 5.0  # seconds of odometry, in which a localiser's pose is matched
STANDING = 0.02  # metres and radians within which the robot has not moved
NO_TRANSFORM = "no transform"


class Frames:
    """The `tree`, if there is one, is asked first."""

    def __init__(self, tree: Tree | None = None) -> None:
        self._tree = tree
        self._known: dict[tuple[str, str], Pose] = {}
        self._odometry: deque[Measured] = deque(maxlen=5000)
        self.localised_frame = ""

    def add_odometry(self, measured: Measured) -> None:
        self._odometry.append(measured)

    def add_localisation(self, message: Message) -> None:
        """A pose in the map's frame, with the odometry of the same moment, gives the transform between the two."""
        if not self._odometry:
            return
        stamp = stamp_of(message)
        latest = self._odometry[-1]
        nearest = min(self._odometry, key=lambda each: abs(each.stamp - stamp))
        # A localiser is silent while the robot stands, so an old pose holds if the robot has not moved since.
        has_stood = math.dist(nearest.pose, latest.pose) < STANDING
        if abs(nearest.stamp - stamp) < LOOKED_BACK or has_stood:
            self.localised_frame = frame_of(message)
            odometry_origin = mounted(pose_of(message.pose.pose), inverse(nearest.pose))
            self._known[self.localised_frame, latest.frame] = odometry_origin
            self._known[latest.frame, self.localised_frame] = inverse(odometry_origin)

    def lookup(self, target: str, source: str) -> Transform:
        """Where the frame `source` lies in `target`. Raises `LookupError` if that is unknown."""
        if source in (target, ""):
            return Transform(ORIGIN)
        if self._tree is not None and (found := self._tree.find(target, source)) is not None:
            return found
        if (target, source) not in self._known:
            raise LookupError(f"{NO_TRANSFORM} from frame '{source}' to '{target}'")
        return Transform(self._known[target, source])

    def pose_in(self, target: str, source: str, pose: Pose) -> Pose:
        return mounted(self.lookup(target, source).pose, pose)
