"""The best steering for the noisy corridor that a search can find, with the paper's features and with one more.

Whatever its V and P, a controller over equation 8 maps the offset and the heading to a turn rate. So this searches
such maps directly, inside a robot model. The same search with the turn rate as a third input shows that it can succeed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import differential_evolution
from torch import Tensor

from robolearn.config.schema import Plain
from robolearn.control.cores import own_threads
from robolearn.control.rollout import Driver, Rollout
from robolearn.evaluation.episodes import BATCH, Evaluation
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics
from robolearn.robot.state import Robot, State
from robolearn.runtime.arrays import Array
from robolearn.tasks.base import Task, turning_at
from robolearn.tasks.scenario import Scenario

UNITS = 4  # in the hidden layer
LARGEST_WEIGHT = 4.0
CANDIDATES_A_WEIGHT = 8
GENERATIONS = 100
RUNS = 64  # by which each candidate is judged

# Typical sizes of the inputs.
OFFSET = 0.1
HEADING = 0.2
TURN_RATE = 0.5

Inputs = Callable[[Robot], list[Tensor]]

INPUTS: Mapping[str, Inputs] = {
    "offset, heading": lambda robot: [robot.y / OFFSET, robot.yaw / HEADING],
    "offset, heading, turn rate": lambda robot: [robot.y / OFFSET, robot.yaw / HEADING, robot.w / TURN_RATE],
}


@dataclass(frozen=True)
class Steering:
    """A small network for each of B runs. It is linear for small weights, and bang-bang for large ones."""

    task: Task
    inputs: Inputs
    weights: Tensor  # [UNITS * (N + 1), B] each unit's weights for the N inputs, and then for the output

    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        seen = torch.stack(self.inputs(measured.robot))
        incoming, outgoing = self.weights[:, runs].unflatten(0, (UNITS, -1)).split([len(seen), 1], 1)
        hidden = (incoming * seen).sum(1).tanh()
        turn_rate = (outgoing.squeeze(1) * hidden).sum(0)
        return turning_at(turn_rate, self.task)


@own_threads()
def search_feedback(scenario: Scenario, model: Dynamics, episodes: int, seed: int) -> Plain:
    """For each set of inputs, how the best steering that is found inside the `model` does in PyBullet."""
    task = scenario.task
    results = {}
    for name, inputs in INPUTS.items():
        weights = _best_weights(task, model, inputs, Chance(seed, "search"))
        steering = Steering(task, inputs, weights[:, None].expand(-1, BATCH))
        results[name] = vars(_evaluated(scenario, steering, episodes, seed))
    return results


def _best_weights(task: Task, model: Dynamics, inputs: Inputs, chance: Chance) -> Tensor:
    """Those with which runs get farthest, by differential evolution."""
    starts = task.starts(RUNS, chance)

    def shortness(candidates: Array) -> Array:
        _, count = candidates.shape
        weights = torch.from_numpy(candidates).float().repeat_interleave(RUNS, 1)
        rollout = Rollout(task, model, starts.repeated(count), chance, task.settings.action_noise)
        rollout.run(Steering(task, inputs, weights))
        farthest = torch.zeros(count * RUNS)
        for moment in rollout.moments:
            farthest[moment.runs] = moment.truth.robot.x
        return -farthest.reshape(count, RUNS).mean(1).double().numpy()

    size = UNITS * (len(inputs(starts.robot)) + 1)
    found = differential_evolution(
        shortness,
        [(-LARGEST_WEIGHT, LARGEST_WEIGHT)] * size,
        maxiter=GENERATIONS,
        popsize=CANDIDATES_A_WEIGHT,
        rng=np.random.default_rng(chance.seed),
        polish=False,
        updating="deferred",
        vectorized=True,
    )
    return torch.from_numpy(found.x).float()


def _evaluated(scenario: Scenario, driver: Driver, episodes: int, seed: int) -> Evaluation:
    task = scenario.task
    rollouts = []
    with Simulator(scenario, Chance(seed, "sensors")) as simulator:
        for first in range(0, episodes, BATCH):
            starts = scenario.starts(seed, range(first, min(first + BATCH, episodes)))
            noise = Chance(seed, "noise", first)
            rollouts.append(Rollout(task, simulator, starts, noise, task.settings.action_noise).run(driver))
    outcome = torch.cat([rollout.outcome for rollout in rollouts])
    return Evaluation.of(outcome, torch.cat([rollout.length for rollout in rollouts]), task.robot.period)
