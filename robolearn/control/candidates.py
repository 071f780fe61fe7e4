"""The candidates of a decision: every action, projected through P (equations 13 to 16)."""

from collections.abc import Callable
from typing import Generic, TypeVar

import torch
from torch import Tensor

from robolearn.control.setup import Setup
from robolearn.robot.braking import stopping_paths
from robolearn.robot.kinematics import path
from robolearn.robot.state import Robot, State, tile
from robolearn.runtime.motion import MOTION_SIZE, SPEED, TURN

Fact = TypeVar("Fact")


class once(Generic[Fact]):
    """`functools.cached_property` without its lock, which in Python 3.11 makes all threads take turns."""

    def __init__(self, compute: Callable[["Candidates"], Fact]) -> None:
        self._compute = compute

    def __get__(self, candidates: "Candidates", owner: type) -> Fact:
        fact = self._compute(candidates)
        setattr(candidates, self._compute.__name__, fact)
        return fact


class Candidates:
    """The next `steps` of B states, with each of A `commands` [2, A] held throughout.

    P_obs moves our robot, once for each command. P_nob moves each other robot once, by its command in `others`: over
    so short a time it cannot react to ours. What several critics need is worked out when the first asks for it.
    """

    def __init__(self, setup: Setup, state: State, commands: Tensor) -> None:
        self.setup = setup
        self.task = setup.task
        self.state = state
        self.commands = commands
        _, self._actions = commands.shape
        self.shape = (self._actions, state.size)
        self.steps = setup.projection.delay + setup.lookahead
        self.others = setup.opponent_commands(state)

        ours = Robot(*(tile(tensor, self._actions) for tensor in state.robot))
        held = commands[..., None].expand(-1, -1, state.size).flatten(1)
        self._motions = self._projected(ours, held)
        self._memories = [tile(self.task.remember(state), self._actions)]  # after each step
        for step in range(self.steps - 1 if len(state.memory) else 0):
            self._memories.append(self.task.remember(self._during(step, step + 1)))

        self.path = self._during(setup.projection.delay, self.steps)
        """The states in which the command has an effect [T * A * B], by step, command and run."""
        last = self.path if setup.lookahead == 1 else self._during(self.steps - 1, self.steps)
        pending = held.expand(len(ours.pending), -1, -1)
        self.final = last.with_robot(last.robot._replace(pending=pending, condition_rows=ours.condition_rows))
        """The successors [A * B]."""

    def _projected(self, ours: Robot, held: Tensor) -> list[Tensor]:
        """Each robot's motions [5, steps, A * B]. All robots go through P in one batch."""
        projection = self.setup.projection
        commands = [held, *self.others]
        everyone = Robot(*(torch.cat(parts, -1) for parts in zip(ours, *self.state.others))) if self.others else ours
        acting = projection.acting_while_held(everyone.pending, torch.cat(commands, 1), self.steps)
        moves, velocities = projection.unroll(everyone.velocity, acting, everyone.condition_rows)
        table = torch.cat([*path(moves, everyone), velocities.transpose(0, 1).flatten(0, 1)])
        sizes = [command.shape[-1] for command in commands]
        own, *theirs = table.reshape(MOTION_SIZE, self.steps, -1).split_with_sizes(sizes, -1)
        return [own, *(tile(motion, self._actions) for motion in theirs)]

    def _during(self, first: int, stop: int) -> State:
        """The states after steps `first` to `stop` - 1, without pending commands."""
        state = self.state
        copies = (stop - first) * self._actions
        robots = tuple(Robot.of(motion[:, first:stop].flatten(1)) for motion in self._motions)
        memory = torch.cat(self._memories[first:stop], 1) if len(state.memory) else torch.zeros(0, copies * state.size)
        later = self.setup.projection.period * torch.arange(first + 1.0, stop + 1)[:, None]
        time = tile(state.time, self._actions) + later
        return State(robots, tile(state.context, copies), memory, time.flatten(), state.world)

    @once
    def speeds(self) -> Tensor:
        """As commanded [A, 1]."""
        return self.commands[SPEED, :, None]

    @once
    def turn_rates(self) -> Tensor:
        """As commanded [A, 1]."""
        return self.commands[TURN, :, None]

    @once
    def features(self) -> Tensor:
        """V's inputs for the successors [F, A * B]."""
        return self.setup.observer.observe(self.final)

    @once
    def progress(self) -> Tensor | None:
        """The level of progress before the decision [B], if the task has one."""
        return self.setup.observer.progress(self.state)

    @once
    def succeeded(self) -> Tensor:
        """1 for the states of `path` that are in the target, and 0 for the others [T, A, B]."""
        return self.task.succeeded(self.path).reshape(-1, *self.shape).float()

    @once
    def clearances(self) -> Tensor:
        """Of the states of `path` [T, A, B]."""
        return self.task.clearance(self.path).reshape(-1, *self.shape)

    @once
    def least_clearance(self) -> Tensor:
        """Along the path, up to its first success [A, B]."""
        after_success = self.succeeded.cumsum(0) > self.succeeded
        return torch.where(after_success, 1.0, self.clearances).amin(0)

    @once
    def fails(self) -> Tensor:
        """Which candidates come nearer to failure than the margin [A, B]."""
        return self.least_clearance < self.setup.margin

    @once
    def stopping(self) -> Robot:
        """The way to rest [T, A + 1, B] after one step of each command, and last that of braking at once."""
        projection = self.setup.projection
        commands = torch.cat([self.commands, torch.zeros(2, 1)], 1)
        steps = self.setup.braking_steps
        return stopping_paths(self.state.robot, commands, projection.response, steps, projection.period)


def apart_from_braking(table: Tensor) -> tuple[Tensor, Tensor]:
    """A table [A + 1, B] over `Candidates.stopping`, as that of the candidates [A, B] and of braking at once [1, B]."""
    return table[:-1], table[-1:]
