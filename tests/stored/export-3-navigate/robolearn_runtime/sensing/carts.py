"""Where things stand that are no person and have lately moved. A track's one point does not cover them."""

import numpy as np

from ..arrays import Array, Mask
from ..mapping.grids import first_in_each_cell
from .segments import PERSON_SIZED, Segments
from .sweep import Sweep

NARROWEST = 0.42  # metres across a cart's line of returns
FLAT = 0.04  # metres by which that line may bulge, if it is no wider than a person
LEAST_MOVED = 0.3  # metres of the line that must have moved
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
        found = _carts_in(sweep, segments, moved)
        if not (self.points.size or found.size):
            return
        stays = (time - self._moved_at < RESTING) & (sweep.fan.spare(*self.points) < SEEN_THROUGH)
        points = np.hstack([found, self.points[:, stays]])
        times = np.append(np.full(found.size // 2, time), self._moved_at[stays])
        newest = first_in_each_cell(points, GRAIN)
        self.points = points[:, newest]
        self._moved_at = times[newest]


def _carts_in(sweep: Sweep, segments: Segments, moved: Mask) -> Array:
    """The returns [2, N] of each line that has moved and is no person: it is too wide for one, or too flat."""
    if not moved.any():
        return np.zeros((2, 0))
    is_cart = segments.moving_with(moved, sweep, LEAST_MOVED) & (segments.extent > NARROWEST)
    if (is_narrow := is_cart & (segments.extent <= PERSON_SIZED)).any():
        is_cart &= ~is_narrow | (segments.bulge(sweep) < FLAT)
    return sweep.points[:, is_cart[segments.of_return] & (sweep.ranges < NEAR)]
