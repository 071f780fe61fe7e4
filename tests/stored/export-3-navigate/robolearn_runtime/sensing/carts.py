"""Where things stand that are no person and have lately moved. A track's one point does not cover them."""

import numpy as np

from ..arrays import Array, Mask
from .segments import PERSON_SIZED, Segments
from .sweep import Sweep

LONGEST = 4.0  # metres across a cart's line of returns
NARROWEST = 0.42  # the same; up to a person's size, the line must also be flat
FLAT = 0.04  # metres
LEAST_MOVED = 0.3  # metres of it
NEAR = 5.0  # metres within which carts are looked for
RESTING = 5.0  # seconds for which one may well move again
GRAIN = 0.15  # metres between the points that stand for it
SEEN_THROUGH = 0.1  # metres by which a beam must pass such a point, for it to be gone


class Carts:
    """Positions are in the trail's frame, and times are in seconds."""

    def __init__(self) -> None:
        self.points: Array = np.zeros((2, 0))
        self._moved_at: Array = np.zeros(0)

    def update(self, sweep: Sweep, segments: Segments, moved: Mask, time: float) -> None:
        """Take in a sweep, of whose returns some have `moved` [M]."""
        if not (self.points.size or moved.any()):
            return
        has_moved = segments.total(moved * sweep.widths) > LEAST_MOVED
        if not (self.points.size or has_moved.any()):
            return
        is_face = (segments.extent > NARROWEST) & (segments.bulge(sweep) < FLAT)
        is_cart = has_moved & (is_face | (segments.extent > PERSON_SIZED)) & (segments.extent < LONGEST)
        found = sweep.points[:, is_cart[segments.of_return] & (sweep.ranges < NEAR)]
        stays = (time - self._moved_at < RESTING) & (sweep.fan.spare(*self.points) < SEEN_THROUGH)
        points = np.hstack([found, self.points[:, stays]])
        times = np.append(np.full(found.size // 2, time), self._moved_at[stays])
        x, y = np.floor(points / GRAIN)
        _, newest = np.unique(x + 1j * y, return_index=True)
        self.points = points[:, newest]
        self._moved_at = times[newest]
