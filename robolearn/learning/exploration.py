"""Exploration: the recipe's first runs, in PyBullet or in a robot model."""

import math

from robolearn.control.processes import spread
from robolearn.control.rollout import Rollout
from robolearn.control.trace import Trace
from robolearn.learning.recipe import Recipe
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics

ENCOUNTER = 2.5  # seconds that a run from a scattered state lasts
BATCH = 5  # runs simulated side by side
RUNS_AT_LEAST = 10  # a budget is shared among this many runs or more, so that no one run spends it
WORTH_A_BATCH = 5 * RUNS_AT_LEAST  # steps; a smaller rest of the budget is left


def explore(recipe: Recipe, dynamics: Dynamics, count: int, chance: Chance, budget: float = math.inf) -> Trace:
    """`count` exploration runs at once, cut short if together they would take more than `budget` steps."""
    task = recipe.task
    driver = recipe.explorer(count, chance)
    longest = min(task.step_limit, 2 * budget / RUNS_AT_LEAST)
    # An opponent that has to be learned from few steps shows most of its rule in the task's scattered states.
    start = task.scattered(count, chance) if task.settings.learns_opponent and budget < math.inf else None
    if start is None:
        start = recipe.exploration_starts(count, chance)
    else:
        longest = min(longest, task.robot.steps(ENCOUNTER))
    return Rollout(task, dynamics, start, chance).run(driver, budget, longest).trace()


def explore_in_pybullet(recipe: Recipe, chance: Chance, runs: int, budget: int | None) -> Trace:
    """`runs` whole runs or, given a `budget`, as many as fit in that many steps."""
    world = recipe.exploration_starts(1, Chance()).world  # it is too large to come back from a worker with each trace
    with Simulator(recipe.scenario(), chance) as simulator:

        def batch(index: int, count: int = BATCH, left: float = budget or math.inf) -> Trace:
            simulator.equip(chance.child("sensors", index))
            return explore(recipe, simulator, count, chance.child(index), left).in_world(None)

        parts: list[Trace] = []
        if budget is None:
            counts = [min(BATCH, runs - first) for first in range(0, runs, BATCH)]
            parts += spread(lambda index: batch(index, counts[index]), range(len(counts)))
        else:
            while (left := budget - sum(int(part.length.sum()) for part in parts)) >= WORTH_A_BATCH:
                affordable = left // (BATCH * recipe.task.step_limit)  # batches, however long their runs
                if affordable:
                    parts += spread(batch, range(len(parts), len(parts) + affordable))
                else:
                    parts.append(batch(len(parts), left=left))
    return Trace.joined(parts).in_world(world)
