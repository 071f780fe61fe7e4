"""The path distance from block to block, across the given map or across what the scans have shown."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Grid, Indices
from ..mapping.grids import cells_at, corner_of, crop
from ..mapping.live_map import LiveMap
from .aim import Aim
from .blocks import Blocks, block_graph, block_seeds
from .chart import CHANGING, Chart
from .floor import RoutedFloor
from .graph import with_edge

REGION = 36.0  # metres from the robot within which routes allow for the live map
AROUND_GOAL = 2.0  # metres of the region beyond the goal, for a way round
STRIDE = 8  # blocks by which the region's edges move, so that it seldom changes
MAP_CORNER = np.zeros(2, int)


class CoarseRoute(NamedTuple):
    distance: Grid  # [rows, columns] from each block to the goal
    low: Indices = MAP_CORNER  # the row and column of its first block
    blocks: Grid | None = None  # the live `Blocks` that it was planned through


def through_given_map(given: RoutedFloor, aim: Aim) -> CoarseRoute:
    side = given.block * given.floor.cell
    graph = block_graph(given.blocks * aim.open_cells(MAP_CORNER, Blocks(given.blocks).weight.shape, side), side)
    return CoarseRoute(graph.distances(block_seeds(graph, aim.goal, given.size)))


def through_live_map(
    chart: Chart, aim: Aim, position: Array, given_distance: Grid | None, last: CoarseRoute | None
) -> CoarseRoute:
    """The route within a region around the robot, or the `last` one if its blocks are the same.

    At the region's edge it goes on by the `given_distance` through the given map, or else straight to the goal.
    """
    side = chart.block_side
    chart.refresh_blocks(position, aim.size(chart), wary=aim.roomy)
    low, shape = _region(chart, aim.goal, position)
    blocks = crop(chart.blocks, low - chart.blocks_low, shape, 0) * aim.open_cells(low, shape, side)
    if last and last.blocks is not None and np.array_equal(low, last.low) and np.array_equal(blocks, last.blocks):
        return last

    graph = block_graph(blocks, side)
    seeds = block_seeds(graph, aim.goal - corner_of(low, side), chart.size)
    if given_distance is not None:
        seeds = with_edge(seeds, crop(given_distance, low, shape, np.inf))
    elif not np.isfinite(seeds).any():
        goal_x, goal_y = aim.goal
        y, x = ((first + np.arange(count) + 0.5) * side for first, count in zip(low, shape))
        seeds = with_edge(seeds, np.hypot(x - goal_x, y[:, None] - goal_y).astype(np.float32))
    return CoarseRoute(graph.distances(seeds), low, blocks)


def _region(chart: Chart, goal: Array, position: Array) -> tuple[Indices, Indices]:
    """The first block and the shape of the region that is planned in."""
    side = chart.block_side
    if chart.given:
        low = np.zeros(2)
        high = np.array(Blocks(chart.given.blocks).weight.shape, float)
    else:
        assert chart.live is not None
        low, high = _explored(chart.live, goal, side)
    middle = cells_at(position, side) // STRIDE * STRIDE
    blocks_high = chart.blocks_low + Blocks(chart.blocks).weight.shape
    first = np.max([low, middle - REGION // side, chart.blocks_low], 0).astype(int)
    last = np.min([high, middle + REGION // side, blocks_high], 0).astype(int)
    return first, np.maximum(last - first, 1)


def _explored(live: LiveMap, goal: Array, side: float) -> tuple[Array, Array]:
    """The bounds, in blocks, of all that has been seen and of the goal."""
    low = np.minimum(live.lower_left - CHANGING, goal - AROUND_GOAL)[::-1] / side
    high = np.maximum(live.upper_right + CHANGING, goal + AROUND_GOAL)[::-1] / side
    return low // STRIDE * STRIDE, high // STRIDE * STRIDE + STRIDE
