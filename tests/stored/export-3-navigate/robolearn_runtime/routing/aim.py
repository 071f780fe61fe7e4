"""What a route is planned for."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Indices, Mask
from ..mapping.grids import Place, corner_of
from .chart import Chart
from .graph import OWN_CELL, goal_seeds
from .size import Size

GAP_RADIUS = 0.15  # metres that are shut around a gap that proved too tight
SCAN_ROOM = 0.03  # more room that a route under a lidar keeps while it can, as scanned gaps flicker by a cell


class Aim(NamedTuple):
    """Points are in metres along the axes of the chart's frame."""

    goal: Array
    gaps: tuple[Array, ...] = ()  # at which the robot was wedged
    roomy: bool = True  # whether the route keeps more room under a lidar

    @property
    def is_choosy(self) -> bool:
        """Whether some way through which the robot fits is ruled out."""
        return self.roomy or bool(self.gaps)

    def size(self, chart: Chart) -> Size:
        """The size of robot that the route is for."""
        return chart.size.widened(SCAN_ROOM) if self.roomy and chart.live is not None else chart.size

    def open_cells(self, low: Indices, shape: Place, side: float) -> Mask:
        """Which cells or blocks of this `side`, from `low` on, lie in none of the gaps."""
        passable = np.ones(shape, bool)
        for gap in self.gaps:
            passable &= np.isinf(goal_seeds(shape, gap - corner_of(low, side), side, max(GAP_RADIUS, OWN_CELL * side)))
        return passable
