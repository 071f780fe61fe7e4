"""The clearance and the path distance cell by cell, in a square around the robot."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Grid, Indices, Mask
from ..mapping.grids import cells_at, clearance_of, corner_of, crop
from ..spec import NavigationSpec
from .aim import Aim
from .chart import Chart
from .coarse import CoarseRoute
from .graph import OWN_CELL, downhill, goal_seeds, with_edge

SLACK = 1.05  # blocks count as this much longer, so that no route leaves the window only to come back cheaper


@dataclass(frozen=True)
class Window:
    low: Indices  # the row and column of its first cell
    cell: float
    free: Mask  # the cells that it was planned through
    onward: CoarseRoute  # by which routes go on from its edge
    clearance: Grid
    distance: Grid
    reached: Mask  # the cells from which there is a way

    def _cell_at(self, position: Array) -> tuple[int, int]:
        row, column = np.clip(cells_at(position, self.cell) - self.low, 0, len(self.free) - 1)
        return row, column

    def has_way_from(self, position: Array) -> bool:
        return bool(self.reached[self._cell_at(position)])

    def distance_at(self, position: Array) -> float:
        return float(self.distance[self._cell_at(position)])

    def way_from(self, position: Array) -> Indices:
        """The window's cells [N, 2] along the route."""
        return downhill(self.distance, self._cell_at(position))


def planned_window(
    spec: NavigationSpec, chart: Chart, aim: Aim, onward: CoarseRoute, low: Indices, free: Mask
) -> Window:
    """The window whose `free` cells begin at `low`."""
    cell = chart.cell
    clearance = clearance_of(free, cell, spec.sight)
    graph = aim.size(chart).graph(clearance * aim.open_cells(low, free.shape, cell), cell)
    goal = aim.goal - corner_of(low, cell)
    seeds = goal_seeds(free.shape, goal, cell, OWN_CELL * cell)
    if not graph.has_seed(seeds):  # something has come to stand near the goal
        seeds = goal_seeds(free.shape, goal, cell, spec.tolerance)
    distance = graph.distances(with_edge(seeds, _onward_distance(chart, onward, low, len(free))))
    reached = np.isfinite(distance).ravel()[graph.nearest.cell]
    return Window(low, cell, free, onward, clearance, graph.everywhere(distance), reached)


def _onward_distance(chart: Chart, onward: CoarseRoute, low: Indices, cells: int) -> Grid:
    """The distance through the blocks, from each cell of a square."""
    rows, columns = ((first + np.arange(cells)) // chart.block - offset for first, offset in zip(low, onward.low))
    first_block = (rows.min(), columns.min())
    rows -= rows.min()
    columns -= columns.min()
    covered = crop(onward.distance, first_block, (rows.max() + 1, columns.max() + 1), np.inf)
    return SLACK * covered[rows][:, columns] + np.float32(chart.block_side)
