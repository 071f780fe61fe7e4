"""What happened in some runs."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.robot.driving import Driving
from robolearn.robot.state import State, join, pick


class Outcome(IntEnum):
    UNFINISHED = 0
    SUCCESS = 1
    COLLISION = 2
    TIMEOUT = 3


class Trace(NamedTuple):
    """Every state of some runs, from first through final, sorted by run and then by time."""

    truth: State
    measured: State
    commands: Tensor  # [R, 2, N] sent to each robot in that state, noise included; zero in a final state
    run: Tensor  # [N]
    step: Tensor  # [N]
    outcome: Tensor  # [runs]
    length: Tensor  # [runs] in steps
    period: float

    @classmethod
    def joined(cls, parts: Sequence["Trace"]) -> "Trace":
        length = torch.cat([part.length for part in parts])
        return cls(
            truth=join([part.truth for part in parts]),
            measured=join([part.measured for part in parts]),
            commands=torch.cat([part.commands for part in parts], -1),
            run=torch.arange(len(length)).repeat_interleave(length + 1),
            step=torch.cat([part.step for part in parts]),
            outcome=torch.cat([part.outcome for part in parts]),
            length=length,
            period=parts[0].period,
        )

    @property
    def steps_left(self) -> Tensor:
        """From each state [N] to the end of its run. No command is sent where this is zero."""
        return self.length[self.run] - self.step

    def in_world(self, world: object, context: Tensor | None = None) -> "Trace":
        """This trace in another `State.world`, and with each run's context replaced by a column of `context`."""
        each_states = self.truth.context if context is None else pick(context, self.run)
        return self._replace(
            truth=self.truth._replace(world=world, context=each_states),
            measured=self.measured._replace(world=world, context=each_states),
        )

    def driving(self, robot: int) -> Driving:
        return Driving(self.measured.robots[robot].motion, self.commands[robot], self.run, self.period)

    def free_driving(self) -> Driving:
        """The driving of all robots, less the steps that ended in a collision: those show the wall."""
        free = (self.outcome[self.run] != Outcome.COLLISION) | (self.steps_left > 0)
        return Driving.joined([self.driving(robot).where(free) for robot in range(len(self.commands))])
