"""Backward exploration (the paper's figure 5): runs that begin in the target and go back in time through P-."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.observer import Observer
from robolearn.learning.recipe import Recipe
from robolearn.learning.value.labels import Patterns
from robolearn.models.inverse import InverseProjection
from robolearn.models.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area
from robolearn.robot.state import Robot, State, join, pick, positions_of

RUNS = 20_000  # most meet an obstacle within a few steps
SCRIPTS = 256
LONGEST = 40.0  # seconds
MOST_STATES = 600_000  # runs that have left the target are thinned out to stay under this
UNTHINNED = 20  # steps
FEWEST_RUNS = 100  # to which they are thinned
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

    def patterns(self, observer: Observer, count: int, chance: Chance) -> Patterns:
        index = self.sample(count, chance).unique()
        labels = observer.task.discount ** self.steps_left[index]
        return Patterns(observer.observe(self.states.take(index)), labels, self.run[index])


class Scripts:
    """Random commands played forward through P, which gives velocities that the robot can really have, and no pose.

    Under commands picked at will, P- would drift into others. A place is `SCRIPTS` times a step, plus a script.
    """

    def __init__(self, recipe: Recipe, projection: Projection, steps: int, chance: Chance) -> None:
        commands = recipe.exploration(steps, SCRIPTS, chance)
        acting = commands.roll(projection.delay, 0).lerp(
            commands.roll(projection.history, 0), projection.response.blend
        )
        _, after = projection.unroll(torch.zeros(2, SCRIPTS), acting)
        self.commands = _by_place(commands)
        self.acting = _by_place(acting)
        self.velocities = _by_place(after.roll(1, 0))
        """Before each step."""
        self._slowest, self._fastest = self.velocities.aminmax(dim=1, keepdim=True)
        self._projection = projection

    def undone(self, robot: Robot, place: Tensor, inverse: InverseProjection) -> Robot:
        """The robots before the step at each one's `place` [B]."""
        effort = inverse.effort(pick(self.velocities, place), robot.velocity)
        robot = inverse(robot, pick(self.acting, place), effort, self._projection.period)
        earlier = place - SCRIPTS * torch.arange(self._projection.history, 0, -1)[:, None]
        velocity = robot.velocity.clamp(self._slowest, self._fastest)
        return robot._replace(velocity=velocity, pending=self.commands[:, earlier].transpose(0, 1))


class Front(NamedTuple):
    """Where B backward runs have got to."""

    state: State
    run: Tensor  # [B]
    steps_left: Tensor  # [B] until the target
    place: Tensor  # [B] in the scripts

    def take(self, index: Tensor) -> "Front":
        return Front(self.state.take(index), self.run[index], self.steps_left[index], self.place[index])


@torch.no_grad()
def explore_backward(
    recipe: Recipe, targets: State, projection: Projection, inverse: InverseProjection, chance: Chance
) -> BackwardRuns | None:
    """Backward runs from `targets`, which stop at obstacles and at the edge of the area. None if all stop at once."""
    task = recipe.task
    state = targets.drawn(RUNS, chance)
    longest = min(task.step_limit, task.robot.steps(LONGEST))
    length = task.robot.steps(WARM_UP) + projection.history + 2 * longest
    scripts = Scripts(recipe, projection, length, chance)
    place = (length - 1 - chance.integers(longest, RUNS)) * SCRIPTS + chance.integers(SCRIPTS, RUNS)
    state = state.with_robot(state.robot._replace(velocity=pick(scripts.velocities, place)))

    front = Front(state, torch.arange(RUNS), torch.zeros(RUNS), place)
    going = task.succeeded(state)
    visited = []
    room = MOST_STATES
    for step in range(longest):
        index = positions_of(going)
        if step > UNTHINNED:
            index = index[: max(2 * room // (longest - step + UNTHINNED), FEWEST_RUNS)]
        if not len(index):
            break
        room -= len(index)
        front = front.take(index)
        place = front.place - SCRIPTS
        robot = scripts.undone(front.state.robot, place, inverse)
        state = front.state.with_robot(robot)._replace(time=(front.state.time - projection.period).relu())

        in_target = task.succeeded(state)
        came_back = in_target & (front.steps_left > 0)
        going = (task.clearance(state) >= recipe.margin) & ~came_back & _within(task.area, robot)
        front = Front(state, front.run, front.steps_left + ~in_target, place)
        visited.append(front.take(positions_of(going & ~in_target)))
    if not any(len(front.run) for front in visited):
        return None
    return _in_forward_order(visited[::-1], scripts, task.area)


def _by_place(table: Tensor) -> Tensor:
    """From [T, 2, SCRIPTS] to [2, places]."""
    return table.transpose(0, 1).flatten(1)


def _within(area: Area, robot: Robot) -> Tensor:
    return (area.left < robot.x) & (robot.x < area.right) & (area.bottom < robot.y) & (robot.y < area.top)


def _in_forward_order(fronts: list[Front], scripts: Scripts, area: Area) -> BackwardRuns:
    """`fronts` are forward in time."""
    states, *tables = zip(*fronts)
    everything = Front(join(states), *(torch.cat(table) for table in tables))
    everything = everything.take(everything.run.argsort(stable=True))
    robot = everything.state.robot
    column = ((robot.x - area.left) / (area.right - area.left) * CELLS).long()
    row = ((robot.y - area.bottom) / (area.top - area.bottom) * CELLS).long()
    cell = column * CELLS + row
    commands = pick(scripts.commands, everything.place)
    return BackwardRuns(everything.state, commands, everything.steps_left, everything.run, 1 / cell.bincount()[cell])
