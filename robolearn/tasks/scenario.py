"""Where a task's episodes play. The controller learns of it only what `prepare` tells its control loop."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.footprint import outline
from robolearn.robot.scenery import Area, Shape
from robolearn.robot.state import State, join
from robolearn.runtime.loop import ControlLoop

if TYPE_CHECKING:
    from robolearn.tasks.base import Task


class Scenario:
    """All episodes play among the task's own obstacles. A subclass may give each its own."""

    def __init__(self, task: "Task") -> None:
        self.task = copy.copy(task)
        self.task.footprint, self.task.exact = outline(task.robot), True
        """The task by which episodes are simulated and judged."""

    def starts(self, seed: int, numbers: Sequence[int]) -> State:
        """The starts of some episodes. Each depends on nothing but the seed and its number."""
        return join([self.task.open_starts(1, Chance(seed, "episode", number)) for number in numbers])

    def prepare(self, loop: ControlLoop, state: State) -> None:
        """Tell a new control loop what a user would, before the episode that begins in a single state."""
        loop.reset(state.context[:, 0].tolist())

    def scenery(self, state: State) -> Sequence[Shape]:
        """The obstacles in the episode of a single state."""
        return self.task.obstacles()

    def area(self, state: State) -> Area:
        return self.task.area

    def shares_scenery(self, states: State, single: State) -> Tensor:
        """Which of `states` [B] have the scenery of a single state, and so fit into one picture."""
        return torch.ones(states.size, dtype=torch.bool)
