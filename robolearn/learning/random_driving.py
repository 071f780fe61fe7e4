"""Scripts of random commands, each held for a random time."""

from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.tasks.base import Task, turning_at

MEAN_HOLD = 1.0  # seconds


def random_actions(task: Task, steps: int, count: int, chance: Chance) -> Tensor:
    """The commands [steps, 2, count] of `count` runs, drawn from the task's actions."""
    _, actions = task.commands.shape
    return held(task.commands[:, chance.integers(actions, steps, count)], task.robot.period, chance)


def random_turns(task: Task, spread: float, steps: int, count: int, chance: Chance) -> Tensor:
    """The commands [steps, 2, count] of `count` runs at the task's speed, with turn rates drawn from a Gaussian."""
    draws = turning_at(spread * chance.normal(steps, count), task)
    return held(draws.transpose(0, 1), task.robot.period, chance)


def held(draws: Tensor, period: float, chance: Chance) -> Tensor:
    """Commands [T, 2, B] that hold each of `draws` [2, T, B] in turn."""
    _, steps, count = draws.shape
    current = chance.happens(period / MEAN_HOLD, steps, count).cumsum(0).clamp_max(steps - 1)
    return draws.gather(1, current.expand(2, -1, -1)).transpose(0, 1)
