"""A task's area as a grid, with its clearance and the routes across it."""

import itertools
import math

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from robolearn.learning.search.target import Search
from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State
from robolearn.runtime.arrays import Grid, Indices
from robolearn.runtime.routing.graph import GridGraph, tightness

FINEST = 0.03  # metres
ROOM = 0.01  # clearance that a route keeps
CORE = 0.15  # metres inside an aim to which its route leads
SAMPLES = 8  # of heading, context and time, the best of which counts as a cell's clearance
MOST_PLACES = 400  # to which routes are computed, for aims that move


class AreaGrid:
    """About `cells` cells, or more where a route could otherwise step across a wall. Cells are flat indices."""

    def __init__(self, search: Search, cells: int, chance: Chance) -> None:
        task = search.task
        left, right, bottom, top = task.area
        self._corner = torch.tensor([left, bottom], dtype=torch.float32)
        size = torch.tensor([right - left, top - bottom], dtype=torch.float32)
        wanted = max(FINEST, math.sqrt(float(size.prod()) / cells))
        self._cell = max(min(wanted, task.robot.width / 2), wanted / 4)
        columns, rows = (size / self._cell).ceil().long().tolist()
        self.frame = torch.stack([self._corner, self._cell * torch.tensor([columns, rows])])
        """The lower left corner and the size."""

        indices = torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).T
        y, x = (indices + 0.5) * self._cell + self._corner.flip(0)[:, None]
        clearances = [
            task.clearance(search.anywhere(len(x), chance).with_robot(Robot.at(x, y, turn * math.pi / SAMPLES)))
            for turn in range(SAMPLES)
        ]
        self.clearance = torch.stack(clearances).amax(0).reshape(rows, columns)
        self.passable = self.clearance.numpy() >= ROOM
        self._graph = GridGraph(self.passable, self._cell, tightness(self.clearance.numpy() - ROOM))

    def cells_of(self, state: State) -> Indices:
        """The passable cells nearest to our robots."""
        rows, columns = self.passable.shape
        column, row = ((state.robot.position - self._corner[:, None]) / self._cell).long()
        return self._graph.nearest.cell[row.clamp(0, rows - 1), column.clamp(0, columns - 1)]

    def route_to(self, cells: Indices, onward: Tensor | None = None) -> Tensor:
        """The length of the route to any of some `cells`, from which it may go `onward` by another such field."""
        seeds = np.full(self.passable.shape, np.inf, np.float32)
        rest = np.zeros(1) if onward is None else onward.numpy().flat[cells]
        seeds.flat[cells] = rest - rest.min()
        return torch.from_numpy(self._graph.everywhere(self._graph.distances(seeds), cut_off=1.0))

    def core_of(self, cells: Indices) -> Indices:
        """Those of an aim's cells that lie well inside it. A route to its very edge would end just short of it."""
        marked = np.zeros_like(self.passable)
        marked.flat[cells] = True
        depth = self._cell * ndimage.distance_transform_edt(marked | ndimage.binary_closing(marked, iterations=2))
        deepest = ndimage.maximum_filter(depth, 2 * math.ceil(CORE / self._cell) + 1)
        return np.flatnonzero(marked & (depth >= np.minimum(deepest, CORE)))

    def places_among(self, cells: Indices) -> tuple[Indices, Grid]:
        """Some of `cells`, evenly spread, and for every cell the number of the nearest on its side of any wall."""
        points = np.stack(np.unravel_index(cells, self.passable.shape))
        for spacing in itertools.count(1):
            _, first_of_each = np.unique(points // spacing, axis=1, return_index=True)
            if len(first_of_each) <= MOST_PLACES:
                break
        places = cells[first_of_each]
        numbers = np.full(self.passable.shape, -1, np.float32)
        numbers.flat[places] = np.arange(len(places))
        for _ in range(2 * spacing):
            numbers = np.where(self.passable & (numbers < 0), ndimage.maximum_filter(numbers, 3), numbers)
        _, nearest = ndimage.distance_transform_edt(numbers < 0, return_indices=True)
        return places, numbers[tuple(nearest)]
