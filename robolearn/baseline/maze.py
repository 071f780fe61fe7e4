"""The paper's maze at any size, with the shortest-path policy that is evaluated in it and its exact value."""

from functools import cached_property

import numpy as np
import scipy.sparse
import torch
from numpy.typing import NDArray
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu
from torch import Tensor

from robolearn.baseline.basis import Basis
from robolearn.baseline.experience import Experience

MOVES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])  # x, y; y points down
SLIP = 0.1
GOAL_REWARD = 8.0
TRACE_DECAY = 0.9


class Maze:
    """An n × n grid with cell centres in the unit square. Cell y·n + x is in row y and column x."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.discount = 0.99 ** (25 / size)
        self.step_reward = -12.5 / size
        self.axis = (np.arange(size) + 0.5) / size
        row, column = np.divmod(np.arange(size * size), size)
        self.centres = np.stack([self.axis[column], self.axis[row]], 1)
        x, y = self.centres.T
        opening = (x >= 0.44) & (x < 0.56) & (y < 0.5)
        self.wall = self._square(0.32, 0.68) & ~self._square(0.36, 0.64) & ~opening
        self.goal = self._square(0.48, 0.52) | self._square(0.96, 1)
        self.goal[[size // 2 * (size + 1), -1]] = True  # in a coarse grid, the squares may hold no cell centre
        self.free = ~self.wall & ~self.goal

        to_column, to_row = (
            np.clip(here[:, None] + MOVES[:, axis], 0, size - 1) for axis, here in enumerate((column, row))
        )
        target = to_row * size + to_column
        self.neighbours = np.where(self.wall[target], np.arange(size * size)[:, None], target)
        links = self._matrix(np.ones(self.neighbours.shape) * self.free[:, None])
        distance = dijkstra(links.T, indices=np.flatnonzero(self.goal), unweighted=True, min_only=True)[self.neighbours]
        shortest = distance == distance.min(1, keepdims=True)
        self.policy = shortest / shortest.sum(1, keepdims=True)
        self.chances = (1 - SLIP) * self.policy + SLIP / 3 * (1 - self.policy)
        """The probability [n², 4] of each move."""

    def _square(self, low: float, high: float) -> NDArray[np.bool_]:
        return np.asarray(((self.centres >= low - 1e-9) & (self.centres < high - 1e-9)).all(1))

    def _matrix(self, entries: NDArray[np.float64]) -> scipy.sparse.csr_array:
        """A matrix from cell to cell, from an entry for each move [n², 4]."""
        cell, move = entries.nonzero()
        return scipy.sparse.csr_array((entries[cell, move], (cell, self.neighbours[cell, move])), (len(entries),) * 2)

    def _rewards(self, entered: NDArray[np.intp]) -> NDArray[np.float64]:
        return np.where(self.goal[entered], GOAL_REWARD, self.step_reward)

    @cached_property
    def value(self) -> NDArray[np.float64]:
        """The policy's exact value [n²], from Bellman's equation (2); zero in walls and goals."""
        chances = self.chances * self.free[:, None]
        system = scipy.sparse.eye_array(self.size**2) - self.discount * self._matrix(chances)
        factors = splu(system.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)  # the diagonal dominates
        return np.asarray(factors.solve((chances * self._rewards(self.neighbours)).sum(1)))

    def lattice(self, spacing: int) -> NDArray[np.bool_]:
        """Marks the free cells of every `spacing`-th row and column."""
        chosen = np.arange(self.size) % spacing == spacing // 2
        return self.free & np.outer(chosen, chosen).ravel()

    def experience(self, steps: int, seed: int, starts: NDArray[np.bool_]) -> Experience:
        """A trace whose episodes each begin in a random one of the cells marked in `starts`."""
        generator = np.random.default_rng(seed)
        draws = generator.random(steps).tolist()
        beginnings = iter(generator.choice(np.flatnonzero(starts), steps + 1))
        bounds = self.chances.cumsum(1).ravel().data
        neighbours = self.neighbours.ravel().data
        goal = self.goal.tolist()
        cell = int(next(beginnings))
        pairs: list[int] = []
        for draw in draws:
            first = 4 * cell
            entered = neighbours[
                first + (draw > bounds[first]) + (draw > bounds[first + 1]) + (draw > bounds[first + 2])
            ]
            pairs += (cell, entered)
            cell = int(next(beginnings)) if goal[entered] else entered
        cells, index = np.unique(np.array(pairs), return_inverse=True)
        visited, successor = index.reshape(-1, 2).T
        return Experience(
            states=torch.tensor(self.centres[cells]),
            visited=torch.tensor(visited),
            successor=torch.tensor(successor),
            rewards=torch.tensor(self._rewards(cells[successor])),
            terminal=torch.tensor(self.goal[cells[successor]]),
            discount=self.discount,
        )

    def cells(self, states: Tensor) -> NDArray[np.intp]:
        column, row = (states.numpy() * self.size).astype(np.intp).T
        return np.asarray(row * self.size + column)

    def approximation(self, basis: Basis, weights: Tensor) -> NDArray[np.float64]:
        """The approximate value in every cell [n²]."""
        axis = torch.from_numpy(self.axis)
        return basis.on_grid(weights, axis, axis).flatten().numpy()

    def mean_squared_error(self, approximation: NDArray[np.float64]) -> float:
        return float(np.square(approximation - self.value)[self.free].mean())
