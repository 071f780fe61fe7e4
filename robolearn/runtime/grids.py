"""Shortest paths on a grid of cells."""

from functools import cached_property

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
