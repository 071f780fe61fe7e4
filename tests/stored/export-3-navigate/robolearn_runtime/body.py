"""The robot's exact footprint. Points are in the robot's frame: ahead of the axle's midpoint, and to its left."""

import math
from collections.abc import Sequence

import numpy as np

from .arrays import Array
from .geometry import Axes

SPACING = 0.05  # metres between two points of the outline


class Body:
    """A convex polygon with these `corners`, anticlockwise. Without corners it is a disc of this `radius`."""

    def __init__(self, corners: Sequence[Sequence[float]], radius: float) -> None:
        self.radius = radius
        self.is_round = not corners
        if self.is_round:
            self.outline = ring(radius)
        else:
            self._corners = np.array(corners, float)
            self._edges = np.roll(self._corners, -1, 0) - self._corners
            lengths = np.hypot(*self._edges.T)
            self._normals = self._edges[:, ::-1] * (1, -1) / lengths[:, None]
            self._offsets = (self._normals * self._corners).sum(1, keepdims=True)
            self.outline = np.concatenate([_along(*edge) for edge in zip(self._corners, self._edges, lengths)]).T
        ahead, left = self.outline
        self.half_width = float(np.abs(left).max())
        self.leads = ahead > 0.9 * ahead.max()
        """Which points of the outline are its front."""
        self.back = float(ahead.min())

    def gap(self, ahead: Array, left: Array) -> Array:
        """The distance to points, negative inside. Off a corner it is somewhat too small."""
        if self.is_round:
            return np.sqrt(ahead * ahead + left * left) - self.radius
        beyond_edges = self._normals @ np.array([ahead.ravel(), left.ravel()]) - self._offsets
        return beyond_edges.max(0).reshape(ahead.shape)

    def gap_from(self, poses: Array, points: Array) -> Array:
        """The `gap` [..., N] from robots at `poses` [3, ...] to `points` [2, N] of the same frame."""
        return self.gap(*_as_seen(poses, points))

    def distance_from(self, poses: Array, points: Array) -> Array:
        """As `gap_from`, and right off a corner too. It is slower, and so for few points."""
        if self.is_round:
            return self.gap_from(poses, points)
        ahead, left = _as_seen(poses, points)
        from_corners = np.stack([ahead, left], -1)[..., None, :] - self._corners
        shares = ((from_corners * self._edges).sum(-1) / np.square(self._edges).sum(-1)).clip(0, 1)
        to_edges = np.sqrt(np.square(from_corners - shares[..., None] * self._edges).sum(-1).min(-1))
        return np.copysign(to_edges, self.gap(ahead, left))

    def outline_at(self, poses: Array) -> Array:
        """The outline [2, ..., P] of robots at `poses` [3, ...]."""
        x, y, yaw = poses[..., None]
        return np.array(Axes(np.cos(yaw), np.sin(yaw)).placed(x, y, *self.outline))


def ring(radius: float) -> Array:
    """Points [2, P] on a circle about the origin."""
    angles = np.linspace(0, math.tau, math.ceil(math.tau * radius / SPACING), endpoint=False)
    return radius * np.array([np.cos(angles), np.sin(angles)])


def _as_seen(poses: Array, points: Array) -> tuple[Array, Array]:
    """How far `points` [2, N] lie ahead and to the left of each of `poses` [3, ...]."""
    x, y, yaw = poses[..., None]
    point_x, point_y = points
    return Axes(np.cos(yaw), np.sin(yaw)).inward(point_x - x, point_y - y)


def _along(start: Array, edge: Array, length: float) -> Array:
    return start + edge * np.linspace(0, 1, math.ceil(length / SPACING), endpoint=False)[:, None]
