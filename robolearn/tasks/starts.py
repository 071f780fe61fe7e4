"""Which states a run may begin in."""

import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join
from robolearn.runtime.errors import RobolearnError
from robolearn.tasks.base import Task

ATTEMPTS = 1000
ATTEMPTS_WITH_MARGIN = 10  # after which a start need only be clear of failure


def is_terminal(task: Task, state: State, margin: float = 0.0) -> Tensor:
    """Which states [B] are in the target, or nearer to failure than `margin`."""
    return task.succeeded(state) | (task.clearance(state) < margin)


def open_starts(task: Task, count: int, chance: Chance, margin: float = 0.0) -> State:
    """`count` of the task's starts that are not terminal, and if there are any such, at least `margin` from failure."""
    drawn = task.starts(count, chance)
    for attempt in range(ATTEMPTS):
        wanted = margin if attempt < ATTEMPTS_WITH_MARGIN else 0
        usable = drawn.where(~is_terminal(task, task.begin(drawn), wanted))
        if usable.size >= count:
            return usable.take(torch.arange(count))
        drawn = join([usable, task.starts(count, chance)])
    raise RobolearnError(f"{type(task).__name__}.starts() gives only states that are terminal already")
