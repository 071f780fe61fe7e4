"""Tells an opening from a thing that sends back no echo.

The edges of an opening stay where they are as the robot moves. The shadow of a dark thing slides along the wall behind.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .sweep import Sweep

STAYS = 0.12  # metres by which an edge may shift
PARALLAX = 0.08  # radians by which the lidar's motion must have changed the bearing of an edge
WIDTHS = (0.3, 3.0)  # metres


class Gap(NamedTuple):
    edges: Array  # [2, 2] the returns to either side
    seen_from: tuple[float, float]


class Openings:
    """Follows one run of silent beams at a time. Positions are in the trail's frame."""

    def __init__(self) -> None:
        self._gap: Gap | None = None

    def is_opening(self, sweep: Sweep, beam: int) -> bool:
        """Whether the silence around this `beam` of a new sweep has now shown itself to be one."""
        after = int(sweep.beams.searchsorted(beam))
        if len(sweep.beams) < 2:
            return False
        edges = sweep.points.take([after - 1, after], 1, mode="wrap")
        if self._gap is None or np.hypot(*(edges - self._gap.edges)).max() > STAYS:
            self._gap = Gap(edges, sweep.position)
            return False
        then, now = ((edges.T - place) @ (1, 1j) for place in (self._gap.seen_from, sweep.position))
        return bool(np.abs(np.angle(now / then)).max() > PARALLAX and min(WIDTHS) < math.dist(*edges.T) < max(WIDTHS))
