"""A critic scores or forbids candidates, and knows no other critic."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from robolearn.control.candidates import Candidates

if TYPE_CHECKING:
    from robolearn.control.controller import Controller

PRIORITY_STEP = 100.0
"""Separates successes, open outcomes, near misses and collisions by more than any two values differ."""

FORBIDDEN = -10 * PRIORITY_STEP
"""The priority of a candidate that is never sent. If all have it, the controller commands zero."""


class Scores(NamedTuple):
    """The critics' verdict so far on A candidates in each of B runs. The highest `total` wins."""

    value: Tensor  # [A, B] the expected return
    priority: Tensor  # [A, B] zero where the outcome is open, higher for success, lower for failure

    @property
    def total(self) -> Tensor:
        return self.value + self.priority

    def allowing(self, allowed: Tensor) -> "Scores":
        """These scores with every candidate forbidden that is not `allowed` [A, B]."""
        return Scores(self.value, torch.where(allowed, self.priority, FORBIDDEN))


class Critic(ABC):
    def __init__(self, controller: "Controller") -> None:
        self.controller, self.task = controller, controller.task

    @abstractmethod
    def __call__(self, candidates: Candidates, scores: Scores) -> Scores:
        """Return `scores` with this critic's verdict added."""
