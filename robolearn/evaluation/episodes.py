"""Runs episodes, in PyBullet on every core or inside a robot model, and sums them up."""

import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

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
    seconds: list[float]  # of each step
    estimate: Any  # of the first run's robot, as its control loop had it in the end
    stops: Counter[str]  # the statuses with which the loops of runs that ran out of time had stopped them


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
    robots = [scenario.robot(seed, number) for number in numbers]
    if isinstance(dynamics, Simulator):
        dynamics.chance, dynamics.robots = chance.child("sensors"), robots
    with torch.inference_mode():
        rollout = Rollout(task, dynamics, start, chance, task.settings.action_noise)
        driver = LoopDriver(policy, scenario, rollout, robots, spectator)
        trace = rollout.run(driver).trace().in_world(None)
    stops = Counter(status for status, outcome in zip(driver.statuses, trace.outcome) if outcome == Outcome.TIMEOUT)
    del stops["driving"], stops["escaping"]
    return Batch(trace, 1000 * statistics.median(driver.seconds), list(driver.seconds), driver.loops[0].estimate, stops)


def drive_episodes(
    controller: Controller, scenario: Scenario, episodes: int, seed: int, spectator: Spectator | None = None
) -> Iterator[Batch]:
    """PyBullet episodes on every core. The first runs alone, to be watched by `spectator` and timed."""
    groups = [range(first, min(first + BATCH, episodes)) for first in range(1, episodes, BATCH)]
    with Simulator(scenario, Chance()) as simulator:
        run = partial(simulate, Policy(controller), simulator, scenario, seed)
        yield run(range(1), spectator)
        yield from spread(lambda index: run(groups[index]), range(len(groups)))
