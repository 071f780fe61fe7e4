"""A critic judges the candidates by itself. It sees no other critic's verdict: the controller combines them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor

from robolearn.control.candidates import Candidates
from robolearn.control.setup import Setup

RANK_STEP = 100.0
"""Separates successes, open outcomes, near misses and collisions by more than any two values differ."""


class Verdict(NamedTuple):
    """What one critic says of A candidates in each of B runs. Tables are [A, B], or broadcast to that."""

    value: Tensor | float = 0.0
    """Adds to the return that a candidate is expected to earn."""

    rank: Tensor | float = 0.0
    """Adds to its rank, which goes before any value: `RANK_STEP` for a success, and as much less for a failure."""

    allowed: Tensor | None = None
    """False where it must not be sent, whatever else is said of it."""

    takes_over: Tensor | None = None
    """The runs [1, B] that this critic steers by itself. Its value then counts only there, in place of all others.
    If it allows no candidate there, that is its choice to brake, and the robot is not blocked."""

    penalty: Tensor | float = 0.0
    """Is taken off the value, even where a critic takes over."""

    def adding(self, value: Tensor) -> "Verdict":
        """This verdict with a preference for candidates of a higher `value`."""
        return self._replace(value=self.value + value)

    def allowing(self, allowed: Tensor) -> "Verdict":
        """This verdict with every candidate forbidden that is not `allowed`."""
        return self._replace(allowed=allowed if self.allowed is None else self.allowed & allowed)


class Critic(ABC):
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.task = setup.task

    @abstractmethod
    def __call__(self, candidates: Candidates, blank: Verdict, /) -> Verdict:
        """This critic's verdict. `blank` is one that says nothing yet, to build on."""
