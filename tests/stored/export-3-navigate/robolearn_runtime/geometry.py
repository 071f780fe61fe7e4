"""Rotations and poses in the plane. The same code serves numbers, numpy's arrays and torch's tensors."""

import math
from collections.abc import Callable
from typing import Generic, NamedTuple

import numpy as np

from .arrays import Array, Numbers, Values


class Axes(Generic[Values]):
    """A frame's axes, one pointing ahead and one to the left, given by the cosine and sine of its heading."""

    def __init__(self, cos: Values, sin: Values) -> None:
        self.cos = cos
        self.sin = sin

    def inward(self, dx: Values, dy: Values) -> tuple[Values, Values]:
        """How far a vector of the world points ahead and to the left."""
        return dx * self.cos + dy * self.sin, dy * self.cos - dx * self.sin

    def outward(self, ahead: Values, left: Values) -> tuple[Values, Values]:
        """The inverse of `inward`."""
        return ahead * self.cos - left * self.sin, ahead * self.sin + left * self.cos

    def placed(self, x: Values, y: Values, ahead: Values, left: Values) -> tuple[Values, Values]:
        """The point of the world that lies so far ahead and to the left of (x, y)."""
        return x + ahead * self.cos - left * self.sin, y + ahead * self.sin + left * self.cos


def axes_at(yaw: float) -> Axes:
    return Axes(math.cos(yaw), math.sin(yaw))


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float

    @property
    def position(self) -> tuple[float, float]:
        return self.x, self.y

    def point(self, ahead: float, left: float) -> tuple[float, float]:
        """The point of the world that lies so far ahead and to the left."""
        return axes_at(self.yaw).placed(self.x, self.y, ahead, left)


ORIGIN = Pose(0.0, 0.0, 0.0)


def mounted(pose: Numbers, mounting: Numbers) -> Pose:
    """The pose of something that is mounted on a robot at `pose`."""
    robot = Pose(*pose)
    ahead, left, turn = mounting
    return Pose(*robot.point(ahead, left), robot.yaw + turn)


def placed(origin: Pose, points: Array) -> Array:
    """Points [2, N] of a frame whose origin lies at `origin`, in the frame around it."""
    cos = math.cos(origin.yaw)
    sin = math.sin(origin.yaw)
    return np.array([[cos, -sin], [sin, cos]]) @ points + [[origin.x], [origin.y]]


def ahead_of(poses: Array, distances: Array) -> Array:
    """The poses [3, ...] that lie so far straight ahead of `poses` [3, ...]."""
    x, y, yaw = poses
    return np.array(np.broadcast_arrays(x + distances * np.cos(yaw), y + distances * np.sin(yaw), yaw))


def off_the_line(points: Array, starts: Array, ends: Array) -> Array:
    """How far each of some `points` [2, N] lies off the straight line through its start and its end."""
    along_x, along_y = ends - starts
    dx, dy = points - starts
    return np.abs(along_x * dy - along_y * dx) / np.hypot(along_x, along_y).clip(1e-6)


def inverse(pose: Numbers) -> Pose:
    """The pose of the world's origin, as seen from `pose`."""
    x, y, yaw = pose
    return mounted((0, 0, -yaw), (-x, -y, 0))


def advanced(
    pose: tuple[Values, Values, Values], step: tuple[Values, Values, Values], axes: Callable[[Values], Axes]
) -> tuple[Values, Values, Values]:
    """A pose (x, y, yaw) after a step (ahead, left, turn), which is taken along the heading halfway through it."""
    x, y, yaw = pose
    ahead, left, turn = step
    x, y = axes(yaw + turn / 2).placed(x, y, ahead, left)
    return x, y, yaw + turn
