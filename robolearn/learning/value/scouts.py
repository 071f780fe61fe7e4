"""Scouts tell cheaply how well V does: they drive greedily from the task's starts, from one round into the next."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.rollout import Rollout
from robolearn.control.trace import Outcome
from robolearn.robot.state import State, join


class Scouts(NamedTuple):
    state: State
    steps: Tensor  # [B] of each one's episode so far
    won: Tensor  # [B] whether its last episode succeeded

    @classmethod
    def at(cls, starts: State) -> "Scouts":
        return cls(starts, torch.zeros(starts.size, dtype=torch.long), torch.zeros(starts.size, dtype=torch.bool))

    @property
    def success(self) -> float:
        return float(self.won.float().mean())

    def after(self, rollout: Rollout, fresh: State) -> "Scouts":
        """After a `rollout` in which they were the first runs. Those whose episode is over begin a `fresh` one."""
        slots = torch.arange(self.state.size)
        outcome = rollout.outcome[slots]
        steps = self.steps + rollout.length[slots]
        going = (outcome == Outcome.UNFINISHED) & (steps < rollout.task.step_limit)
        place = torch.where(going, fresh.size + torch.searchsorted(rollout.runs, slots), slots)
        won = torch.where(going, self.won, outcome == Outcome.SUCCESS)
        return Scouts(join([fresh, rollout.state]).take(place), steps * going, won)
