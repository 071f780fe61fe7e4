"""Cuts a sweep's returns into unbroken lines."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Indices, Mask
from ..geometry import off_the_line
from .sweep import Sweep

BREAK = 0.06  # metres between two neighbouring returns, from which they lie on different things
BREAK_WIDTHS = 2.0  # and so many widths of a beam on top
PERSON_SIZED = 0.75  # metres across a line
LONGEST_CART = 4.0  # metres across a line, beyond which it is a wall
SKIPPED = 2  # beams in a row without a return, which went between two things if those are small
SMALL = 0.55  # metres across both


class Segments(NamedTuple):
    """The K lines of a sweep's M returns."""

    of_return: Indices  # [M]
    first: Indices  # [K] the first return of each
    extent: Array  # [K] metres across

    @classmethod
    def of(cls, sweep: Sweep) -> "Segments":
        points = sweep.points
        begins = np.ones(len(sweep.ranges), bool)
        begins[1:] = np.hypot(*(points[:, 1:] - points[:, :-1])) > BREAK + BREAK_WIDTHS * sweep.widths[1:]
        lines = cls._begun_at(begins, points)
        between_legs = (sweep.beams[1:] - sweep.beams[:-1] > SKIPPED) & (lines.extent < SMALL)[lines.of_return[1:]]
        if not (between_legs & ~begins[1:]).any():
            return lines
        begins[1:] |= between_legs
        return cls._begun_at(begins, points)

    @classmethod
    def _begun_at(cls, begins: Mask, points: Array) -> "Segments":
        first = np.flatnonzero(begins)
        extent = np.hypot(*(np.maximum.reduceat(points, first, 1) - np.minimum.reduceat(points, first, 1)))
        return cls(np.cumsum(begins) - 1, first, extent)

    @property
    def counts(self) -> Indices:
        """Of each line's returns [K]."""
        return np.bincount(self.of_return)

    def total(self, values: Array) -> Array:
        """The sum [..., K] of `values` [..., M] over each line."""
        return np.add.reduceat(values, self.first, -1)

    def mean(self, values: Array) -> Array:
        """As `total`, divided by the `counts`."""
        return self.total(values) / self.counts

    def bulge(self, sweep: Sweep) -> Array:
        """How far the mean of each line's returns lies off the straight line between its ends [K]."""
        last = self.first + self.counts - 1
        return off_the_line(self.mean(sweep.points), sweep.points[:, self.first], sweep.points[:, last])

    def moving_with(self, moved: Mask, sweep: Sweep, least: float) -> Mask:
        """Which lines [K] move as a whole: at `least` so many metres of their returns have `moved` [M]."""
        return (self.total(moved * sweep.widths) > least) & (self.extent < LONGEST_CART)
