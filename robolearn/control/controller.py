"""The controller (equation 5): project every action with P, let the critics score them, and take the best."""

from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple, cast

import torch
from torch import Tensor, nn

from robolearn.control.candidates import Candidates
from robolearn.control.cores import shards, shared
from robolearn.control.critics.base import FORBIDDEN, Scores
from robolearn.control.recovery import Recovery
from robolearn.control.rollout import Driver, Rollout
from robolearn.models.networks import Mlp
from robolearn.models.projection import Projection
from robolearn.robot.braking import steps_to_stop
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, rows

if TYPE_CHECKING:
    from robolearn.tasks.base import Task

NOISE_FACTOR = 1.6
"""V is learned under this much more action noise than is expected, so that rare runs of bad luck are common."""

SHARD = 8000
"""The most candidates that are projected together. More would not fit in a core's cache."""


class Decision(NamedTuple):
    commands: Tensor  # [R, 2, B] ours, then those expected of the other robots
    scores: Scores
    escaping: Tensor  # [B] whether recovery chose, and not the critics
    timer: Tensor  # [2, B] recovery's, for the next decision


class Controller(nn.Module):
    """Candidates, critics and recovery. It keeps no state, and serves refinement, `drive` and the export."""

    def __init__(
        self,
        task: "Task",
        projection: Projection,
        value: nn.Module,
        lookahead: int,
        positive_value: nn.Module | None = None,
        opponent: Mlp | None = None,
        noise: float = 0.0,
    ) -> None:
        """`lookahead` is the steps for which an action is projected after the dead time."""
        super().__init__()
        self.task, self.projection, self.lookahead = task, projection, lookahead
        self.value, self.positive_value, self.opponent = value, positive_value, opponent
        self.risk: Mlp | None = None
        """The people's part of V, for a task that has people."""
        self.braking_steps = steps_to_stop(projection.response, *task.commands.abs().amax(1).tolist())
        self.critics, self.recovery = [critic(self) for critic in task.critics], task.recovery(self)
        self.expect(noise)

    def expect(self, noise: float) -> None:
        """Prepare for action noise of this spread."""
        self.noise, self.training_noise = noise, NOISE_FACTOR * noise
        self._confusion = _confusion(self.task.commands, self.training_noise) if noise else None

    def without_value(self, risk_only: bool = False) -> "Controller":
        """The same controller with V, or only the people's part of it, at zero: to show what learning adds."""
        blank = Mlp([len(cast(Tensor, self.value.mean)), 1], Chance())
        return Controller(
            self.task,
            self.projection,
            self.value if risk_only else blank,
            self.lookahead,
            None,
            self.opponent,
            self.noise,
        )

    def averaged(self, table: Tensor, state: State) -> Tensor:
        """A table [A, B] averaged over the action noise, which favours commands whose effect it cannot undo."""
        if self._confusion is None:
            return table
        return table.lerp(self._confusion @ table, state.robot.condition[6] if self.task.settings.smoothness else 1.0)

    def opponent_commands(self, state: State) -> list[Tensor]:
        """The other robots' commands, from the hidden state: with P, this is P_nob (equation 15)."""
        if self.opponent is None:
            return self.task.opponent_commands(state)
        return list(self.opponent(rows(self.task.opponent_features(state))).split(2))

    def decide(self, state: State, timer: Tensor) -> Decision:
        """The decision for B states, whose pending commands are those that the controller chose."""
        if len(parts := shards(state.size, SHARD // self.task.commands.shape[1])) == 1:
            return self._decide(state, timer)
        each = shared(lambda part: self._decide(state.each(itemgetter((..., part))), timer[:, part]), parts)
        commands, scores, escaping, timers = zip(*each)
        joined = Scores(*(torch.cat(tables, -1) for tables in zip(*scores)))
        return Decision(torch.cat(commands, -1), joined, torch.cat(escaping), torch.cat(timers, -1))

    def _decide(self, state: State, timer: Tensor) -> Decision:
        candidates = Candidates(self, state, self.task.commands)
        scores = Scores(*torch.zeros(2, *candidates.shape))
        for critic in self.critics:
            scores = critic(candidates, scores)
        scores = scores._replace(value=self.averaged(scores.value, state))
        action, escaping, timer = self.recovery(candidates, scores, timer)
        return Decision(torch.stack([self.command(scores, action), *candidates.others]), scores, escaping, timer)

    def command(self, scores: Scores, action: Tensor) -> Tensor:
        """The commands [2, B] of the actions [B]; zero where the action is forbidden."""
        return self.task.commands[:, action] * (scores.priority.gather(0, action[None]) > FORBIDDEN)

    def rollout(self, start: State, chance: Chance, noise: float, margin: float = 0.0) -> Rollout:
        """Runs inside the controller's own model of the world."""
        return Rollout(self.task, self.projection, start, chance, noise, margin, self.opponent_commands)

    def driver(self, count: int) -> Driver:
        """Drives `count` runs inside P, in one batch."""
        timers = Recovery.new_timer(count).clone()

        def drive(measured: State, step: int, runs: Tensor) -> Tensor:
            decision = self.decide(measured, timers[:, runs])
            timers[:, runs] = decision.timer
            return decision.commands[0]

        return drive


def _confusion(commands: Tensor, noise: float) -> Tensor:
    """The chance [A, A] that each action, with Gaussian `noise` on its turn rate, acts most like each other one."""
    quantiles = torch.special.ndtri((torch.arange(200) + 0.5) / 200)
    noisy = commands.T[:, None] + torch.stack([torch.zeros_like(quantiles), noise * quantiles], 1)
    nearest = (noisy[:, :, None] - commands.T).square().sum(-1).argmin(-1)
    return nn.functional.one_hot(nearest, commands.shape[1]).float().mean(1)
