"""One round of runs inside P, and the labels that they earn."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.controller import Controller
from robolearn.control.recovery import Recovery
from robolearn.control.rollout import Outcome, Rollout
from robolearn.learning.labels import lambda_returns
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join, pick

CAUTION = 0.05
"""The share of the future that a step at the margin loses. It stands for the collisions that P does not foresee,
and gives V a slope away from obstacles where rare failures alone would leave it flat."""

CAUTION_REACH = 3.0  # margins beyond the margin, at which the loss has faded


class Explorer:
    """A driver that decides every few steps, now and then at random, and notes each decision."""

    def __init__(self, controller: Controller, randomness: Tensor, chance: Chance) -> None:
        self.controller, self.randomness, self.chance = controller, randomness, chance
        self.command = torch.zeros(2, len(randomness))
        self.notes: list[tuple[State, Tensor, Tensor, Tensor]] = []
        """For each decision: the states, the runs, the greedy action's value, and whether another was taken."""

    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        controller = self.controller
        if step % controller.task.hold == 0:
            scores = controller.decide(measured, Recovery.new_timer(len(runs))).scores
            greedy = scores.total.max(0).indices
            drawn = self.chance.uniform(0, 1, *scores.priority.shape).add_(scores.priority).max(0).indices
            action = torch.where(self.chance.uniform(0, 1, len(runs)) < self.randomness[runs], drawn, greedy)
            self.notes.append((measured, runs, scores.value.gather(0, greedy[None])[0], action != greedy))
            self.command = self.command.index_copy(1, runs, controller.command(scores, action))
        return pick(self.command, runs)


class Round(NamedTuple):
    """The N decisions of some imagined runs, with their labels."""

    states: State
    features: Tensor  # [F, N]
    predicted: Tensor  # [N] by V as it was
    label: Tensor  # [N]
    run: Tensor  # [N]
    rollout: Rollout


@torch.no_grad()
def imagine_round(
    controller: Controller, start: State, randomness: Tensor, decisions: int, trace_decay: float, chance: Chance
) -> Round:
    """Make up to `decisions` decisions in each run, a share `randomness` [B] of them at random.

    V does not see the clock, so the time limit's -1 is spread over all steps: each moves the label towards -1 by
    1 - γ. A run that stalls for ever is then worth as little as a collision, and the robot gains nothing by hiding.
    """
    task, hold = controller.task, controller.task.hold
    explorer = Explorer(controller, randomness, chance)
    margin = task.margin
    rollout = controller.rollout(start, chance, controller.training_noise, margin)
    rollout.run(explorer, steps=decisions * hold)
    states, runs, greedy_values, strayed = zip(*explorer.notes)
    state, run = join(states), torch.cat(runs)
    turn = torch.cat([torch.full_like(each, turn) for turn, each in enumerate(runs)])
    features = task.observe(state)
    predicted = controller.value(features)[0]

    def table(values: Tensor, rest: float = 0.0) -> Tensor:
        return torch.full((len(runs) + 1, start.size), rest).index_put_((turn, run), values)

    steps, outcome = (rollout.length[run] - turn * hold), rollout.outcome[run]
    nearness = (1 - (task.clearance(state) - margin) / (CAUTION_REACH * margin + 1e-6)).clamp(0, 1)
    survival = (1 - CAUTION * nearness.square()) ** hold
    last, kept = steps <= hold, survival * task.discount ** steps.clamp_max(hold)
    reward = torch.where(last, 2 * kept * (outcome == Outcome.SUCCESS), kept) - 1
    if (level := task.progress(state)) is not None:
        reward = reward + torch.where(last, 0, table(level)[turn + 1, run] - level)
    # What follows a random action, or the last decision of a run cut short, says nothing about the greedy action.
    unknown = torch.cat(strayed) | (last & ((outcome == Outcome.UNFINISHED) | (outcome == Outcome.TIMEOUT)))
    override = table(torch.where(unknown, survival * (torch.cat(greedy_values) + 1) - 1, torch.nan), torch.nan)
    labels = lambda_returns(table(reward)[:-1], table(kept * ~last), table(predicted), trace_decay, override)
    return Round(state, features, predicted, labels[turn, run], run, rollout)
