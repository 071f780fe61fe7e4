"""The experiments of sections 5.2 to 5.4, one seed at a time. The figures are exact, even if a search is not."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from robolearn.baseline.adaptation import PLAIN, Search, Step, cross_entropy, gradient_descent, polish, random_search
from robolearn.baseline.basis import Basis, mixture_basis, uniform_basis
from robolearn.baseline.maze import TRACE_DECAY, Maze
from robolearn.baseline.problem import MOST_TABULAR, PlanarProblem, Problem
from robolearn.baseline.scores import bellman_score, monte_carlo_score
from robolearn.config.baseline import ExperimentSettings

CURVE_NUMBERS = 3_000_000  # transitions that one curve may go through; a longer trace gets fewer points
MOST_POINTS = 40
ITERATION, EVALUATIONS, SCORE, ERROR = range(4)  # the columns of a curve


class Adapted(NamedTuple):
    """What one method made of one trace."""

    steps: list[Step]
    approximation: NDArray[np.float64]  # [n²]
    curve: NDArray[np.float64]  # [points, 4] iteration, evaluations, score and mean squared error, up to the result
    seconds: float

    @property
    def score(self) -> float:
        return float(self.curve[-1, SCORE])

    @property
    def mse(self) -> float:
        return float(self.curve[-1, ERROR])


class Trial:
    """One trace of the maze, on which the methods are compared."""

    def __init__(self, maze: Maze, settings: ExperimentSettings, seed: int) -> None:
        self.maze = maze
        self.settings = settings
        self.seed = seed
        lattice = maze.lattice(settings.spacing)
        experience = maze.experience(settings.steps, seed, lattice)
        representative = torch.from_numpy(lattice[maze.cells(experience.states)])
        score = (bellman_score if settings.score == "bellman" else monte_carlo_score)(experience, representative)
        self.exact = Problem(experience, score, TRACE_DECAY)
        self.quick = self.exact if maze.size**2 <= MOST_TABULAR else PlanarProblem(experience, score, TRACE_DECAY)

    def measured(self, adapt: Callable[[], list[Step]], earlier: float = 0.0) -> Adapted:
        started = time.perf_counter()
        steps = adapt()
        seconds = earlier + time.perf_counter() - started
        points = min(len(steps), MOST_POINTS, max(2, CURVE_NUMBERS // self.settings.steps))
        curve = []
        for index in np.unique(np.geomspace(1, len(steps), points).round().astype(int) - 1):
            basis = steps[index].basis
            weights = self.exact.weights(basis.at(None))
            approximation = self.maze.approximation(basis, weights[0])
            score = float(self.exact.score(basis.at(None), weights))
            curve.append((index, steps[index].evaluations, score, self.maze.mean_squared_error(approximation)))
        return Adapted(steps, approximation, np.nan_to_num(curve, nan=np.inf, posinf=np.inf), seconds)

    def _polished(self, searched: list[Step]) -> list[Step]:
        """L-BFGS from the result of cross-entropy and from earlier iterations, which lie in other basins."""
        starts = [searched[(len(searched) - 1) // 3**earlier].basis for earlier in range(self.settings.polish_starts)]
        tries = [polish(self.quick, start, self.settings.polish) for start in starts]
        if self.settings.score == "bellman":
            return self._best_on_returns(tries, searched[-1].score)
        steps = min(tries, key=lambda each: each[-1].score)
        return steps + polish(self.quick, steps[-1].basis, 2 * self.settings.polish)

    def _best_on_returns(self, tries: list[list[Step]], to_beat: float) -> list[Step]:
        """Of the steps that score `to_beat` or less, the one that best fits the trace's own returns, and the way to it.

        Polished to the end, the Bellman score (11) fits the noise in the estimated transitions, and the error grows.
        """
        returns = monte_carlo_score(self.exact.experience)
        ways = [steps[: last + 1] for steps in tries for last, step in enumerate(steps) if step.score <= to_beat]
        ways = ways or [tries[0]]
        bases = Basis(*(torch.stack(parts) for parts in zip(*(way[-1].basis for way in ways))))
        return ways[int(returns((self.quick.weights(bases)[:, None] @ bases(returns.states))[:, 0]).argmin())]

    def run(self, functions: int) -> dict[str, Adapted]:
        """Every method of the experiment, with this many basis functions."""
        settings = self.settings
        problem = self.quick
        seed = self.seed
        start = uniform_basis(functions)
        candidates = settings.candidates or settings.candidates_per_function * functions
        tuned = Search(
            candidates=candidates,
            elite=settings.elite,
            centre_spread=settings.centre_spread,
            spread_smoothing=settings.spread_smoothing,
            iterations=settings.iterations,
        )
        plain_iterations = settings.plain_iterations or settings.iterations
        plain = replace(PLAIN, candidates=candidates, elite=settings.elite, iterations=plain_iterations)
        found: dict[str, Adapted] = {}

        def placed(basis: Basis) -> list[Step]:
            return [Step(basis, np.nan, 0)]

        def budget() -> int:
            return int(found["cross_entropy"].curve[-1, EVALUATIONS])

        visited = self.exact.experience.states[self.exact.experience.visited]
        methods: dict[str, Callable[[], list[Step]]] = {
            "uniform": lambda: placed(start),
            "em": lambda: placed(mixture_basis(visited, functions, seed)),
            "cross_entropy_plain": lambda: cross_entropy(problem, start, plain, seed),
            "cross_entropy": lambda: cross_entropy(problem, start, tuned, seed),
            "random_search": lambda: random_search(problem, start, tuned, budget(), seed),
            "gradient": lambda: gradient_descent(problem, start, through_weights=False),
            "gradient_through": lambda: gradient_descent(problem, start, through_weights=True),
            "polished": lambda: self._polished(found["cross_entropy"].steps),
        }
        for name, method in methods.items():
            if name in ("uniform", "cross_entropy", *settings.methods):
                found[name] = self.measured(method, found["cross_entropy"].seconds if name == "polished" else 0)
        return found
