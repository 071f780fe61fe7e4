"""Cuts a sweep's returns into unbroken lines."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Indices
from .sweep import Sweep

BREAK = 0.06  # metres between two neighbouring returns, from which they lie on different things
BREAK_WIDTHS = 2.0  # and so many widths of a beam on top
WALL = 0.6  # metres across a line that can hide a person
HIDING = 0.6  # metres by which the next return must lie farther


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
        first = np.flatnonzero(begins)
        extent = np.hypot(*(np.maximum.reduceat(points, first, 1) - np.minimum.reduceat(points, first, 1)))
        return cls(np.cumsum(begins) - 1, first, extent)

    def corners(self, sweep: Sweep) -> Array:
        """The ends [2, N] of the long lines behind which there is room to hide."""
        last = np.append(self.first[1:], len(sweep.ranges))[: len(self.first)] - 1
        is_wall = self.extent > WALL
        ends = np.concatenate([self.first[is_wall], last[is_wall]])
        beyond = sweep.ranges.take(np.concatenate([self.first[is_wall] - 1, last[is_wall] + 1]), mode="wrap")
        return sweep.points[:, ends[beyond > sweep.ranges[ends] + HIDING]]

    def total(self, values: Array) -> Array:
        """The sum [..., K] of `values` [..., M] over each line."""
        return np.add.reduceat(values, self.first, -1)
