"""Runs episodes, in PyBullet on every core or inside a robot model, and sums them up."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch

from robolearn.config.robot import CONTROL_STEP
from robolearn.control.controller import Controller
from robolearn.control.parallel import spread
from robolearn.control.pilot import Pilot, Spectator
from robolearn.control.rollout import Outcome, Rollout, Trace
from robolearn.physics.simulator import BATCH, Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join
from robolearn.tasks.base import Task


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


def episode_start(task: Task, seed: int, episode: int) -> State:
    """The start of one evaluation episode. It depends on nothing but the seed and the episode's number."""
    return task.starts(1, Chance(seed, "episode", episode))


def simulate(
    controller: Controller, simulator: Simulator, start: State, chance: Chance, spectator: Spectator | None = None
) -> tuple[Trace, list[float]]:
    """One batch of PyBullet episodes, and the seconds that each decision took."""
    simulator.chance = chance.child("sensors")
    pilot, task = Pilot(controller, spectator), simulator.task
    with torch.inference_mode():
        return Rollout(task, simulator, start, chance, task.settings.action_noise).run(pilot).trace(), pilot.seconds


def batches(episodes: int) -> list[range]:
    """The first episode runs alone, to be watched and timed. The rest go in batches that fit the simulator."""
    return [range(1), *(range(first, min(first + BATCH, episodes)) for first in range(1, episodes, BATCH))]


def drive_episodes(
    controller: Controller, world: Task, episodes: int, seed: int, spectator: Spectator | None = None
) -> Iterator[tuple[Trace, list[float]]]:
    """The results of `simulate` for each batch. `world` is the task as simulated, which the controller's need not be."""
    groups = batches(episodes)
    with Simulator(world, Chance()) as simulator:

        def job(index: int) -> tuple[Trace, list[float]]:
            start = join([episode_start(world, seed, episode) for episode in groups[index]])
            return simulate(controller, simulator, start, Chance(seed, "batch", index), None if index else spectator)

        yield job(0)
        yield from spread(job, range(1, len(groups)))


def imagine(controller: Controller, start: State, chance: Chance, noise: float, margin: float = 0.0) -> Rollout:
    """Episodes inside the controller's own model of the world."""
    with torch.inference_mode():
        task = controller.task
        rollout = Rollout(task, controller.projection, start, chance, noise, margin, controller.opponent_commands)
        return rollout.run(Pilot(controller))
