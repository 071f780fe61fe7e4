"""Ways to move and widen the basis functions: cross-entropy (Table 2), gradients (Table 1), L-BFGS, random search."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from robolearn.baseline.basis import Basis
from robolearn.baseline.problem import Problem
from robolearn.robot.chance import Chance
from robolearn.runtime.errors import RobolearnError

STALL = 5  # the paper's d
LEAST_VARIANCE = 1e-4  # that polishing may reach


class Step(NamedTuple):
    """The best basis so far. Each adaptation returns a list of these, from its start to its result."""

    basis: Basis
    score: float
    evaluations: int


@dataclass(frozen=True)
class Search:
    """How candidates are drawn and kept. The defaults are tuned; `PLAIN` is the paper's way."""

    candidates: int = 100  # N
    elite: float = 0.1  # ρ
    centre_spread: float = 0.2
    width_spread: float = 1.0  # of log W, or without `logarithmic` as a share of W
    logarithmic: bool = True
    smoothing: float = 0.7  # the weight of the new distribution; 1 is no smoothing
    spread_smoothing: float | None = None  # that weight for the spreads, if it is another
    tolerance: float = 1e-3  # ε of the stopping rule, as a share of the score
    iterations: int = 100

    def __post_init__(self) -> None:
        if not (0 < self.elite < 1 and 0 < self.smoothing <= 1 and self.elite * self.candidates >= 1):
            raise RobolearnError("cross-entropy needs 0 < elite < 1, 0 < smoothing ≤ 1, and elite × candidates ≥ 1")
        if self.spread_smoothing is not None and not 0 < self.spread_smoothing <= 1:
            raise RobolearnError("cross-entropy needs 0 < spread_smoothing ≤ 1")

    def distribution(self, start: Basis) -> tuple[Tensor, Tensor]:
        """The mean and the spread [2, K, D] of the first candidates."""
        widths = start.variances
        ones = torch.ones_like(start.variances)
        mean = torch.stack([start.centres, widths.log() if self.logarithmic else widths])
        return mean, torch.stack(
            [self.centre_spread * ones, self.width_spread * (ones if self.logarithmic else widths)]
        )

    def decoded(self, parameters: Tensor) -> Basis:
        centres, widths = parameters.unbind(-3)
        return Basis(centres, widths.exp() if self.logarithmic else widths.abs())


PLAIN = Search(centre_spread=0.1, width_spread=0.5, logarithmic=False, smoothing=1.0)


def _first(problem: Problem, start: Basis) -> list[Step]:
    return [Step(start, float(problem.score(start.at(None))), 0)]


def _sample(
    problem: Problem, search: Search, mean: Tensor, spread: Tensor, chance: Chance, steps: list[Step]
) -> tuple[Tensor, Tensor]:
    """Draw and score one generation, best first, and note the best so far in `steps`."""
    drawn = mean + spread * chance.normal(search.candidates, *mean.shape)
    scores, order = problem.score(search.decoded(drawn)).sort(stable=True)
    best = min(
        steps[-1], Step(search.decoded(drawn[order[0]].clone()), float(scores[0]), 0), key=lambda step: step.score
    )
    steps.append(best._replace(evaluations=steps[-1].evaluations + search.candidates))
    return drawn[order], scores


def cross_entropy(problem: Problem, start: Basis, search: Search, seed: int) -> list[Step]:
    """Table 2. It stops by equation 22, when the elite's threshold has not fallen for five iterations.

    A few elite candidates understate the spread of many parameters. Unless the spreads follow them slowly, the
    distribution shrinks to a point before its mean has reached a minimum.
    """
    mean, spread = search.distribution(start)
    steps = _first(problem, start)
    thresholds = []
    chance = Chance(seed, "cross-entropy")
    kept = search.candidates - math.ceil((1 - search.elite) * search.candidates - 1e-9) + 1  # equation 19
    for _ in range(search.iterations):
        drawn, scores = _sample(problem, search, mean, spread, chance, steps)
        elite = drawn[:kept][scores[:kept].isfinite()]
        if len(elite) > 1:
            mean = mean.lerp(elite.mean(0), search.smoothing)  # equation 21
            spread = spread.lerp(elite.std(0, correction=0), search.spread_smoothing or search.smoothing)
        thresholds.append(float(scores[kept - 1]))
        recent = itertools.pairwise(thresholds[-STALL - 1 :])
        if len(thresholds) > STALL and all(new >= old * (1 - search.tolerance) for old, new in recent):
            break
    return steps


def random_search(problem: Problem, start: Basis, search: Search, evaluations: int, seed: int) -> list[Step]:
    """The best of `evaluations` candidates, all drawn as in the first iteration of cross-entropy."""
    steps = _first(problem, start)
    chance = Chance(seed, "random search")
    while steps[-1].evaluations < evaluations:
        _sample(problem, search, *search.distribution(start), chance, steps)
    return steps


def score_gradient(
    problem: Problem, parameters: Tensor, decoded: Callable[[Tensor], Basis], through_weights: bool = True
) -> tuple[float, Tensor]:
    """The score and its gradient: with the weights following the basis (equation 16), or held fixed (equation 14)."""
    with torch.enable_grad():
        free = parameters.detach().requires_grad_()
        basis = decoded(free[None])
        weights = problem.weights(basis)
        score = problem.score(basis, weights if through_weights else weights.detach())[0]
        return score.item(), torch.autograd.grad(score, free)[0].nan_to_num(0, 0, 0)


def gradient_descent(
    problem: Problem,
    start: Basis,
    through_weights: bool,
    step_size: float = 5e-4,
    iterations: int = 2000,
    tolerance: float = 1e-7,
) -> list[Step]:
    """Table 1. A step that does not lower the score is halved, until no parameter moves by more than `tolerance`."""
    parameters = PLAIN.distribution(start)[0]
    score, gradient = score_gradient(problem, parameters, PLAIN.decoded, through_weights)
    steps = [Step(start, score, 0)]
    for iteration in range(1, iterations + 1):
        if step_size * gradient.abs().max() < tolerance:
            break
        moved = parameters - step_size * gradient
        new_score, new_gradient = score_gradient(problem, moved, PLAIN.decoded, through_weights)
        if new_score < score:
            parameters = moved
            score = new_score
            gradient = new_gradient
            steps.append(Step(PLAIN.decoded(parameters), score, iteration))
        else:
            step_size /= 2
    return steps


def polish(problem: Problem, start: Basis, iterations: int = 500) -> list[Step]:
    """L-BFGS on centres and log widths, with the gradient taken through LSTD."""
    from scipy.optimize import minimize

    search = Search()
    steps = _first(problem, start)
    mean = search.distribution(start)[0]

    def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        parameters = torch.tensor(flat).reshape(mean.shape)
        score, gradient = score_gradient(problem, parameters, search.decoded)
        best = min(steps[-1], Step(search.decoded(parameters), score, 0), key=lambda step: step.score)
        steps.append(best._replace(evaluations=len(steps)))
        return min(score, 1e3 * steps[0].score), gradient.flatten().numpy()

    bounds = [(None, None)] * start.centres.numel() + [(math.log(LEAST_VARIANCE), None)] * start.centres.numel()
    options = {"maxfun": iterations, "maxcor": 30}
    minimize(objective, mean.flatten().numpy(), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return steps
