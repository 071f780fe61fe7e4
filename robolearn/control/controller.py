"""The controller (equation 5): project every action with P, let the critics judge them, and take the best."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

import torch
from torch import Tensor, nn

from robolearn.control.candidates import Candidates
from robolearn.control.cores import shards, shared
from robolearn.control.critics.base import Critic, Verdict
from robolearn.control.recovery import Recovery, fresh_timer
from robolearn.control.rollout import Driver, Rollout
from robolearn.control.scores import Scores
from robolearn.control.setup import Networks, Setup
from robolearn.robot.chance import Chance
from robolearn.robot.state import State
from robolearn.runtime.exchange import Timer
from robolearn.runtime.motion import OURS

SHARD = 8000
"""The most candidates that are projected together. More would not fit in a core's cache."""

CriticMaker = Callable[[Setup], Critic]
RecoveryMaker = Callable[[Setup], Recovery]


class Decision(NamedTuple):
    commands: Tensor  # [R, 2, B] ours, then those expected of the other robots
    scores: Scores
    escaping: Tensor  # [B] whether recovery chose, and not the critics
    timer: Tensor  # `Timer` [2, B], for the next decision

    @classmethod
    def joined(cls, parts: Sequence["Decision"]) -> "Decision":
        commands, scores, escaping, timers = zip(*parts)
        joined_scores = Scores(*(torch.cat(tables, -1) for tables in zip(*scores)))
        return cls(torch.cat(commands, -1), joined_scores, torch.cat(escaping), torch.cat(timers, -1))


class Controller:
    """Candidates, critics and recovery. It keeps no state, and serves refinement, `drive` and the export."""

    def __init__(self, setup: Setup, critics: Sequence[CriticMaker], recovery: RecoveryMaker = Recovery) -> None:
        self.setup = setup
        self.task = setup.task
        self._critic_makers = critics
        self._recovery_maker = recovery
        # Sums are rounded, so only a fixed order gives the very same scores however the critics were listed.
        self.critics = sorted((make(setup) for make in critics), key=lambda critic: str(type(critic)))
        self.recovery = recovery(setup)

    def with_setup(self, setup: Setup) -> "Controller":
        return Controller(setup, self._critic_makers, self._recovery_maker)

    def with_networks(self, networks: Networks) -> "Controller":
        return self.with_setup(replace(self.setup, networks=networks))

    def without_value(self) -> "Controller":
        """The same controller with V at zero, and without V+ or the people's part: to show what learning adds."""
        return self.with_networks(Networks(_Zero(), opponent=self.setup.networks.opponent))

    def judge(self, candidates: Candidates) -> Scores:
        """Every critic's verdict, combined."""
        scores = Scores.of([critic(candidates, Verdict()) for critic in self.critics], candidates.shape)
        return scores._replace(value=self.setup.averaged(scores.value, candidates.state))

    def decide(self, state: State, timer: Tensor) -> Decision:
        """The decision for B states, whose pending commands are those that the controller chose."""
        _, actions = self.task.commands.shape
        parts = shards(state.size, SHARD // actions)
        if len(parts) == 1:
            return self._decide(state, timer)

        def decide_part(part: slice) -> Decision:
            return self._decide(state.each(itemgetter((..., part))), timer[:, part])

        return Decision.joined(shared(decide_part, parts))

    def _decide(self, state: State, timer: Tensor) -> Decision:
        candidates = Candidates(self.setup, state, self.task.commands)
        scores = self.judge(candidates)
        choice = self.recovery(candidates, scores, Timer(timer))
        commands = torch.stack([self.command(scores, choice.action), *candidates.others])
        return Decision(commands, scores, choice.escaping, choice.timer)

    def command(self, scores: Scores, action: Tensor) -> Tensor:
        """The commands [2, B] of actions [B] that `Scores.best` chose; zero where none was allowed."""
        return self.task.commands[:, action] * ~scores.brakes

    def rollout(self, start: State, chance: Chance, noise: float, margin: float = 0.0) -> Rollout:
        """Runs inside the controller's own model of the world."""
        return Rollout(self.task, self.setup.projection, start, chance, noise, margin, self.setup.opponent_commands)

    def driver(self, count: int) -> Driver:
        """Drives `count` runs inside P, in one batch."""
        timers = fresh_timer(count)

        def drive(measured: State, step: int, runs: Tensor) -> Tensor:
            decision = self.decide(measured, timers[:, runs])
            timers[:, runs] = decision.timer
            return decision.commands[OURS]

        return drive


class _Zero(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return torch.zeros_like(features[:1])
