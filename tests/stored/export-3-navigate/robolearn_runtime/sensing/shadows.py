"""The edges of what a scan hides. Somebody may stand just behind one, with a body that reaches out over it."""

import numpy as np

from ..arrays import Array
from .sweep import Fan

NEAR = 3.0  # metres within which a thing's shadow matters
HIDING = 0.5  # metres by which the next beam must reach farther
ALONG = np.array([0.0, 0.2, 0.4])  # metres behind the thing, at which its shadow's edge is marked


def shadow_edges(fan: Fan) -> Array:
    """Points [2, N] from the outline of each thing on, along the last beam that goes past it."""
    following = np.roll(fan.free, -1)
    nearer = np.minimum(fan.free, following)
    edges = np.flatnonzero((np.abs(fan.free - following) > HIDING) & (nearer > 0) & (nearer < NEAR))
    bearings = fan.pose.yaw + fan.increment * (edges + 1)
    away = nearer[edges] + ALONG[:, None]
    return np.array([fan.pose.x + away * np.cos(bearings), fan.pose.y + away * np.sin(bearings)]).reshape(2, -1)
