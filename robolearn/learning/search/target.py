"""Finds states in a task's target by asking `succeeded`, and states from which to practise."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State, join
from robolearn.tasks.base import Task

DRAWS = 60_000  # random states at a time
ATTEMPTS = 120
ENOUGH = 3000  # hits, where they have to cover the contexts or times
A_FEW = 50  # hits, otherwise
PATIENT_ATTEMPTS = 10  # after which a single hit is enough to spread from
SPREADINGS = 6
KEPT = 6000
WALKERS = 2000  # states that are put in random places, to see what the memory can hold
WALK = 300  # and how often
MOST_STAGES = 16


class Findings(NamedTuple):
    targets: State  # in the target
    stages: Tensor  # [M, S] the memories on the way to success, last first; no rows if they are not few
    aims: list[State]  # for each stage, states that succeed or begin a later stage
    following: list[int]  # for each stage, the next


class Search:
    """Random states of a task: anywhere in its area, at any time, with the contexts and memories that it can have."""

    def __init__(self, task: Task, chance: Chance) -> None:
        self.task = task
        self._chance = chance
        self._memories: Tensor | None = None
        if task.initial_memory:
            self._memories = self._walked_memories()

    def _walked_memories(self) -> Tensor:
        """The memories [M, N] that states come to hold as their robots are put in one random place after another."""
        chance = self._chance
        state = self.anywhere(WALKERS, chance)
        seen = []
        for _ in range(WALK):
            seen.append(state.memory)
            state = _guessed(state._replace(robots=self.anywhere(WALKERS, chance).robots), chance)
            state = state._replace(memory=self.task.remember(state))
        return torch.cat(seen[:: WALK // 30] + seen[:20], 1).unique(dim=1)

    def anywhere(self, count: int, chance: Chance) -> State:
        """States with our robot anywhere in the area, at rest or on its way to a velocity that it can be commanded."""
        task = self.task
        state = task.starts(min(count, WALKERS), chance).drawn(count, chance)
        x = chance.uniform(task.area.left, task.area.right, count)
        y = chance.uniform(task.area.bottom, task.area.top, count)
        yaw = chance.uniform(-math.pi, math.pi, count)
        robot = Robot.of(torch.cat([torch.stack([x, y, yaw]), self._velocities(count, chance)]))
        state = task.begin(state.with_robot(robot))
        if self._memories is not None:
            state = state._replace(memory=chance.columns(self._memories, count))
        latest = task.step_limit * task.robot.period if task.timed else 0
        return state._replace(time=chance.uniform(0, latest, count))

    def _velocities(self, count: int, chance: Chance) -> Tensor:
        return chance.columns(self.task.commands, count) * chance.uniform(-0.5, 2, count).clamp(0, 1)

    def around(self, states: State, count: int, chance: Chance, spreads: tuple[float, float]) -> State:
        """Some of `states`, moved by a Gaussian whose spread in metres and radians is log-uniform within `spreads`."""
        least, most = spreads
        state = states.drawn(count, chance)
        spread = chance.uniform(math.log(least), math.log(most), count).exp()
        pose = state.robot.pose + spread * chance.normal(3, count) * torch.tensor([[1], [1], [2]])
        velocity = torch.where(chance.happens(0.5, count), state.robot.velocity, self._velocities(count, chance))
        return state.with_robot(Robot.of(torch.cat([pose, velocity])))

    def findings(self) -> Findings | None:
        """None if no state succeeds."""
        task = self.task
        targets = self._hits(task.succeeded, "targets", task.targets(KEPT, self._chance.child("hint")))
        if targets is None:
            return None
        changes = None
        if self._memories is not None and self._memories.shape[-1] <= MOST_STAGES:
            changes = self._hits(lambda state: changes_memory(task, state), "changes")
        if changes is None:
            return Findings(targets, torch.zeros(0, 1), [targets], [0])
        return _staged(targets, changes, task.remember(changes))

    def _hits(self, condition: Callable[[State], Tensor], name: str, hint: State | None = None) -> State | None:
        """Collision-free states that meet a condition: found at random, then spread by small moves."""
        chance = self._chance.child(name)

        def meeting(state: State) -> State:
            state = state.where(condition(state))
            return state.where(self.task.clearance(state) >= 0)

        hits = None if hint is None else meeting(self.task.begin(hint).with_history(0))
        if hits is None or not hits.size:
            hits = self._random_hits(meeting, chance)
        if not hits.size:
            return None
        for _ in range(SPREADINGS):
            kept = hits.drawn(KEPT, chance) if hits.size > KEPT else hits
            hits = join([kept, meeting(self.around(hits, 2 * KEPT, chance, (1e-3, 0.3)))])
        return hits.drawn(KEPT, chance)

    def _random_hits(self, meeting: Callable[[State], State], chance: Chance) -> State:
        found = []
        for attempt in range(ATTEMPTS):
            state = _guessed(self.anywhere(DRAWS, chance), chance)
            found.append(meeting(state))
            few = A_FEW if attempt < PATIENT_ATTEMPTS else 1
            enough = ENOUGH if len(state.context) or self.task.timed else few
            if sum(each.size for each in found) >= enough:
                break
        return join(found)


def changes_memory(task: Task, state: State) -> Tensor:
    return (task.remember(state) != state.memory).any(0)


def _guessed(state: State, chance: Chance) -> State:
    """Half of the poses moved to where people put small targets: round numbers, and numbers of the context."""
    count = state.size
    pose = state.robot.pose
    grain = torch.tensor([0.05, 0.1, 0.5])[chance.integers(3, count)]
    grains = torch.stack([grain, grain, torch.full_like(grain, math.pi / 4)])
    guess = (pose / grains).round() * grains
    if numbers := len(state.context):
        row = (chance.integers(numbers, count) + torch.arange(3)[:, None]) % numbers
        guess = torch.where(chance.happens(0.6, 3, count), state.context.gather(0, row), guess)
    pose = torch.where(chance.happens(0.5, count), guess, pose)
    return state.with_robot(state.robot.with_motion(torch.cat([pose, state.robot.velocity])))


def _staged(targets: State, changes: State, memory_after: Tensor) -> Findings:
    """The stages that lead to the targets' memories, breadth first, through states that are `changes` of memory."""

    def equals(memories: Tensor, stage: list[float]) -> Tensor:
        return (torch.tensor(stage) == memories.T).all(1)

    stages = targets.memory.unique(dim=1).T.tolist()
    aims = [targets.where(equals(targets.memory, stage)) for stage in stages]
    following = list(range(len(stages)))
    for index, stage in enumerate(stages):  # the list grows
        leading = changes.where(equals(memory_after, stage))
        for earlier in leading.memory.unique(dim=1).T.tolist() if leading.size else ():
            if earlier not in stages:
                stages.append(earlier)
                aims.append(leading.where(equals(leading.memory, earlier)))
                following.append(index)
    return Findings(targets, torch.tensor(stages).T, aims, following)
