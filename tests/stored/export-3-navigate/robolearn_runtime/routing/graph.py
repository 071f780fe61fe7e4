"""Shortest paths on a grid of cells."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from ..arrays import Array, Grid, Indices, Mask
from ..mapping.grids import Place, cells_at

NEIGHBOURS = [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]
TIGHT = 0.2  # metres to spare, under which a path counts as longer
TIGHT_COST = 2.0  # extra for each metre with nothing to spare
OFF_PATH_COST = 2.5  # for each metre from a place where the robot does not fit to the nearest where it does
OWN_CELL = 0.75  # of a cell's side: a radius within which every point has a cell's centre


def tightness(spare: Grid) -> Grid:
    """What a metre costs in cells with this much room to spare."""
    return 1 + TIGHT_COST * np.square(np.clip(1 - spare / TIGHT, 0, 1))


class Nearest(NamedTuple):
    """For every cell of a grid, the nearest passable one."""

    cell: Indices  # its flat index
    away: Grid  # metres


class GridGraph:
    """The `passable` cells, each linked to its eight neighbours. A metre in a cell costs its `weight`.

    `links` [8, rows, columns] may rule out single links, in the order of `NEIGHBOURS`.
    """

    def __init__(self, passable: Mask, cell: float, weight: Grid | None = None, links: Mask | None = None) -> None:
        self.passable = passable
        self.cell = cell
        padded = np.pad(passable, 1)
        _, width = padded.shape
        cells = np.flatnonzero(padded)
        node = np.full(padded.size, -1, np.int32)
        node[cells] = np.arange(len(cells))
        targets = node.take(np.add.outer([row * width + column for row, column in NEIGHBOURS], cells))
        linked = targets >= 0 if links is None else (targets >= 0) & links[:, passable]
        # A missing link leads back to its own node, which keeps every row of the matrix the same length.
        self._targets = np.where(linked, targets, node[cells]).T.ravel()
        weights = np.ones(len(cells)) if weight is None else weight[passable]
        self._costs = np.outer(cell * np.hypot(*np.transpose(NEIGHBOURS)), weights).T.ravel()

    def distances(self, seeds: Grid, limit: float = np.inf) -> Grid:
        """The least cost from each cell to a finite one of `seeds`, plus that seed. Infinite where there is no way."""
        values = seeds[self.passable]
        seeded = np.flatnonzero(np.isfinite(values)).astype(np.int32)
        source = len(values)  # one more node, linked to each seed at the seed's cost
        links = len(self._targets)
        row_starts = np.append(np.arange(0, links + 1, len(NEIGHBOURS)), links + len(seeded)).astype(np.int32)
        costs = np.append(self._costs, values[seeded])
        targets = np.append(self._targets, seeded)
        matrix = csr_array((costs, targets, row_starts), (source + 1, source + 1))
        result = np.full(self.passable.shape, np.inf, np.float32)
        result[self.passable] = dijkstra(matrix, indices=source, limit=limit)[:source]
        return result

    def has_seed(self, seeds: Grid) -> bool:
        """Whether any of `seeds` lies in a passable cell."""
        return bool(np.isfinite(seeds[self.passable]).any())

    @cached_property
    def nearest(self) -> Nearest:
        away, (rows, columns) = ndimage.distance_transform_edt(~self.passable, return_indices=True)
        _, width = self.passable.shape
        return Nearest(rows.astype(np.intp) * width + columns, (self.cell * away).astype(np.float32))

    def everywhere(self, distances: Grid, cut_off: float = 100.0) -> Grid:
        """`distances` continued into impassable cells, and `cut_off` more than any other where there is no way."""
        reached = np.isfinite(distances)
        finite = np.where(reached, distances, distances.max(where=reached, initial=0) + np.float32(cut_off))
        return finite.ravel()[self.nearest.cell] + np.float32(OFF_PATH_COST) * self.nearest.away


def goal_seeds(shape: Place, goal: Array, side: float, radius: float) -> Grid:
    """Seeds for a grid of cells of this `side`: their distance from `goal` (x, y in the grid), within `radius`."""
    half = math.ceil(radius / side)
    rows, columns = (
        np.arange(max(middle - half, 0), min(middle + half + 1, size))
        for middle, size in zip(cells_at(goal, side), shape)
    )
    x, y = goal
    away = np.hypot((columns + 0.5) * side - x, (rows[:, None] + 0.5) * side - y)
    seeds = np.full(shape, np.inf, np.float32)
    seeds[np.ix_(rows, columns)] = np.where(away <= radius, away, np.inf)
    return seeds


def with_edge(seeds: Grid, beyond: Grid) -> Grid:
    """`seeds` with the values of `beyond` along their edge."""
    edged = np.minimum(seeds, beyond)
    edged[1:-1, 1:-1] = seeds[1:-1, 1:-1]
    return edged


def downhill(field: Grid, start: Place) -> Indices:
    """The cells [N, 2] from `start` on, each the lowest neighbour of the last, as far as the field falls."""
    padded = np.pad(field, 1, constant_values=np.inf)
    row, column = np.clip(start, 0, np.array(field.shape) - 1)
    way = [(row, column)]
    while (around := padded[row : row + 3, column : column + 3]).min() < field[row, column]:
        up, right = divmod(int(around.argmin()), 3)
        row += up - 1
        column += right - 1
        way.append((row, column))
    return np.array(way)
