"""The candidates of a decision: every action, projected through P (equations 13 to 16)."""

from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from robolearn.robot.braking import stopping_paths
from robolearn.robot.kinematics import path
from robolearn.robot.state import Robot, State, tile

if TYPE_CHECKING:
    from robolearn.control.controller import Controller


class Candidates:
    """The next `steps` of B states, with each of A `commands` [2, A] held throughout.

    P_obs moves our robot, once for each command. P_nob moves each other robot once, by its command in `others`: over
    so short a time it cannot react to ours. Both are P, so they share one batch. What several critics need is cached.
    """

    def __init__(self, controller: "Controller", state: State, commands: Tensor) -> None:
        self.task, self.projection, self.state, self.commands = controller.task, controller.projection, state, commands
        self.steps, self.shape = self.projection.delay + controller.lookahead, (commands.shape[1], state.size)
        self.others, self.progress = controller.opponent_commands(state), self.task.progress(state)
        self.braking_steps = controller.braking_steps
        held = [commands[..., None].expand(-1, -1, state.size).flatten(1), *self.others]
        everyone = Robot(*(tile(tensor, self.shape[0]) for tensor in state.robot))
        if self.others:
            everyone = Robot(*(torch.cat(parts, -1) for parts in zip(everyone, *state.robots[1:])))
        acting = self.projection.acting_while_held(everyone.pending, torch.cat(held, 1), self.steps)
        moves, velocities = self.projection.unroll(everyone.velocity, acting, everyone.condition)
        table = torch.cat([*path(moves, everyone), velocities.transpose(0, 1).flatten(0, 1)]).reshape(5, self.steps, -1)
        ours, *theirs = table.split_with_sizes([command.shape[1] for command in held], -1)
        self._motions = [ours, *(tile(motion, self.shape[0]) for motion in theirs)]  # each [5, T, A * B]
        self._memories = [tile(self.task.remember(state), self.shape[0])]  # after each step
        for step in range(self.steps - 1 if len(state.memory) else 0):
            self._memories.append(self.task.remember(self._during(step, step + 1)))
        self.path = self._during(self.projection.delay, self.steps)
        """The states in which the command has an effect [T * A * B], by step, command and run."""
        last = self.path if controller.lookahead == 1 else self._during(self.steps - 1, self.steps)
        pending, condition = held[0].expand(len(state.robot.pending), -1, -1), everyone.condition[:, : last.size]
        self.final = last.with_robot(last.robot._replace(pending=pending, condition=condition))
        """The successors [A * B]."""

    def _during(self, first: int, stop: int) -> State:
        """The states after steps `first` to `stop` - 1, without pending commands."""
        state, count = self.state, (stop - first) * self.shape[0]
        robots = tuple(Robot.of(motion[:, first:stop].flatten(1)) for motion in self._motions)
        memory = torch.cat(self._memories[first:stop], 1) if len(state.memory) else torch.zeros(0, count * state.size)
        time = tile(state.time, self.shape[0]) + self.projection.period * torch.arange(first + 1.0, stop + 1)[:, None]
        return State(robots, tile(state.context, count), memory, time.flatten(), state.world)

    @cached_property
    def features(self) -> Tensor:
        """V's inputs for the successors [F, A * B]."""
        return self.task.observe(self.final)

    @cached_property
    def succeeded(self) -> Tensor:
        """Which states of `path` are in the target [T, A, B]."""
        return self.task.succeeded(self.path).reshape(-1, *self.shape)

    @cached_property
    def stopping(self) -> Robot:
        """The way to rest [T, A + 1, B] after one step of each command. The last is braking at once."""
        response, commands = self.projection.response, torch.cat([self.commands, torch.zeros(2, 1)], 1)
        return stopping_paths(self.state.robot, commands, response, self.braking_steps, self.projection.period)
