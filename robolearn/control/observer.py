"""V's inputs, and the progress that V leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import torch
from torch import Tensor

from robolearn.models.guide import Guide
from robolearn.robot.state import State, rows
from robolearn.runtime.motion import SPEED, TURN
from robolearn.tasks.base import Task, reads_clock

LEAST_GAIN = 0.1


@dataclass(frozen=True)
class Observer:
    """Adds to the task's features what its `guide` shows, and the robot's velocities and pending commands.

    Unless it `sees_strength`, V is asked about the model's robot, however weak the real one is.
    """

    task: Task
    guide: Guide | None = None
    sees_strength: bool = False

    mirror_signs: ClassVar[Sequence[int] | None] = None
    """If the task looks the same in a mirror along the x axis: the factor by which that changes each input."""

    def observe(self, state: State) -> Tensor:
        """All of V's inputs [F, B]."""
        robot = state.robot
        inputs = list(self.task.features(state))
        if self.guide is not None:
            inputs += self.guide.features(state)
            if self._hazard_moves:
                inputs.append(self.guide.forecast(state, self.task.clearance))
        velocity = robot.velocity
        if self.task.settings.spread:  # a weaker robot looks to V like the model's, only with other accelerations
            strength = robot.condition.strength
            inputs.append(strength.clamp_max(1.0) if self.sees_strength else torch.ones_like(strength))
            velocity = velocity / robot.condition.gain.clamp_min(LEAST_GAIN)
        return rows([*inputs, velocity, robot.pending[:, self._telling].flatten(0, 1)])

    def route(self, state: State) -> Tensor | None:
        """Metres to the target [B], along the task's own route or else the guide's."""
        own = self.task.route(state)
        return self.guide.route(state) if own is None and self.guide is not None else own

    def progress(self, state: State) -> Tensor | None:
        """A level [B] whose rise is rewarded at every step: the task's own, or else the route's fall."""
        if (own := self.task.progress(state)) is not None:
            return own
        if (route := self.route(state)) is None:
            return None
        level = route * progress_a_metre(self.task)
        return level / state.robot.condition.speed_gain.clamp_min(LEAST_GAIN) if self.task.settings.spread else level

    @cached_property
    def _hazard_moves(self) -> bool:
        return reads_clock(self.task, self.task.clearance)

    @cached_property
    def _telling(self) -> slice:
        """The rows of a command that tell something. A speed that is always the same does not."""
        return slice(SPEED if speed_varies(self.task) else TURN, None)


def speed_varies(task: Task) -> bool:
    return bool(task.commands[SPEED].std(correction=0) > 1e-6)


def progress_a_metre(task: Task) -> float:
    """What a metre of route is worth. Going on at full speed for ever then earns as much as the target."""
    return -2 * (1 - task.discount) / (task.speed * task.robot.period)
