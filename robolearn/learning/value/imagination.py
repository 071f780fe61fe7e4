"""One round of runs inside P, and the labels that they earn."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.controller import Controller
from robolearn.control.recovery import fresh_timer
from robolearn.control.rollout import Rollout
from robolearn.control.setup import Setup
from robolearn.control.trace import Outcome
from robolearn.learning.timing import hold_steps
from robolearn.learning.value.labels import Patterns, lambda_returns
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, in_each_column, join, pick

CAUTION = 0.05
"""The share of the future that a step at the margin loses. It stands for the collisions that P does not foresee,
and gives V a slope away from obstacles where rare failures alone would leave it flat."""

CAUTION_REACH = 3.0  # margins beyond the margin, at which the loss has faded


class Tried(NamedTuple):
    """One decision in each of B runs."""

    command: Tensor  # [2, B]
    greedy_value: Tensor  # [B] of the best action
    strayed: Tensor  # [B] whether another was taken


def try_action(controller: Controller, state: State, randomness: Tensor | float, chance: Chance) -> Tried:
    """The best action or, with a chance of `randomness` [B], one at random from those of the best rank."""
    scores = controller.decide(state, fresh_timer(state.size)).scores
    greedy = scores.best(scores.total)
    drawn = scores.best(chance.uniform(0, 1, *scores.rank.shape) + scores.rank)
    action = torch.where(chance.uniform(0, 1, state.size) < randomness, drawn, greedy)
    return Tried(controller.command(scores, action), in_each_column(scores.value, greedy), action != greedy)


class Decisions(NamedTuple):
    """N decisions of some runs."""

    state: State
    run: Tensor  # [N]
    turn: Tensor  # [N] the decision's number within its run
    greedy_value: Tensor  # [N]
    strayed: Tensor  # [N]


class Explorer:
    """A driver that tries an action every `hold` steps, and notes each decision."""

    def __init__(self, controller: Controller, hold: int, randomness: Tensor, chance: Chance) -> None:
        self._controller = controller
        self._hold = hold
        self._randomness = randomness
        self._chance = chance
        self._command = torch.zeros(2, len(randomness))
        self._notes: list[Decisions] = []

    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        if step % self._hold == 0:
            tried = try_action(self._controller, measured, self._randomness[runs], self._chance)
            turn = torch.full_like(runs, len(self._notes))
            self._notes.append(Decisions(measured, runs, turn, tried.greedy_value, tried.strayed))
            self._command = self._command.index_copy(1, runs, tried.command)
        return pick(self._command, runs)

    def decisions(self) -> Decisions:
        states, *tables = zip(*self._notes)
        return Decisions(join(states), *(torch.cat(table) for table in tables))


class Round(NamedTuple):
    """The N decisions of some imagined runs, with their labels."""

    states: State
    patterns: Patterns
    predicted: Tensor  # [N] by V as it was
    rollout: Rollout


@torch.no_grad()
def imagine_round(
    controller: Controller, start: State, randomness: Tensor, turns: int, trace_decay: float, chance: Chance
) -> Round:
    """Make up to `turns` decisions in each run, a share `randomness` [B] of them at random."""
    setup = controller.setup
    hold = hold_steps(setup.observer)
    explorer = Explorer(controller, hold, randomness, chance)
    rollout = controller.rollout(start, chance, setup.training_noise, setup.margin).run(explorer, steps=turns * hold)
    decisions = explorer.decisions()
    features = setup.observer.observe(decisions.state)
    predicted = setup.value(features)
    labels = _labels(setup, rollout, decisions, hold, predicted, trace_decay)
    return Round(decisions.state, Patterns(features, labels, decisions.run), predicted, rollout)


def _labels(
    setup: Setup, rollout: Rollout, decisions: Decisions, hold: int, predicted: Tensor, trace_decay: float
) -> Tensor:
    """The λ-return of each decision [N].

    V does not see the clock, so the time limit's -1 is spread over all steps: each moves the label towards -1 by
    1 - γ. A run that stalls for ever is then worth as little as a collision, and the robot gains nothing by hiding.
    """
    state, run, turn, greedy_value, strayed = decisions

    def by_turn_and_run(values: Tensor, rest: float = 0.0) -> Tensor:
        return torch.full((int(turn.max()) + 2, len(rollout.length)), rest).index_put_((turn, run), values)

    outcome = rollout.outcome[run]
    steps_left = rollout.length[run] - turn * hold
    is_last = steps_left <= hold
    survival = _survival(setup, state) ** hold
    kept = survival * setup.task.discount ** steps_left.clamp_max(hold)  # of the future
    reward = torch.where(is_last, 2 * kept * (outcome == Outcome.SUCCESS), kept) - 1
    if (level := setup.observer.progress(state)) is not None:
        reward = reward + torch.where(is_last, 0, by_turn_and_run(level)[turn + 1, run] - level)

    # What follows a random action, or the last decision of a run cut short, says nothing about the greedy action.
    cut_short = is_last & ((outcome == Outcome.UNFINISHED) | (outcome == Outcome.TIMEOUT))
    expected = torch.where(strayed | cut_short, survival * (greedy_value + 1) - 1, torch.nan)
    labels = lambda_returns(
        reward=by_turn_and_run(reward)[:-1],
        discount=by_turn_and_run(kept * ~is_last),
        value=by_turn_and_run(predicted),
        trace_decay=trace_decay,
        override=by_turn_and_run(expected, torch.nan),
    )
    return labels[turn, run]


def _survival(setup: Setup, state: State) -> Tensor:
    """The share of the future [N] that one step keeps at each state's clearance."""
    beyond_margin = (setup.task.clearance(state) - setup.margin) / (CAUTION_REACH * setup.margin + 1e-6)
    return 1 - CAUTION * (1 - beyond_margin).clamp(0, 1).square()
