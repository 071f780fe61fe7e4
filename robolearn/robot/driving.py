"""Driving data at the control rate, whether it came from PyBullet or from a real robot's log."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.robot import LONGEST_DEAD_TIME, steps_in
from robolearn.robot.kinematics import path, step_between
from robolearn.robot.state import positions_of
from robolearn.runtime.motion import POSE, VELOCITY


class Windows(NamedTuple):
    """W stretches of T steps each, to predict from their first state and their commands."""

    velocity: Tensor  # [2, W] at the start
    commands: Tensor  # [H + T, 2, W] those within the longest dead time before the start, then those within
    poses: Tensor  # [T, 3, W] after each step, relative to the start
    velocities: Tensor  # [T, 2, W] after each step

    @property
    def history(self) -> int:
        return len(self.commands) - len(self.poses)

    def delayed(self, steps: int) -> Tensor:
        """The command that acts in each step [T, 2, W] after a dead time of whole `steps`."""
        first = self.history - steps
        return self.commands[first : first + len(self.poses)]


class Driving(NamedTuple):
    """N samples in time order. Samples with the same `run` are one control step apart."""

    motion: Tensor  # [5, N] measured x, y, yaw, v and w
    command: Tensor  # [2, N] sent at that moment
    run: Tensor  # [N] never falls
    period: float

    @classmethod
    def joined(cls, parts: Sequence["Driving"]) -> "Driving":
        runs = []
        first_run = 0
        for part in parts:
            runs.append(part.run + first_run)
            if len(part.run):
                first_run += int(part.run.max()) + 1
        motion = torch.cat([part.motion for part in parts], 1)
        command = torch.cat([part.command for part in parts], 1)
        return cls(motion, command, torch.cat(runs), parts[0].period)

    @property
    def pose(self) -> Tensor:
        return self.motion[POSE]

    @property
    def velocity(self) -> Tensor:
        return self.motion[VELOCITY]

    def where(self, mask: Tensor) -> "Driving":
        return Driving(self.motion[:, mask], self.command[:, mask], self.run[mask], self.period)

    def steps(self, seconds: float) -> int:
        return steps_in(seconds, self.period)

    def starts(self, steps: int) -> Tensor:
        """The samples that `steps` more follow in the same run."""
        return positions_of(self.run[:-steps] == self.run[steps:])

    def commands_around(self, index: Tensor, offsets: Tensor) -> Tensor:
        """The commands [O, 2, W] sent `offsets` [O] steps from samples `index` [W].

        Before its first sample, a run is taken to have been told to hold the velocity that it had then.
        """
        first = torch.searchsorted(self.run, self.run[index])
        wanted = index + offsets[:, None]
        sent = self.command[:, wanted.clamp_min(0)]
        return torch.where(wanted >= first, sent, self.velocity[:, None, first]).transpose(0, 1).contiguous()

    def windows(self, index: Tensor, steps: int) -> Windows:
        later = index + torch.arange(1, steps + 1)[:, None]
        moves = step_between(self.pose[:, (later - 1).flatten()], self.pose[:, later.flatten()])
        return Windows(
            self.velocity[:, index],
            self.commands_around(index, torch.arange(-self.steps(LONGEST_DEAD_TIME), steps)),
            torch.stack(path(moves.unflatten(1, later.shape).transpose(0, 1)), 1),
            self.velocity[:, later].transpose(0, 1).contiguous(),
        )
