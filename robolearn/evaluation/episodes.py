"""Runs episodes, in PyBullet on every core or inside a robot model, and sums them up."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch

from robolearn.control.controller import Controller
from robolearn.control.policy import Policy
from robolearn.control.processes import spread
from robolearn.control.rollout import Outcome, Rollout, Trace
from robolearn.evaluation.driver import LoopDriver, Spectator
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics
from robolearn.tasks.scenario import Scenario

BATCH = 8
"""Episodes simulated side by side. They share the controller's work, but each world costs 34 MB."""


class Batch(NamedTuple):
    trace: Trace
    decision_ms: float  # the median time to decide for the whole batch


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    successes: int
    collisions: int
    timeouts: int
    mean_time: float | None  # of the successes
    decision_ms: float | None  # the median for a single robot

    @classmethod
    def of(
        cls, outcome: torch.Tensor, length: torch.Tensor, period: float, decision_ms: float | None = None
    ) -> "Evaluation":
        counts = [int((outcome == kind).sum()) for kind in (Outcome.SUCCESS, Outcome.COLLISION, Outcome.TIMEOUT)]
        steps = length[outcome == Outcome.SUCCESS].double().mean()
        mean_time = round(float(steps) * period, 3) if counts[0] else None
        return cls(len(outcome), counts[0], counts[1], counts[2], mean_time, decision_ms)

    def __str__(self) -> str:
        time = "" if self.mean_time is None else f", in {self.mean_time:.2f} s on average"
        return (
            f"{self.successes} of {self.episodes} episodes succeeded{time} "
            f"({self.collisions} collided, {self.timeouts} timed out)"
        )


def simulate(
    policy: Policy,
    dynamics: Dynamics,
    scenario: Scenario,
    seed: int,
    numbers: range,
    spectator: Spectator | None = None,
) -> Batch:
    """The episodes with these `numbers`, side by side."""
    chance, start, task = Chance(seed, "noise", numbers[0]), scenario.starts(seed, numbers), scenario.task
    dynamics.chance = chance.child("sensors")
    driver = LoopDriver(policy, scenario, start, spectator)
    with torch.inference_mode():
        trace = Rollout(task, dynamics, start, chance, task.settings.action_noise).run(driver).trace()
    return Batch(trace.in_world(None), 1000 * statistics.median(driver.seconds))


def drive_episodes(
    controller: Controller, scenario: Scenario, episodes: int, seed: int, spectator: Spectator | None = None
) -> Iterator[Batch]:
    """PyBullet episodes on every core. The first runs alone, to be watched by `spectator` and timed."""
    groups = [range(first, min(first + BATCH, episodes)) for first in range(1, episodes, BATCH)]
    with Simulator(scenario, Chance()) as simulator:
        run = partial(simulate, Policy(controller), simulator, scenario, seed)
        yield run(range(1), spectator)
        yield from spread(lambda index: run(groups[index]), range(len(groups)))
