"""Backward exploration (the paper's figure 5): runs that begin in the target and go back in time through P-."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.learning.labels import Patterns
from robolearn.models.inverse import InverseProjection
from robolearn.models.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join, pick
from robolearn.tasks.base import Task

RUNS = 20_000  # most meet an obstacle within a few steps
SCRIPTS = 256
LONGEST = 40.0  # seconds
MOST_STATES = 600_000  # runs that have left the target are thinned out to stay under this
WARM_UP = 3.0  # seconds in which a script gets up to speed
CELLS = 24  # along each side of the task's area, for telling rarely visited places from common ones


class BackwardRuns(NamedTuple):
    """N states from which the target can be reached, sorted by run and then forward in time."""

    states: State
    commands: Tensor  # [2, N] to send in each state, to arrive in the next
    steps_left: Tensor  # [N] until the target
    run: Tensor  # [N]
    rarity: Tensor  # [N] the reciprocal of the number of states in the same place

    def sample(self, count: int, chance: Chance) -> Tensor:
        """Positions of `count` states, spread evenly over the places that any run reached."""
        return chance.weighted(self.rarity, count)

    def patterns(self, task: Task, count: int, chance: Chance) -> Patterns:
        index = self.sample(count, chance).unique()
        return Patterns(task.observe(self.states.take(index)), task.discount ** self.steps_left[index], self.run[index])


@torch.no_grad()
def explore_backward(
    task: Task, targets: State, projection: Projection, inverse: InverseProjection, chance: Chance
) -> BackwardRuns | None:
    """Backward runs from `targets`, which stop at obstacles and at the edge of the area. None if all stop at once.

    Under commands picked at will, P- drifts into velocities that the robot never has. So commands and efforts come
    from scripts: random actions played forward through P, which fixes reachable velocities and no pose.
    """
    state, history, delay = targets.drawn(RUNS, chance), projection.history, projection.delay
    span = min(task.step_limit, task.robot.steps(LONGEST))
    length = task.robot.steps(WARM_UP) + history + 2 * span
    commands = task.exploration(length, SCRIPTS, chance)
    acting = commands.roll(delay, 0).lerp(commands.roll(history, 0), projection.response.blend)
    velocities = projection.unroll(torch.zeros(2, SCRIPTS), acting)[1].roll(1, 0)  # before each step
    commands, acting, velocities = (table.transpose(0, 1).flatten(1) for table in (commands, acting, velocities))
    slowest, fastest = velocities.aminmax(dim=1, keepdim=True)

    place = (length - 1 - chance.integers(span, RUNS)) * SCRIPTS + chance.integers(SCRIPTS, RUNS)
    state = state._replace(robots=(state.robot._replace(velocity=pick(velocities, place)),))
    run, steps_left, going = torch.arange(RUNS), torch.zeros(RUNS), task.succeeded(state)
    visited, area, room = [], task.area, MOST_STATES
    for step in range(span):
        index = going.nonzero()[:, 0]
        index = index[: max(2 * room // (span - step + 20), 100)] if step > 20 else index
        room -= len(index)
        if not len(index):
            break
        state, run, steps_left, place = state.take(index), run[index], steps_left[index], place[index] - SCRIPTS
        effort = inverse.effort(pick(velocities, place), state.robot.velocity)
        robot = inverse(state.robot, pick(acting, place), effort, projection.period)
        pending = commands[:, place - SCRIPTS * torch.arange(history, 0, -1)[:, None]].transpose(0, 1)
        robot = robot._replace(velocity=robot.velocity.clamp(slowest, fastest), pending=pending)
        state = state._replace(robots=(robot,), time=(state.time - projection.period).relu())
        inside = task.succeeded(state)
        going = (task.clearance(state) >= task.margin) & ~(inside & (steps_left > 0))
        going &= (area.left < robot.x) & (robot.x < area.right) & (area.bottom < robot.y) & (robot.y < area.top)
        steps_left = steps_left + ~inside
        kept = (going & ~inside).nonzero()[:, 0]
        visited.append((state.take(kept), pick(commands, place[kept]), steps_left[kept], run[kept]))
    if not any(len(each[3]) for each in visited):
        return None

    parts = list(zip(*reversed(visited)))
    run, order = torch.cat(parts[3]).sort(stable=True)
    states = join(parts[0]).take(order)
    column = ((states.robot.x - area.left) / (area.right - area.left) * CELLS).long()
    cell = column * CELLS + ((states.robot.y - area.bottom) / (area.top - area.bottom) * CELLS).long()
    sent, steps_left = pick(torch.cat(parts[1], 1), order), torch.cat(parts[2])[order]
    return BackwardRuns(states, sent, steps_left, run, 1 / cell.bincount()[cell])
