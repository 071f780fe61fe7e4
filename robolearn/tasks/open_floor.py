"""A task without a target, for driving that is only to be recorded."""

import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State
from robolearn.tasks.base import Task


class OpenFloor(Task):
    """Nothing ends a run but the clock. The actions span the robot's whole range."""

    def actions(self) -> list[tuple[float, float]]:
        return [
            (v * self.speed, w * self.robot.top_turn_rate / 4)
            for v in (0, 0.25, 0.5, 0.75, 1, 1)
            for w in (-4, -3, -2, -1, 0, 0, 1, 2, 3, 4)
        ]

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(Robot.at(torch.zeros(count), 0, 0))

    def succeeded(self, state: State) -> Tensor:
        return torch.zeros(state.size, dtype=torch.bool)
