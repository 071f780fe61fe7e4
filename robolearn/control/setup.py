"""All that a controller is made of, as one record that its candidates, critics and recovery read."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn

from robolearn.control.observer import Observer
from robolearn.models.networks import Mlp
from robolearn.models.projection import Projection
from robolearn.robot.braking import steps_to_stop
from robolearn.robot.state import State, rows
from robolearn.tasks.base import Task

NOISE_FACTOR = 1.6
"""V is learned under this much more action noise than is expected, so that rare runs of bad luck are common."""

QUANTILES = 200  # of the noise, over which its effect is averaged


class Networks(NamedTuple):
    value: nn.Module  # V, from inputs [F, B] to [1, B]
    positive_value: nn.Module | None = None  # V+
    opponent: Mlp | None = None  # the other robots' commands, where their rule is not given
    risk: Mlp | None = None  # the people's part of V


@dataclass(frozen=True)
class Setup:
    observer: Observer
    projection: Projection
    networks: Networks
    lookahead: int  # steps for which an action is projected after the dead time
    margin: float  # metres of clearance that the controller keeps in hand
    noise: float = 0.0  # the spread of the action noise that it is prepared for

    @property
    def task(self) -> Task:
        return self.observer.task

    @property
    def training_noise(self) -> float:
        return NOISE_FACTOR * self.noise

    @cached_property
    def largest_action(self) -> list[float]:
        """The largest speed and turn rate among the actions, either way."""
        return self.task.commands.abs().amax(1).tolist()

    @cached_property
    def braking_steps(self) -> int:
        return steps_to_stop(self.projection.response, *self.largest_action)

    def value(self, features: Tensor) -> Tensor:
        """V [B] of inputs [F, B]."""
        return self.networks.value(features).squeeze(0)

    def opponent_commands(self, state: State) -> list[Tensor]:
        """The other robots' commands, from the hidden state: with P, this is P_nob (equation 15)."""
        if self.networks.opponent is None:
            return self.task.opponent_commands(state)
        return list(self.networks.opponent(rows(self.task.opponent_features(state))).split(2))

    def averaged(self, table: Tensor, state: State) -> Tensor:
        """A table [A, B] averaged over the action noise, which favours commands whose effect it cannot undo.

        A controller that steers smoothly averages only while its robot is noisy.
        """
        if not self.noise:
            return table
        share = state.robot.condition.noisy if self.task.settings.smoothness else 1.0
        return table.lerp(self._confusion @ table, share)

    @cached_property
    def _confusion(self) -> Tensor:
        """The chance [A, A] that each action, with Gaussian noise on its turn rate, acts most like each other one."""
        actions = self.task.commands.T
        turn_noise = self.training_noise * torch.special.ndtri((torch.arange(QUANTILES) + 0.5) / QUANTILES)
        noisy = actions[:, None] + torch.stack([torch.zeros_like(turn_noise), turn_noise], 1)
        nearest = (noisy[:, :, None] - actions).square().sum(-1).argmin(-1)
        return nn.functional.one_hot(nearest, len(actions)).float().mean(1)
