"""Checks P- by replaying backward runs forward in PyBullet."""

import torch

from robolearn.learning.search.backward import BackwardRuns
from robolearn.physics.simulator import Simulator
from robolearn.recipes.choice import recipe_for
from robolearn.robot.chance import Chance
from robolearn.robot.state import wrap
from robolearn.tasks.base import Task

STEPS = 10


def backward_misses(task: Task, backward: BackwardRuns, count: int, chance: Chance) -> tuple[float, float]:
    """The mean error of position and heading with which ten steps forward undo ten steps back.

    The `count` stretches are drawn from the runs as refinement draws its starts.
    """
    whole = torch.nn.functional.pad(backward.run[:-STEPS] == backward.run[STEPS:], (0, STEPS))
    misses, run = [], torch.zeros(1, dtype=torch.long)
    with Simulator(recipe_for(task).scenario(), chance) as simulator:
        for first in chance.weighted(backward.rarity * whole, count)[:, None]:
            robots = simulator.reset(backward.states.take(first)).robots
            for step in range(STEPS):
                robots = simulator.advance(robots, [backward.commands[:, first + step]], run)
            misses.append(robots[0].motion - backward.states.take(first + STEPS).robot.motion)
    miss = torch.cat(misses, 1)
    return float(miss[:2].norm(dim=0).mean()), float(wrap(miss[2]).abs().mean())
