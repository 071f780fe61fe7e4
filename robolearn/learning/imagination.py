"""One round of runs inside P, and the labels that they earn."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.training import MethodSettings
from robolearn.control.controller import Controller
from robolearn.control.rollout import Outcome, Rollout
from robolearn.learning.labels import final_values, lambda_returns
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join, pick


class Explorer:
    """A driver that decides every few steps, now and then at random, and notes each decision."""

    def __init__(self, controller: Controller, randomness: Tensor, chance: Chance) -> None:
        self.controller, self.randomness, self.chance = controller, randomness, chance
        self.command = torch.zeros(2, len(randomness))
        self.notes: list[tuple[State, Tensor, Tensor]] = []

    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        controller, robot = self.controller, measured.robot
        hold = controller.task.settings.hold
        if step == 0:
            self.chosen = robot.pending.clone()
        if step % hold == 0:
            # The world's pending commands have noise in them. The controller knows only what it chose.
            state = measured._replace(robots=(robot._replace(pending=pick(self.chosen, runs)), *measured.robots[1:]))
            outlook = controller.outlook(state)
            greedy = outlook.rank.max(0).indices
            drawn = self.chance.uniform(0, 1, *outlook.tier.shape).add_(outlook.tier >= 0).max(0).indices
            action = torch.where(self.chance.uniform(0, 1, len(runs)) < self.randomness[runs], drawn, greedy)
            override = torch.where(action == greedy, torch.nan, outlook.value.gather(0, greedy[None])[0])
            self.notes.append((state, runs, override))
            self.command = self.command.index_copy(1, runs, controller.command(outlook, action))
        if step % hold < len(self.chosen):
            self.chosen = torch.cat([self.chosen[1:], self.command[None]])
        return pick(self.command, runs)


class Round(NamedTuple):
    """The N decisions of B imagined runs."""

    states: State
    features: Tensor  # [F, N]
    run: Tensor  # [N]
    turn: Tensor  # [N] the decision's number within its run
    reward: Tensor  # [T, B]
    discount: Tensor  # [T, B]
    override: Tensor  # [T, B]
    outcome: Tensor  # [B]
    length: Tensor  # [B]

    def labels(self, value: Tensor, trace_decay: float) -> Tensor:
        """λ-returns [N], given V at each decision [N]."""
        table = torch.zeros(len(self.reward) + 1, len(self.outcome))
        table[self.turn, self.run] = value
        # A run that was cut short has no next decision, so its last one keeps the value that it has.
        override = torch.where(self.discount < 0, table[:-1], self.override)
        return lambda_returns(self.reward, self.discount, table, trace_decay, override)[self.turn, self.run]


@torch.no_grad()
def imagine_round(
    controller: Controller, start: State, randomness: Tensor, noise: Tensor, method: MethodSettings, chance: Chance
) -> Round:
    """Run from `start` inside P. `randomness` [B] is each run's share of random actions, `noise` [B] its action noise."""
    task, hold = controller.task, controller.task.settings.hold
    explorer = Explorer(controller, randomness, chance)
    rollout = Rollout(task, controller.projection, start, chance, noise, task.settings.margin, controller.opponent_commands)
    rollout.run(explorer, steps=task.step_limit)
    states, runs, overrides = zip(*explorer.notes)
    state, run = join(states), torch.cat(runs)
    turn = torch.cat([torch.full_like(each, turn) for turn, each in enumerate(runs)])

    everyone, last = torch.arange(start.size), (rollout.length - 1) // hold
    reward, discount = torch.zeros(2, len(runs), start.size)
    discount[turn, run] = task.discount**hold
    discount[last, everyone] = -(rollout.outcome == Outcome.UNFINISHED).float()
    reward[last, everyone] = final_values(rollout.outcome) * task.discount ** (rollout.length - last * hold)
    override = torch.full_like(reward, torch.nan)
    override[turn, run] = torch.cat(overrides)
    if (level := task.progress(state)) is not None:
        levels = torch.zeros(len(runs) + 1, start.size)
        levels[turn, run] = level
        levels[last + 1, everyone] = levels[last, everyone]
        reward[turn, run] += levels[turn + 1, run] - level
    return Round(state, task.observe(state), run, turn, reward, discount, override, rollout.outcome, rollout.length)
