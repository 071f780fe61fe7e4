"""Exploration: random actions, each held for a random time."""

import math

import torch

from robolearn.control.processes import spread
from robolearn.control.rollout import Rollout, Trace
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics
from robolearn.robot.state import State
from robolearn.tasks.base import Task

ENCOUNTER = 2.5  # seconds that a run from a scattered state lasts
BATCH = 5  # runs simulated side by side
RUNS_AT_LEAST = 10  # a budget is shared among this many runs or more, so that no one run spends it


def explore(task: Task, dynamics: Dynamics, count: int, chance: Chance, budget: float = math.inf) -> Trace:
    """`count` exploration runs at once, cut short if together they would take more than `budget` steps."""
    script = task.exploration(task.step_limit, count, chance)

    def driver(measured: State, step: int, runs: torch.Tensor) -> torch.Tensor:
        return script[step][:, runs]

    # An opponent that has to be learned from few steps shows most of its rule in the task's scattered states.
    start = task.scattered(count, chance) if task.settings.learns_opponent and budget < math.inf else None
    longest = min(task.step_limit, 2 * budget / RUNS_AT_LEAST, task.robot.steps(ENCOUNTER) if start else math.inf)
    rollout = Rollout(task, dynamics, start or task.exploration_starts(count, chance), chance)
    return rollout.run(driver, budget, longest).trace()


def explore_in_pybullet(task: Task, chance: Chance, runs: int, budget: int | None) -> Trace:
    """`runs` whole runs or, given a `budget`, as many as fit in that many steps."""
    world = task.exploration_starts(1, Chance()).world  # it is too large to come back from a worker with each trace
    with Simulator(task.scenario(), chance) as simulator:

        def job(index: int, count: int = BATCH, left: float = budget or math.inf) -> Trace:
            simulator.chance = chance.child("sensors", index)
            return explore(task, simulator, count, chance.child(index), left).in_world(None)

        if budget is None:
            counts = [min(BATCH, runs - first) for first in range(0, runs, BATCH)]
            return Trace.joined(list(spread(lambda index: job(index, counts[index]), range(len(counts))))).in_world(
                world
            )
        parts: list[Trace] = []
        while (left := budget - sum(int(part.length.sum()) for part in parts)) >= 5 * RUNS_AT_LEAST:
            sure = range(len(parts), len(parts) + left // (BATCH * task.step_limit))  # batches that cannot overspend
            parts += spread(job, sure) if sure else [job(len(parts), left=left)]
        return Trace.joined(parts).in_world(world)
