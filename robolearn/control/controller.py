"""The greedy controller (equation 5): project every action with P, and take the successor that V likes best."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import torch
from torch import Tensor, nn

from robolearn.control.cores import shards, shared
from robolearn.control.forecast import Forecast
from robolearn.models.networks import Mlp
from robolearn.models.projection import Projection
from robolearn.robot.stalling import UNWATCHED
from robolearn.robot.state import State, rows
from robolearn.tasks.base import Task

TIER = 100.0
"""Separates predicted successes, open outcomes, near misses and collisions by more than any two values differ."""

OVERPREPARATION = 1.6
"""V is learned under this much more action noise than is expected, so that rare runs of bad luck are common."""

SAFE_DROP = 0.3
"""While escaping, actions that V rates this much below its favourite are passed over: V knows the obstacles."""

SHARD = 8000
"""The most successors that are projected together. More would not fit in a core's cache."""


class Outlook(NamedTuple):
    """What each of the A actions would lead to, in each of B runs."""

    features: Tensor  # [F, A * B] of the successors
    value: Tensor  # [A, B] the discounted value, with +1 or -1 where the run would end
    tier: Tensor  # [A, B] zero where the outcome is open, higher for success, lower for failure
    others: list[Tensor]  # the commands [2, B] expected of the other robots
    level: Tensor | None  # [B] the task's progress so far, if it measures any

    @property
    def rank(self) -> Tensor:
        return self.value + self.tier

    @classmethod
    def joined(cls, parts: Sequence["Outlook"]) -> "Outlook":
        """The outlooks of several batches of runs as one."""
        features, value, tier, others, level = zip(*parts)
        return cls(
            torch.cat([each.unflatten(1, (len(value[0]), -1)) for each in features], 2).flatten(1),
            torch.cat(value, 1),
            torch.cat(tier, 1),
            [torch.cat(each, 1) for each in zip(*others)],
            None if level[0] is None else torch.cat(level),
        )


class Belief(NamedTuple):
    """What the controller knows: the measured state with the commands it chose, and its watch on V."""

    state: State
    watch: Tensor  # [2, B] see `Stalling`


class Decision(NamedTuple):
    command: Tensor  # [2, B]
    outlook: Outlook
    escaping: Tensor  # [B] whether the way out of a local maximum chose, and not V
    belief: Belief  # with the command and the task's memory taken in, ready for the next measurement


