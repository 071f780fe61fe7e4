"""Where things stand that are larger than a person and have lately moved. A track's one point does not cover them."""

import numpy as np

from ..arrays import Array, Mask
from .segments import Segments
from .sweep import Sweep

LENGTHS = (0.75, 4.0)  # metres across a cart's line of returns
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
        is_cart = has_moved & (segments.extent > min(LENGTHS)) & (segments.extent < max(LENGTHS))
        found = sweep.points[:, is_cart[segments.of_return] & (sweep.ranges < NEAR)]
        if not (self.points.size or found.size):
            return

        stays = (time - self._moved_at < RESTING) & (sweep.fan.spare(*self.points) < SEEN_THROUGH)
        points = np.hstack([found, self.points[:, stays]])
        times = np.append(np.full(found.size // 2, time), self._moved_at[stays])
        x, y = np.floor(points / GRAIN)
        _, newest = np.unique(x + 1j * y, return_index=True)
        self.points = points[:, newest]
        self._moved_at = times[newest]
