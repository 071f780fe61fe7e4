"""The state-reward trace that a policy is evaluated from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from robolearn.runtime.errors import RobolearnError


@dataclass(frozen=True)
class Experience:
    """T transitions between S distinct states. Episodes follow one another. Build one with `of`."""

    states: Tensor  # [S, D]
    visited: Tensor  # [T] the state that each transition leaves, as a row of `states`
    successor: Tensor  # [T] the state that it enters; meaningless where `terminal`
    rewards: Tensor  # [T]
    terminal: Tensor  # [T] whether it enters a terminal state, whose features and value are zero
    discount: float

    @classmethod
    def of(
        cls, states: ArrayLike, rewards: ArrayLike, next_states: ArrayLike, terminal: ArrayLike, discount: float
    ) -> "Experience":
        """From one row for each transition: `states` and `next_states` are [T, D], or [T] in one dimension."""
        before, after, paid = (np.asarray(each, dtype=float) for each in (states, next_states, rewards))
        ends = np.asarray(terminal, dtype=bool)
        if before.size == 0:
            raise RobolearnError("the trace is empty")
        if before.ndim > 2 or after.shape != before.shape or not paid.shape == ends.shape == before.shape[:1]:
            shapes = ", ".join(str(list(each.shape)) for each in (before, paid, after, ends))
            raise RobolearnError(
                f"states, rewards, next_states and terminal must be [T, D], [T], [T, D], [T], not {shapes}"
            )
        table, index = np.unique(
            np.concatenate([before, after]).reshape(2 * len(paid), -1), axis=0, return_inverse=True
        )
        visited, successor = torch.tensor(index).reshape(2, -1)
        return cls(torch.tensor(table), visited, successor, torch.tensor(paid), torch.tensor(ends), discount)

    def __post_init__(self) -> None:
        if not 0 < self.discount < 1:
            raise RobolearnError(f"the discount γ must lie between 0 and 1, not {self.discount}")
        for name, values in (("state", self.states), ("reward", self.rewards)):
            if not values.isfinite().all():
                raise RobolearnError(f"a {name} in the trace is NaN or infinite")

    def __len__(self) -> int:
        return len(self.rewards)

    @cached_property
    def first(self) -> Tensor:
        """Where each transition's episode begins [T]. One ends in a terminal state, or where the trace jumps."""
        begins = torch.ones(len(self), dtype=torch.bool)
        begins[1:] = self.terminal[:-1] | (self.successor[:-1] != self.visited[1:])
        return (torch.arange(len(self)) * begins).cummax(0).values

    @cached_property
    def last(self) -> Tensor:
        """Where each transition's episode ends [T]."""
        return torch.searchsorted(self.first, self.first, right=True) - 1

    @cached_property
    def future(self) -> Tensor:
        """The weight of each successor's value [T]: γ, or zero in a terminal state."""
        return self.discount * (~self.terminal).to(self.rewards.dtype)
