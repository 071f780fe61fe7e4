"""The critics' verdicts, combined: values and ranks add up, and one veto is enough."""

import math
import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.critics.base import RANK_STEP, Verdict

FORBIDDEN = -10 * RANK_STEP
"""The rank of a candidate that is never sent."""


class Scores(NamedTuple):
    """Of A candidates in each of B runs."""

    value: Tensor  # [A, B] the expected return
    rank: Tensor  # [A, B] zero where the outcome is open, higher for success, lower for failure
    allowed: Tensor  # [A, B]
    brakes: Tensor  # [B] whether no candidate is allowed, so that the command is zero
    blocked: Tensor  # [B] whether it brakes for want of a way, and not because a critic chose to

    @classmethod
    def of(cls, verdicts: Sequence[Verdict], shape: tuple[int, int]) -> "Scores":
        vetoes = [verdict.allowed for verdict in verdicts if verdict.allowed is not None]
        allowed = reduce(operator.and_, vetoes).expand(shape) if vetoes else torch.ones(shape, dtype=torch.bool)
        rank = torch.where(allowed, _sum((verdict.rank for verdict in verdicts), shape), FORBIDDEN)
        value = _sum((verdict.value for verdict in verdicts if verdict.takes_over is None), shape)
        brakes = ~allowed.any(0)
        blocked = brakes

        for verdict in verdicts:
            if verdict.takes_over is None:
                continue
            value = torch.where(verdict.takes_over, verdict.value, value)
            if verdict.allowed is not None:
                chose_to_brake = verdict.takes_over.squeeze(0) & ~verdict.allowed.any(0)
                blocked = blocked & ~chose_to_brake
        for penalty in _given(verdict.penalty for verdict in verdicts):
            value = value - penalty
        return cls(value, rank, allowed, brakes, blocked)

    @property
    def total(self) -> Tensor:
        return self.value + self.rank

    def best(self, ranking: Tensor) -> Tensor:
        """The allowed candidate [B] that stands highest in a `ranking` [A, B], or if none is allowed the highest."""
        return torch.where(self.allowed | self.brakes, ranking, -math.inf).max(0).indices


def _given(terms: Iterable[Tensor | float]) -> list[Tensor]:
    """The terms that a critic has filled in. Adding the others would only cost time."""
    return [torch.as_tensor(term) for term in terms if isinstance(term, Tensor) or term]


def _sum(terms: Iterable[Tensor | float], shape: tuple[int, int]) -> Tensor:
    given = _given(terms)
    return reduce(operator.add, given).expand(shape) if given else torch.zeros(shape)
