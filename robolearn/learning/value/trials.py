"""A trial is whole episodes inside P, driven as on the robot but with half of the margin."""

import math
from typing import NamedTuple

import torch

from robolearn.control.controller import Controller
from robolearn.control.rollout import Rollout
from robolearn.control.trace import Outcome
from robolearn.learning.search.starts import Starts
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join

FEWEST_RUNS = 150
MOST_RUNS = 400
MOST_STEPS = 140_000  # that the runs may take together
MARGIN_SHARE = 0.5
LOOK_EVERY = 4  # steps, at whether the trial can still beat the best
FAILURE_COST = 10.0
SLOWEST = 0.97  # the quantile of length from which a run counts as hard
HARD_STRIDE = 3  # steps between two states taken from a hard run


class Result(NamedTuple):
    """How a controller did on trial. Higher is better."""

    score: float  # the mean discounted success, less a cost for failures that no gain in speed makes up for
    success: float

    @classmethod
    def of(cls, rollout: Rollout) -> "Result":
        """Runs that are still going count as if they had just succeeded, so an unfinished trial gets an upper bound."""
        won = (rollout.outcome == Outcome.SUCCESS) | (rollout.outcome == Outcome.UNFINISHED)
        score = torch.where(won, rollout.task.discount**rollout.length, -FAILURE_COST)
        return cls(float(score.mean()), float(won.float().mean()))


UNTRIED = Result(-2 * FAILURE_COST, 0.0)


@torch.inference_mode()
def run_trial(controller: Controller, starts: Starts, chance: Chance, to_beat: float = -math.inf) -> Rollout:
    """Drive the episodes that `chance` fixes, and give up once the score cannot exceed `to_beat`."""
    setup = controller.setup
    step_limit = setup.task.step_limit
    count = min(max(MOST_STEPS // step_limit, FEWEST_RUNS), MOST_RUNS)
    rollout = controller.rollout(starts.for_trial(count, chance), chance, setup.noise, MARGIN_SHARE * setup.margin)
    driver = controller.driver(count)
    while len(rollout.runs) and Result.of(rollout).score > to_beat:
        rollout.run(driver, steps=rollout.steps + LOOK_EVERY)
        if rollout.steps >= step_limit:  # a task's own clock may allow more, for a few slow runs
            rollout.outcome[rollout.runs] = Outcome.TIMEOUT
            break
    return rollout


def hard_states(trial: Rollout) -> State:
    """States of the runs that failed or took longest."""
    length = trial.length.float()
    hard = (trial.outcome == Outcome.COLLISION) | (length >= length.quantile(SLOWEST))
    return join([moment.measured.where(hard[moment.runs]) for moment in trial.moments[::HARD_STRIDE]])
