"""Path distance for a robot of a given size: cell by cell in a window, and block by block across a whole map."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .errors import RobolearnError
from .occupancy import MOST_CELLS, Floor, blocks_of
from .grids import NEIGHBOURS, TIGHT, Grid, GridGraph, Mask, clearance_of, crop, tightness

GAP_ROOM = 0.018  # to each side of the circles that cover the robot, in the narrowest gap that a route may take
ROOM = 0.05  # around the circle that contains the robot, where it turns freely
SQUEEZE_COST = 4.0  # extra for each metre of the narrowest gap, in which the robot has no room to turn
WIDE, WIDE_COST = 0.6, 0.25  # within this of a wall a metre costs up to this much extra, so routes keep to the middle
LARGEST_BLOCK = 0.25  # metres, unless the map is huge
RECENT_GOALS = 8  # whose distances are kept
MOST_BLOCKS = 700_000


class Size(NamedTuple):
    """A gap is passable if the robot's width fits. One that its diagonal does not fit counts as much longer."""

    half_width: float
    radius: float

    @property
    def needed(self) -> float:
        return self.half_width + GAP_ROOM

    @property
    def reach(self) -> float:
        """The clearance beyond which a metre costs no extra."""
        return self.radius + WIDE

    def weight(self, clearance: Grid) -> Grid:
        """What a metre costs at each clearance; 0 where the robot does not fit."""
        spare = clearance - np.float32(self.radius + ROOM)
        squeeze = SQUEEZE_COST * np.square(np.clip(-spare / max(self.radius + ROOM - self.needed, 0.01), 0, 1))
        wide = WIDE_COST * np.clip((self.reach - clearance) / WIDE, 0, 1)
        return (tightness(spare) + squeeze + wide) * (clearance >= self.needed)

    def block(self, cell: float, cells: int = 0) -> int:
        """The cells along a block's side, in a map of so many `cells`."""
        usual = min(LARGEST_BLOCK, 1.5 * self.needed) / cell
        return max(round(usual), math.ceil(math.sqrt(cells / MOST_BLOCKS)), 1)


def fine_graph(clearance: Grid, cell: float, size: Size) -> GridGraph:
    weight = size.weight(clearance)
    return GridGraph(weight > 0, cell, weight)


def coarsened(clearance: Grid, block: int, size: Size) -> Grid:
    """Blocks [3, rows, columns]: the weight of a metre in each, and whether it is linked to the east and to the north.

    Blocks are linked only where passable cells touch, so a route through blocks is never one that the cells lack.
    """
    cells = blocks_of(clearance, block, 0).transpose(0, 2, 1, 3)
    passable, best = cells >= size.needed, _over_blocks(np.maximum, blocks_of(clearance, block, 0))
    # A block whose passable cells are in several parts keeps only the roomiest, so that it bridges no gap.
    partly = (best >= size.needed) & ~_over_blocks(np.logical_and, passable.transpose(0, 2, 1, 3))
    if partly.any():
        parts = ndimage.label(passable[partly], np.pad(np.ones((1, 3, 3)), ((1, 1), (0, 0), (0, 0))))[0]
        roomiest = parts.reshape(len(parts), -1)[np.arange(len(parts)), cells[partly].reshape(len(parts), -1).argmax(1)]
        passable[partly] = parts == roomiest[:, None, None]
    blocks = np.zeros((3, *best.shape), np.float32)
    blocks[0] = size.weight(best)
    blocks[1, :, :-1] = (passable[:, :-1, :, -1] & passable[:, 1:, :, 0]).any(-1)
    blocks[2, :-1] = (passable[:-1, :, -1] & passable[1:, :, 0]).any(-1)
    return blocks


def _over_blocks(combine: Any, blocks: NDArray[Any]) -> NDArray[Any]:
    """`combine` over each of `blocks` [rows, size, columns, size]. numpy's own reduction is slow along short axes."""
    return functools.reduce(combine, np.moveaxis(functools.reduce(combine, np.moveaxis(blocks, 1, 0)), -1, 0))


def coarse_graph(blocks: Grid, side: float) -> GridGraph:
    """A diagonal link exists where two straight ones lead round its corner."""
    shape, (east, north) = blocks.shape[1:], blocks[1:] > 0
    straight = {
        (0, 1): east,
        (1, 0): north,
        (0, -1): crop(east, (0, -1), shape, False),
        (-1, 0): crop(north, (-1, 0), shape, False),
    }

    def link(up: int, right: int) -> Mask:
        if (up, right) in straight:
            return straight[up, right]
        ways = (((up, 0), (0, right)), ((0, right), (up, 0)))
        return np.logical_or(*(straight[first] & crop(straight[then], first, shape, False) for first, then in ways))

    return GridGraph(blocks[0] > 0, side, blocks[0], np.stack([link(*each) for each in NEIGHBOURS]))


def goal_seeds(shape: Sequence[int], goal: Any, side: float, radius: float) -> Grid:
    """Seeds for a grid of cells of this `side`: their distance from `goal` (x, y in the grid), within `radius`."""
    seeds, (column, row), half = (
        np.full(shape, np.inf, np.float32),
        np.floor(goal / side).astype(int),
        math.ceil(radius / side),
    )
    rows, columns = (
        np.arange(max(middle - half, 0), min(middle + half + 1, size)) for middle, size in zip((row, column), shape)
    )
    away = np.hypot((columns + 0.5) * side - goal[0], (rows[:, None] + 0.5) * side - goal[1])
    seeds[np.ix_(rows, columns)] = np.where(away <= radius, away, np.inf)
    return seeds


class RoutedFloor:
    """A given map in blocks, prepared for any goal."""

    def __init__(self, floor: Floor, size: Size) -> None:
        self.floor, self.size, self.block = floor, size, size.block(floor.cell, floor.free.size)
        reach = size.reach if floor.free.size < MOST_CELLS / 4 else size.radius + ROOM + TIGHT
        self.blocks = coarsened(clearance_of(floor.free, floor.cell, reach, depth=0), self.block, size)
        if not self.blocks[0].any():
            raise RobolearnError("the robot fits nowhere in the map")
        self.graph = coarse_graph(self.blocks, self.block * floor.cell)
        self._recent: dict[tuple[float, ...], Grid] = {}

    def distances(self, goal: Sequence[float]) -> Grid:
        """The path distance from each block to a goal."""
        if (found := self._recent.get(key := tuple(goal[:2]))) is None:
            self.floor.checked(goal, "goal", self.size.needed)
            found = self.graph.distances(block_seeds(self.graph, self.floor.frame.local(key), self.size))
            self._recent = dict([*self._recent.items(), (key, found)][-RECENT_GOALS:])
        return found


def block_seeds(graph: GridGraph, goal: Any, size: Size) -> Grid:
    """The goal's own block or, if the robot fits nowhere in that, those around it."""
    own = goal_seeds(graph.passable.shape, goal, graph.cell, 0.71 * graph.cell)
    own[own > own.min()] = np.inf
    return (
        own
        if np.isfinite(own[graph.passable]).any()
        else goal_seeds(own.shape, goal, graph.cell, 0.71 * graph.cell + size.needed)
    )
