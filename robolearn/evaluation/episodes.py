"""Runs episodes, in PyBullet on every core or inside a robot model, and sums them up."""

import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch

from robolearn.control.policy import Policy
from robolearn.control.processes import spread
from robolearn.control.rollout import Rollout
from robolearn.control.trace import Outcome, Trace
from robolearn.evaluation.driver import LoopDriver, Spectator
from robolearn.evaluation.opponents import Guess
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics
from robolearn.runtime.estimation.robot import RobotReport
from robolearn.runtime.status import Status
from robolearn.tasks.scenario import Scenario

BATCH = 8
"""Episodes simulated side by side. They share the controller's work, but each world costs 34 MB."""


class Batch(NamedTuple):
    trace: Trace
    seconds: list[float]  # that each step took to decide for the whole batch
    estimate: RobotReport | None  # of the first run's robot, as its pilot had it in the end
    stops: Counter[str]  # the statuses with which the robots of runs that ran out of time had been stopped
    guesses: list[Guess]  # at each run's hidden context, if the task has one

    @property
    def decision_ms(self) -> float:
        return round(1000 * statistics.median(self.seconds), 3)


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
        won = outcome == Outcome.SUCCESS
        return cls(
            episodes=len(outcome),
            successes=int(won.sum()),
            collisions=int((outcome == Outcome.COLLISION).sum()),
            timeouts=int((outcome == Outcome.TIMEOUT).sum()),
            mean_time=round(float(length[won].double().mean()) * period, 3) if won.any() else None,
            decision_ms=decision_ms,
        )

    def __str__(self) -> str:
        time = "" if self.mean_time is None else f", in {self.mean_time:.2f} s on average"
        return (
            f"{self.successes} of {self.episodes} episodes succeeded{time} "
            f"({self.collisions} collided, {self.timeouts} timed out)"
        )


@torch.inference_mode()
def simulate(
    policy: Policy,
    dynamics: Dynamics,
    scenario: Scenario,
    seed: int,
    numbers: range,
    spectator: Spectator | None = None,
) -> Batch:
    """The episodes with these `numbers`, side by side."""
    task = scenario.task
    chance = Chance(seed, "noise", numbers.start)
    robots = [scenario.robot(seed, number) for number in numbers]
    if isinstance(dynamics, Simulator):
        dynamics.equip(chance.child("sensors"), robots)
    rollout = Rollout(task, dynamics, scenario.starts(seed, numbers), chance, task.settings.action_noise)
    driver = LoopDriver(policy, scenario, rollout, robots, spectator)
    trace = rollout.run(driver).trace().in_world(None)
    stops = Counter(status for status, outcome in zip(driver.statuses, trace.outcome) if outcome == Outcome.TIMEOUT)
    del stops[Status.DRIVING], stops[Status.ESCAPING]
    return Batch(trace, list(driver.seconds), driver.pilots[0].estimate, stops, driver.guesses())


def drive_episodes(
    policy: Policy, scenario: Scenario, episodes: int, seed: int, spectator: Spectator | None = None
) -> Iterator[Batch]:
    """PyBullet episodes on every core. The first runs alone, to be watched by `spectator` and timed."""
    groups = [range(first, min(first + BATCH, episodes)) for first in range(1, episodes, BATCH)]
    with Simulator(scenario, Chance()) as simulator:
        run = partial(simulate, policy, simulator, scenario, seed)
        yield run(range(1), spectator)
        yield from spread(lambda index: run(groups[index]), range(len(groups)))
