"""Finds states in a task's target by asking `succeeded`, and states from which to practise."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State, join
from robolearn.tasks.base import Task

DRAWS, ATTEMPTS, ENOUGH = 60_000, 120, 3000  # random states at a time; how often; hits for which the search goes on
KEPT = 6000
WALKERS, WALK = 2000, 300  # states that are put in random places, and how often, to see what the memory can hold
MOST_STAGES = 16


class Findings(NamedTuple):
    targets: State  # in the target
    stages: Tensor  # [M, S] the memories on the way to success, last first; no rows if they are not few
    aims: list[State]  # for each stage, states that succeed or begin a later stage
    following: list[int]  # for each stage, the next


class Search:
    """Random states of a task: anywhere in its area, at any time, with the contexts and memories that it can have."""

    def __init__(self, task: Task, chance: Chance) -> None:
        self.task, self.chance = task, chance
        self.memories: Tensor | None = None
        if task.initial_memory:
            state, seen = self.anywhere(WALKERS, chance), []
            for _ in range(WALK):
                seen.append(state.memory)
                state = self._guessed(state._replace(robots=self.anywhere(WALKERS, chance).robots), chance)
                state = state._replace(memory=task.remember(state))
            self.memories = torch.cat(seen[:: WALK // 30] + seen[:20], 1).unique(dim=1)

    def anywhere(self, count: int, chance: Chance) -> State:
        """States with our robot anywhere in the area, at rest or on its way to a velocity that it can be commanded."""
        task, (left, right, bottom, top) = self.task, self.task.area
        state = task.starts(min(count, WALKERS), chance).drawn(count, chance)
        pose = [chance.uniform(*span, count) for span in ((left, right), (bottom, top), (-math.pi, math.pi))]
        state = task.begin(state.with_robot(Robot.of(torch.cat([torch.stack(pose), self._velocities(count, chance)]))))
        if self.memories is not None:
            state = state._replace(memory=self.memories[:, chance.integers(self.memories.shape[1], count)])
        return state._replace(time=chance.uniform(0, task.timed * task.step_limit * task.robot.period, count))

    def _velocities(self, count: int, chance: Chance) -> Tensor:
        commands = self.task.commands
        return commands[:, chance.integers(commands.shape[1], count)] * chance.uniform(-0.5, 2, count).clamp(0, 1)

    def around(self, states: State, count: int, chance: Chance, spreads: tuple[float, float]) -> State:
        """Some of `states`, moved by a Gaussian whose spread in metres and radians is log-uniform within `spreads`."""
        state = states.drawn(count, chance)
        spread = chance.uniform(math.log(spreads[0]), math.log(spreads[1]), count).exp()
        pose = state.robot.motion[:3] + spread * chance.normal(3, count) * torch.tensor([[1], [1], [2]])
        velocity = torch.where(chance.happens(0.5, count), state.robot.velocity, self._velocities(count, chance))
        return state.with_robot(Robot.of(torch.cat([pose, velocity])))

    def _guessed(self, state: State, chance: Chance) -> State:
        """Half of the poses moved to where people put small targets: round numbers, and numbers of the context."""
        motion, count = state.robot.motion, state.size
        grain = torch.tensor([0.05, 0.1, 0.5])[chance.integers(3, count)]
        grains = torch.stack([grain, grain, torch.full_like(grain, math.pi / 4)])
        guess = (motion[:3] / grains).round() * grains
        if numbers := len(state.context):
            row = (chance.integers(numbers, count) + torch.arange(3)[:, None]) % numbers
            guess = torch.where(chance.happens(0.6, 3, count), state.context.gather(0, row), guess)
        motion[:3] = torch.where(chance.happens(0.5, count), guess, motion[:3])
        return state.with_robot(state.robot.with_motion(motion))

    def _hits(self, condition: Callable[[State], Tensor], name: str, hint: State | None = None) -> State | None:
        """Collision-free states that meet a condition: found at random, then spread by small moves."""
        chance, found = self.chance.child(name), []

        def add(state: State) -> int:
            state = state.where(condition(state))
            found.append(state.where(self.task.clearance(state) >= 0))
            return sum(each.size for each in found)

        hinted = hint is not None and add(self.task.begin(hint).with_history(0))
        for attempt in range(0 if hinted else ATTEMPTS):
            # Without a context one hit is enough to spread from. With one, the hits have to cover the contexts.
            state = self._guessed(self.anywhere(DRAWS, chance), chance)
            if add(state) >= (ENOUGH if len(state.context) or self.task.timed else 50 if attempt < 10 else 1):
                break
        for _ in range(6):
            if not (hits := join(found)).size:
                return None
            found = [hits.drawn(min(KEPT, hits.size), chance) if hits.size > KEPT else hits]
            add(self.around(hits, 2 * KEPT, chance, (1e-3, 0.3)))
        return join(found).drawn(KEPT, chance)

    def findings(self) -> Findings | None:
        """None if no state succeeds."""
        task = self.task
        targets = self._hits(task.succeeded, "targets", task.targets(KEPT, self.chance.child("hint")))
        if targets is None:
            return None
        unstaged = Findings(targets, targets.memory[:0, :1], [targets], [0])
        if self.memories is None or self.memories.shape[1] > MOST_STAGES:
            return unstaged
        changes = self._hits(lambda state: (task.remember(state) != state.memory).any(0), "changes")
        if changes is None:
            return unstaged
        stages = targets.memory.unique(dim=1).T.tolist()
        aims = [targets.where((torch.tensor(stage) == targets.memory.T).all(1)) for stage in stages]
        following, after = list(range(len(stages))), task.remember(changes)
        for index, stage in enumerate(stages):  # breadth first, as the list grows
            leading = changes.where((torch.tensor(stage) == after.T).all(1))
            for earlier in leading.memory.unique(dim=1).T.tolist() if leading.size else ():
                if earlier not in stages:
                    stages.append(earlier)
                    aims.append(leading.where((torch.tensor(earlier) == leading.memory.T).all(1)))
                    following.append(index)
        return Findings(targets, torch.tensor(stages).T, aims, following)
