"""Shortest paths on a grid of cells."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

NEIGHBOURS = [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]
TIGHT, TIGHT_COST = 0.2, 2.0  # a path with less room than this to spare counts up to this much extra a metre
OFF_PATH_COST = 2.5  # for each metre from a place where the robot does not fit to the nearest where it does

Grid = NDArray[np.float32]
Mask = NDArray[np.bool_]


def tightness(spare: Grid) -> Grid:
    """What a metre costs in cells with this much room to spare."""
    return 1 + TIGHT_COST * np.square(np.clip(1 - spare / TIGHT, 0, 1))


class GridGraph:
    """The `passable` cells, each linked to its eight neighbours. A metre in a cell costs its `weight`.

    `links` [8, rows, columns] may rule out single links, in the order of `NEIGHBOURS`.
    """

    def __init__(self, passable: Mask, cell: float, weight: Grid | None = None, links: Mask | None = None) -> None:
        self.passable, self.cell, width = passable, cell, passable.shape[1] + 2
        cells = np.flatnonzero(np.pad(passable, 1))
        node = np.full((len(passable) + 2) * width, -1, np.int32)
        node[cells] = np.arange(len(cells))
        targets = node[cells[:, None] + [row * width + column for row, column in NEIGHBOURS]]
        linked = targets >= 0 if links is None else (targets >= 0) & links[:, passable].T
        # A missing link leads back to its own node, which keeps every row of the matrix the same length.
        self._targets = np.where(linked, targets, node[cells, None]).ravel()
        weights = np.ones(len(cells)) if weight is None else weight[passable]
        self._costs = np.outer(weights, cell * np.hypot(*np.transpose(NEIGHBOURS))).ravel()

    def distances(self, seeds: Grid, limit: float = np.inf) -> Grid:
        """The least cost from each cell to a finite one of `seeds`, plus that seed. Infinite where there is no way."""
        count, values = len(self._targets) // 8, seeds[self.passable]
        first = np.flatnonzero(np.isfinite(values)).astype(np.int32)
        starts = np.append(np.arange(0, 8 * count + 1, 8), 8 * count + len(first)).astype(np.int32)
        layout = np.append(self._costs, values[first]), np.append(self._targets, first), starts
        result = np.full(self.passable.shape, np.inf, np.float32)
        result[self.passable] = dijkstra(csr_array(layout, (count + 1, count + 1)), indices=count, limit=limit)[:-1]
        return result

    @cached_property
    def nearest(self) -> tuple[NDArray[np.intp], Grid]:
        """For every cell, the flat index of the nearest passable one, and the distance to it."""
        away, (rows, columns) = ndimage.distance_transform_edt(~self.passable, return_indices=True)
        return rows.astype(np.intp) * self.passable.shape[1] + columns, (self.cell * away).astype(np.float32)

    def everywhere(self, distances: Grid, cut_off: float = 100.0) -> Grid:
        """`distances` continued into impassable cells, and `cut_off` more than any other where there is no way."""
        reached, (nearest, away) = np.isfinite(distances), self.nearest
        finite = np.where(reached, distances, distances.max(where=reached, initial=0) + np.float32(cut_off))
        return finite.ravel()[nearest] + np.float32(OFF_PATH_COST) * away


def distance_within(free: Mask, most: int) -> Grid:
    """Each cell's distance to the nearest that is not `free`, in cells and at most `most`, which is at most 127.

    It is an exact distance transform that gives up beyond `most`, and so takes a fraction of the time and memory.
    """
    squares = np.multiply(free, most * most, dtype=np.int16)
    for axis in range(2):
        source = squares.copy()
        for shift in range(1, min(most, free.shape[axis])):
            near, far = ((slice(None),) * axis + (part,) for part in (slice(None, -shift), slice(shift, None)))
            shifted = source + np.int16(shift * shift)
            np.minimum(squares[near], shifted[far], out=squares[near])
            np.minimum(squares[far], shifted[near], out=squares[far])
    return np.sqrt(squares, dtype=np.float32)


def clearance_of(free: Mask, cell: float, reach: float, depth: int = 4) -> Grid:
    """The signed distance to the edge of free space in metres, up to `reach` in it and `depth` cells beyond it."""
    inside = distance_within(free, min(math.ceil(reach / cell) + 1, 127))
    inside -= distance_within(~free, depth) if depth else 0
    inside -= np.where(free, np.float32(0.5), np.float32(-0.5 if depth else 0.5))
    return np.multiply(inside, np.float32(cell), out=inside)


def crop(grid: NDArray[Any], low: Any, shape: Sequence[int], fill: Any) -> NDArray[Any]:
    """The part of a grid [..., rows, columns] from row and column `low` on, with `fill` wherever that lies outside."""
    part = np.full((*grid.shape[:-2], *shape), fill, grid.dtype)
    spans = [
        (max(first, 0), min(first + size, whole), first) for first, size, whole in zip(low, shape, grid.shape[-2:])
    ]
    (top, bottom, row), (left, right, column) = spans
    if top < bottom and left < right:
        part[..., top - row : bottom - row, left - column : right - column] = grid[..., top:bottom, left:right]
    return part
