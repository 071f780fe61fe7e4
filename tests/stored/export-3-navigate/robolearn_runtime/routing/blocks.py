"""Square blocks of cells, through which routes across a whole map are quick to find.

Blocks are linked only where passable cells touch, so a route through blocks is never one that the cells lack.
"""

import functools

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..arrays import Array, Cell, Grid, Mask
from ..mapping.grids import blocks_of, crop
from ..rows import Row, Table
from .graph import NEIGHBOURS, GridGraph, goal_seeds
from .size import Size

HALF_DIAGONAL = 0.71  # of a square's side
EACH_BLOCK_ALONE = np.pad(np.ones((1, 3, 3)), ((1, 1), (0, 0), (0, 0)))  # neighbours, in a stack of blocks


class Blocks(Table[Grid]):
    """Three grids [rows, columns] of blocks."""

    weight = Row()  # of a metre in the block; 0 where it is impassable
    east = Row()  # 1 where it is linked to the next column
    north = Row()  # and to the next row


def coarsened(clearance: Grid, block: int, size: Size) -> Grid:
    """The `Blocks` of `block` by `block` cells."""
    tiled = blocks_of(clearance, block, 0)
    best = _over_blocks(np.maximum, tiled)
    passable = _roomiest_parts(tiled, best, size.needed)
    blocks = Blocks(np.zeros((Blocks.size, *best.shape), np.float32))
    blocks.weight = size.weight(best)
    blocks.east[:, :-1] = (passable[:, :-1, :, -1] & passable[:, 1:, :, 0]).any(-1)
    blocks.north[:-1] = (passable[:-1, :, -1] & passable[1:, :, 0]).any(-1)
    return blocks.rows


def _roomiest_parts(tiled: Grid, best: Grid, needed: float) -> Mask:
    """Each block's passable cells [rows, columns, size, size]. Of several parts only the roomiest is kept, so that a
    block bridges no gap."""
    fits = tiled >= needed
    partly = (best >= needed) & ~_over_blocks(np.logical_and, fits)
    passable = fits.transpose(0, 2, 1, 3)
    if count := int(partly.sum()):
        parts, _ = ndimage.label(passable[partly], EACH_BLOCK_ALONE)
        roomiest_cell = tiled.transpose(0, 2, 1, 3)[partly].reshape(count, -1).argmax(1)
        roomiest_part = parts.reshape(count, -1)[np.arange(count), roomiest_cell]
        passable[partly] = parts == roomiest_part[:, None, None]
    return passable


def _over_blocks(combine: np.ufunc, tiled: NDArray[Cell]) -> NDArray[Cell]:
    """`combine` over each block of [rows, size, columns, size]. numpy's own reduction is slow along short axes."""
    over_rows = functools.reduce(combine, np.moveaxis(tiled, 1, 0))
    return functools.reduce(combine, np.moveaxis(over_rows, -1, 0))


def block_graph(table: Grid, side: float) -> GridGraph:
    """The graph of `Blocks`. A diagonal link exists where two straight ones lead round its corner."""
    blocks = Blocks(table)
    shape = blocks.weight.shape
    east = blocks.east > 0
    north = blocks.north > 0
    straight = {
        (0, 1): east,
        (1, 0): north,
        (0, -1): crop(east, (0, -1), shape, False),
        (-1, 0): crop(north, (-1, 0), shape, False),
    }

    def by_way_of(first: tuple[int, int], then: tuple[int, int]) -> Mask:
        return straight[first] & crop(straight[then], first, shape, False)

    def link(up: int, right: int) -> Mask:
        if (up, right) in straight:
            return straight[up, right]
        return by_way_of((up, 0), (0, right)) | by_way_of((0, right), (up, 0))

    return GridGraph(blocks.weight > 0, side, blocks.weight, np.stack([link(*way) for way in NEIGHBOURS]))


def block_seeds(graph: GridGraph, goal: Array, size: Size) -> Grid:
    """The goal's own block or, if the robot fits nowhere in that, those around it."""
    shape = graph.passable.shape
    own = goal_seeds(shape, goal, graph.cell, HALF_DIAGONAL * graph.cell)
    own[own > own.min()] = np.inf
    if graph.has_seed(own):
        return own
    return goal_seeds(shape, goal, graph.cell, HALF_DIAGONAL * graph.cell + size.needed)
