"""Runs episodes, in PyBullet on every core or inside a robot model, and sums them up."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch

from robolearn.config.robot import CONTROL_STEP
from robolearn.control.controller import Controller
from robolearn.control.pilot import Pilot, Spectator
from robolearn.control.processes import spread
from robolearn.control.rollout import Outcome, Rollout, Trace
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.state import State
from robolearn.tasks.base import Task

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
    def of(cls, outcome: torch.Tensor, length: torch.Tensor, decision_ms: float | None = None) -> "Evaluation":
        counts = [int((outcome == kind).sum()) for kind in (Outcome.SUCCESS, Outcome.COLLISION, Outcome.TIMEOUT)]
        steps = length[outcome == Outcome.SUCCESS].double().mean()
        mean_time = round(float(steps) * CONTROL_STEP, 3) if counts[0] else None
        return cls(len(outcome), counts[0], counts[1], counts[2], mean_time, decision_ms)

    def __str__(self) -> str:
        time = "" if self.mean_time is None else f", in {self.mean_time:.2f} s on average"
        return (
            f"{self.successes} of {self.episodes} episodes succeeded{time} "
            f"({self.collisions} collided, {self.timeouts} timed out)"
        )


def simulate(
    controller: Controller,
    simulator: Simulator,
    world: Task,
    seed: int,
    numbers: range,
    spectator: Spectator | None = None,
) -> Batch:
    """The episodes with these `numbers`, side by side, in the task as simulated: the `world`."""
    chance = Chance(seed, "noise", numbers[0])
    world, start = world.episodes(seed, numbers)
    simulator.task, simulator.chance = world, chance.child("sensors")
    pilot = Pilot(controller.facing(world), spectator)
    with torch.inference_mode():
        trace = Rollout(world, simulator, start, chance, world.settings.action_noise).run(pilot).trace()
    return Batch(trace, 1000 * statistics.median(pilot.seconds))


def drive_episodes(
    controller: Controller, world: Task, episodes: int, seed: int, spectator: Spectator | None = None
) -> Iterator[Batch]:
    """PyBullet episodes on every core. The first runs alone, to be watched by `spectator` and timed."""
    groups = [range(first, min(first + BATCH, episodes)) for first in range(1, episodes, BATCH)]
    with Simulator(world, Chance()) as simulator:
        yield simulate(controller, simulator, world, seed, range(1), spectator)
        yield from spread(lambda index: simulate(controller, simulator, world, seed, groups[index]), range(len(groups)))


def imagine(controller: Controller, start: State, chance: Chance, noise: float) -> Rollout:
    """Episodes inside the controller's own model of the world."""
    rollout = Rollout(controller.task, controller.projection, start, chance, noise, 0.0, controller.opponent_commands)
    return rollout.run(Pilot(controller))
