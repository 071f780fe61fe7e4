"""The one interface behind which PyBullet and the forward projection P move robots."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor

from robolearn.robot.state import Robot, State


class Dynamics(ABC):
    """Advances a batch of runs. `runs` [B] numbers those still going by their place in the batch given to `reset`."""

    def reset(self, state: State) -> State:
        """Begin runs from any state, moving ones too, and return that state as this dynamics holds it."""
        return state

    @abstractmethod
    def advance(self, robots: Sequence[Robot], commands: Sequence[Tensor], runs: Tensor) -> tuple[Robot, ...]:
        """The true state of the robots one control step after each is sent its command [2, B]."""

    def measure(self, robots: tuple[Robot, ...], runs: Tensor) -> tuple[Robot, ...]:
        """The robots as their sensors report them."""
        return robots

    def contacts(self, runs: Tensor) -> Tensor | None:
        """Whether our robot touched anything in the last step [B], or None if this dynamics cannot tell."""
        return None
