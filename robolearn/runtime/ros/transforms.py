"""Transforms in space, as /tf and /tf_static give them, and what they come to in the plane."""

import math
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ..arrays import Array
from ..geometry import Pose
from .messages import Message, frame_of

if TYPE_CHECKING:  # transforms are resolved without ROS too
    from rclpy.time import Time
    from tf2_ros import Buffer


class Transform(NamedTuple):
    """Where one frame lies in another, seen from above."""

    pose: Pose
    upside_down: bool = False
    tilt: float = 0.0  # radians by which it is out of level

    @classmethod
    def of(cls, matrix: Array) -> "Transform":
        ahead, _, up, position = matrix[:3].T.tolist()
        x, y, _ = position
        ahead_x, ahead_y, _ = ahead
        *_, upward = up
        return cls(Pose(x, y, math.atan2(ahead_y, ahead_x)), upward < 0, math.acos(min(abs(upward), 1)))


class Tree(Protocol):
    def find(self, target: str, source: str) -> Transform | None:
        """Where the frame `source` lies in `target` by the latest transforms, if that is known."""


class Tf2Tree:
    """tf2's own. `latest` is the time by which its `buffer` is asked for the newest."""

    def __init__(self, buffer: "Buffer", latest: "Time") -> None:
        self._buffer = buffer
        self._latest = latest

    def find(self, target: str, source: str) -> Transform | None:
        if not self._buffer.can_transform(target, source, self._latest):
            return None
        return Transform.of(_matrix_of(self._buffer.lookup_transform(target, source, self._latest).transform))


class RecordedTree:
    """The latest of a bag's transforms. Bags are read without ROS, and so without tf2."""

    def __init__(self) -> None:
        self._by_child: dict[str, Message] = {}

    def add(self, message: Message) -> None:
        """Take in a TFMessage."""
        for stamped in message.transforms:
            self._by_child[stamped.child_frame_id.lstrip("/")] = stamped

    def find(self, target: str, source: str) -> Transform | None:
        target_in = self._in_each_ancestor(target)
        for ancestor, source_in_it in self._in_each_ancestor(source).items():
            if ancestor in target_in:
                return Transform.of(np.linalg.inv(target_in[ancestor]) @ source_in_it)
        return None

    def _in_each_ancestor(self, frame: str) -> dict[str, Array]:
        """Where a frame lies in itself, in its parent and so on."""
        matrix: Array = np.eye(4)
        found = {frame: matrix}
        while (stamped := self._by_child.get(frame)) is not None and frame_of(stamped) not in found:
            frame = frame_of(stamped)
            matrix = _matrix_of(stamped.transform) @ matrix
            if not np.isfinite(matrix).all():  # tf2 ignores such a transform too
                break
            found[frame] = matrix
        return found


def _matrix_of(transform: Message) -> Array:
    """[4, 4], of a translation and a quaternion that need not be normalised."""
    shift = transform.translation
    turn = transform.rotation
    cross = np.array([[0, -turn.z, turn.y], [turn.z, 0, -turn.x], [-turn.y, turn.x, 0]])
    squared_norm = turn.x**2 + turn.y**2 + turn.z**2 + turn.w**2
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (turn.w * cross + cross @ cross) / (squared_norm or math.nan)
    matrix[:3, 3] = (shift.x, shift.y, shift.z)
    return matrix