class Controller(nn.Module):
    """P, V and the task's rules. One object serves refinement, `drive` and the export."""

    def __init__(
        self,
        task: Task,
        projection: Projection,
        value: nn.Module,
        lookahead: int,
        positive_value: nn.Module | None = None,
        opponent: Mlp | None = None,
        noise: float = 0.0,
    ) -> None:
        super().__init__()
        self.task, self.projection, self.lookahead = task, projection, lookahead
        self.value, self.positive_value, self.opponent = value, positive_value, opponent
        self.discounts = task.discount ** (projection.delay + torch.arange(1, lookahead + 1)[:, None])
        self.guard = task.guard(projection.response)
        self.expect(noise)

    def expect(self, noise: float) -> None:
        """Prepare for action noise of this spread."""
        self.noise, self.practised_noise = noise, OVERPREPARATION * noise
        self.blur = _blur(self.task.commands, self.practised_noise) if noise else None

    def facing(self, world: Task) -> "Controller":
        """The same controller, told whatever its task lets it know about the `world` that it drives in."""
        task = self.task.facing(world)
        if task is self.task:
            return self
        return Controller(
            task, self.projection, self.value, self.lookahead, self.positive_value, self.opponent, self.noise
        )

    def opponent_commands(self, state: State) -> list[Tensor]:
        """The other robots' commands, from the hidden state: with P, this is P_nob (equation 15)."""
        if self.opponent is None:
            return self.task.opponent_commands(state)
        return list(self.opponent(rows(self.task.opponent_features(state))).split(2))

    def outlook(self, state: State) -> Outlook:
        """Hold each action through the dead time and for `lookahead` steps more."""
        if len(parts := shards(state.size, SHARD // self.task.commands.shape[1])) == 1:
            return self._outlook(state)
        return Outlook.joined(shared(self._outlook, [state.each(itemgetter((..., part))) for part in parts]))

    def _outlook(self, state: State) -> Outlook:
        task, delay, shape = self.task, self.projection.delay, (self.task.commands.shape[1], state.size)
        allowed, level = None if self.guard is None else self.guard(state), task.progress(state)
        others = self.opponent_commands(state)
        future = Forecast(task, self.projection, state, others, delay + self.lookahead)
        steered = future.during(delay, future.steps)  # before these steps, no action has an effect
        clearances = task.clearance(steered).reshape(self.lookahead, -1)
        prizes = task.succeeded(steered).reshape(self.lookahead, -1) * self.discounts
        least = torch.where(prizes.cumsum(0) > prizes, TIER, clearances).amin(0)  # up to the first success
        won, clearance, state = prizes.amax(0), clearances[-1], future.final()

        features, discount = task.observe(state), task.discount**future.steps
        succeeds, fails = won > 0, least < task.settings.margin
        # Discounting draws values towards -1, which is what never arriving is worth.
        value = torch.where(fails, 0, torch.where(succeeds, 2 * won, discount * (self.value(features)[0] + 1))) - 1
        # Among failures, keep the most room: first a near miss, and of equal ones that which ends farthest off.
        room, value = (10 * least.clamp_max(1) + clearance.clamp_max(1)).reshape(shape), value.reshape(shape)
        if self.blur is not None:
            room, value = self.blur @ room, self.blur @ value
        failed = room - torch.where(least < 0, 2 * TIER, TIER).reshape(shape)
        tier = torch.where(fails.reshape(shape), failed, TIER * succeeds.reshape(shape))
        if level is not None and (later := task.progress(state)) is not None:
            value = value + later.reshape(shape) - level
        return Outlook(
            features, value, tier if allowed is None else torch.where(allowed, tier, -10 * TIER), others, level
        )

    def command(self, outlook: Outlook, action: Tensor) -> Tensor:
        """The commands [2, B] of the actions [B]; zero where the task does not allow the action."""
        command = self.task.commands[:, action]
        return command if self.guard is None else command * (outlook.tier.gather(0, action[None]) > -10 * TIER)

    def begin(self, measured: State) -> Belief:
        """The belief at the start of an episode. Of `measured`, only poses, velocities and the context are read."""
        state = State(measured.robots, measured.context, measured.memory[:0]).with_history(0)
        watch = UNWATCHED.expand(2, state.size)
        return Belief(self.task.begin(state.with_history(self.projection.history)), watch)

    def perceive(self, belief: Belief, measured: State) -> Belief:
        """The belief after a new measurement, of which only poses, velocities and the context are read."""
        robots = tuple(new._replace(pending=old.pending) for new, old in zip(measured.robots, belief.state.robots))
        return Belief(State(robots, measured.context, belief.state.memory), belief.watch)

    def _way_out(self, outlook: Outlook) -> Tensor | None:
        """How the actions rank [A, B] at a local maximum of V: by V+, or by what the task knows of the way."""
        if self.positive_value is not None:
            return self.positive_value(outlook.features).reshape(outlook.tier.shape)
        guide = self.task.way_out(outlook.features)
        return None if guide is None else guide.reshape(outlook.tier.shape)

    def decide(self, belief: Belief) -> Decision:
        state, watch = belief
        outlook = self.outlook(state)
        action = outlook.rank.max(0).indices
        escaping = torch.zeros_like(action, dtype=torch.bool)
        if (way_out := self._way_out(outlook)) is not None:
            best = outlook.value.gather(0, action[None])
            watch = self.task.stalling.watched(watch, best[0] if outlook.level is None else outlook.level)
            escaping = self.task.stalling.escaping(watch)
            rank = way_out + outlook.tier - TIER / 4 * (outlook.value < best - SAFE_DROP)
            if self.task.stalling.retreat:
                rank = torch.where(self.task.stalling.retreating(watch), outlook.tier - self.task.commands[:1].T, rank)
            action = torch.where(escaping, rank.max(0).indices, action)
        command = self.command(outlook, action)
        robots = tuple(robot.told(each) for robot, each in zip(state.robots, [command, *outlook.others]))
        return Decision(
            command, outlook, escaping, Belief(State(robots, state.context, self.task.remember(state)), watch)
        )


def _blur(commands: Tensor, noise: float) -> Tensor:
    """The chance [A, A] that each action, with Gaussian `noise` on its turn rate, acts most like each other one.

    Averaging values with it makes the controller prefer commands whose effect the noise cannot undo.
    """
    quantiles = torch.special.ndtri((torch.arange(200) + 0.5) / 200)
    noisy = commands.T[:, None] + torch.stack([torch.zeros_like(quantiles), noise * quantiles], 1)
    nearest = (noisy[:, :, None] - commands.T).square().sum(-1).argmin(-1)
    return nn.functional.one_hot(nearest, commands.shape[1]).float().mean(1)
