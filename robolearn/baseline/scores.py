"""The scores (11), (12) and (13). Each is a weighted square of residuals that are linear in the approximate value."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.baseline.experience import Experience
from robolearn.baseline.temporal import fading_sums
from robolearn.runtime.errors import RobolearnError


class Score(NamedTuple):
    """Σ weights · (operator · V(states) - targets)²."""

    states: Tensor  # [S, D]
    operator: Tensor | None  # sparse [R, S]; None stands for the identity
    targets: Tensor  # [R]
    weights: Tensor  # [R] the paper's β

    def __call__(self, values: Tensor) -> Tensor:
        """The scores [N] of N value functions, given at the states [N, S]. One with a NaN scores infinity."""
        mapped = values if self.operator is None else torch.sparse.mm(self.operator, values.T).T
        return ((mapped - self.targets).square() @ self.weights).nan_to_num(torch.inf, torch.inf)


def _bellman_operator(experience: Experience, row: Tensor, share: Tensor, rows: int) -> Tensor:
    """Adds `share` [T] of V(s) - γV(s') for each transition to its `row` [T]."""
    index = torch.stack([row.repeat(2), torch.cat([experience.visited, experience.successor])])
    entries = torch.cat([share, -share * experience.future])
    size = (rows, len(experience.states))
    return torch.sparse_coo_tensor(index, entries, size, check_invariants=True).coalesce()


def _representative(
    experience: Experience, counted: Tensor, representative: Tensor | None, weights: Tensor | None
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For the representative states that a `counted` transition [T] leaves: which they are, their weights,
    and each transition's row among them and share in that row's mean.
    """
    if representative is not None:
        counted = counted & representative[experience.visited]
    if not counted.any():
        raise RobolearnError("the trace tells nothing about any representative state")
    chosen, visits = experience.visited[counted].unique(return_counts=True)
    row = torch.searchsorted(chosen, experience.visited).clamp_max(len(chosen) - 1)
    beta = torch.full((len(chosen),), 1 / len(chosen), dtype=torch.float64) if weights is None else weights[chosen]
    if not (beta >= 0).all():
        raise RobolearnError("the weights β must not be negative or NaN")
    return chosen, beta.double(), row, counted.double() / visits[row]


def bellman_score(experience: Experience, representative: Tensor | None = None, weights: Tensor | None = None) -> Score:
    """Equation 11, with transition probabilities and rewards estimated from the trace.

    `representative` [S] marks rows of `experience.states`, by default all. `weights` [S] are equal by default.
    """
    chosen, beta, row, share = _representative(
        experience, torch.ones_like(experience.terminal), representative, weights
    )
    rewards = torch.zeros_like(beta).index_add_(0, row, share * experience.rewards)
    return Score(experience.states, _bellman_operator(experience, row, share, len(chosen)), rewards, beta)


def temporal_difference_score(experience: Experience) -> Score:
    """Equation 12: the mean squared temporal difference."""
    count = len(experience)
    ones = torch.ones_like(experience.rewards)
    operator = _bellman_operator(experience, torch.arange(count), ones, count)
    return Score(experience.states, operator, experience.rewards, ones / count)


def monte_carlo_score(
    experience: Experience, representative: Tensor | None = None, weights: Tensor | None = None
) -> Score:
    """Equation 13, against each state's mean return over all its visits in episodes that ended."""
    backwards = (len(experience) - 1 - experience.last).flip(0)
    returns = fading_sums(experience.rewards.flip(0), experience.discount, backwards).flip(0)
    chosen, beta, row, share = _representative(
        experience, experience.terminal[experience.last], representative, weights
    )
    return Score(experience.states[chosen], None, torch.zeros_like(beta).index_add_(0, row, share * returns), beta)
