"""The projection of a whole state (equations 13 to 16), for every action at once."""

from collections.abc import Sequence

import torch
from torch import Tensor

from robolearn.models.projection import Projection
from robolearn.robot.kinematics import path
from robolearn.robot.state import Robot, State, tile
from robolearn.tasks.base import Task


class Forecast:
    """The next `steps` of B states, under each of the task's A actions.

    P_obs moves our robot, once for each action. P_nob moves each other robot once, by the command in `others`: over so
    short a time it cannot react to ours. Both are P, so they share one batch. `during` and `final` are the merge.
    """

    def __init__(self, task: Task, projection: Projection, state: State, others: Sequence[Tensor], steps: int) -> None:
        self.task, self.state, self.steps, self.actions = task, state, steps, task.commands.shape[1]
        self.commands = [task.commands[..., None].expand(-1, -1, state.size).flatten(1), *others]
        everyone = Robot(*(tile(tensor, self.actions) for tensor in state.robot))
        if others:
            everyone = Robot(*(torch.cat(parts, -1) for parts in zip(everyone, *state.robots[1:])))
        acting = projection.acting_while_held(everyone.pending, torch.cat(self.commands, 1), steps)
        moves, velocities = projection.unroll(everyone.velocity, acting)
        x, y, yaw = path(moves, everyone)
        table = torch.cat([x, y, yaw, velocities.transpose(0, 1).flatten(0, 1)]).reshape(5, steps, -1)
        ours, *theirs = table.split_with_sizes([command.shape[1] for command in self.commands], -1)
        self.motions = [ours, *(tile(motion, self.actions) for motion in theirs)]
        """For each robot: x, y, yaw, v and w [5, T, A * B]."""
        self._merged: dict[tuple[int, int], State] = {}

    def during(self, first: int, stop: int) -> State:
        """The states after steps `first` to `stop` - 1, in one batch by step, action and run. They have no history."""
        if (first, stop) not in self._merged:
            self._merged[first, stop] = self._merge(first, stop)
        return self._merged[first, stop]

    def _merge(self, first: int, stop: int) -> State:
        count = (stop - first) * self.actions
        nothing = self.state.memory.new_zeros(0, count * self.state.size)
        motions = (motion[:, first:stop].flatten(1) for motion in self.motions)
        robots = (Robot(each[0], each[1], each[2], each[3:], nothing.reshape(0, 2, each.shape[1])) for each in motions)
        return State(tuple(robots), tile(self.state.context, count), nothing)

    def final(self) -> State:
        """The whole state after the last step [A * B]."""
        task, last = self.task, self.during(self.steps - 1, self.steps)
        ours = last.robot._replace(pending=self.commands[0].expand(len(self.state.robot.pending), -1, -1))
        memory = last.memory
        if task.memory_steps:
            memory = tile(task.remember(self.state), self.actions)
            if self.steps > 1:
                newer = task.memorable(self.during(0, self.steps - 1)).unflatten(1, (self.steps - 1, -1))
                memory = torch.cat([memory, newer.transpose(0, 1).flatten(0, 1)])[-memory.shape[0] :]
        return State((ours, *last.robots[1:]), last.context, memory)
