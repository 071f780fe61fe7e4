"""The task interface. A task is batched torch functions of a state, and never asks what moves the robots."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from robolearn.config.commands import DriveSettings
from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import TaskSettings
from robolearn.control.critics.base import Critic
from robolearn.control.critics.collision import CollisionCritic
from robolearn.control.critics.goal import GoalCritic, ProgressCritic
from robolearn.control.critics.value import ValueCritic
from robolearn.control.recovery import Recovery
from robolearn.errors import RobolearnError
from robolearn.robot.chance import Chance
from robolearn.robot.footprint import outline
from robolearn.robot.scenery import Area, Obstacles, Shape
from robolearn.robot.state import State, rows
from robolearn.runtime.loop import ControlLoop
from robolearn.tasks.scenario import Scenario

MOST_STRETCH = 4.0

MEAN_HOLD = 1.0
"""Seconds for which exploration holds a random action, on average."""


class Task(ABC):
    """What counts as success and failure. Subclasses give the abstract methods; the rest have defaults.

    Every tensor has the batch B as its last dimension.
    """

    area: Area = Area(-3, 3, -3, 3)
    """Where the task plays. Pictures show this much."""

    pictured_headings: Sequence[float] = tuple(step * math.pi / 4 for step in range(8))
    """Value maps show the best of these headings."""

    critics: Sequence[type[Critic]] = (ValueCritic, GoalCritic, CollisionCritic, ProgressCritic)
    """What scores the controller's candidates, in order."""

    recovery: type[Recovery] = Recovery
    loop: type[ControlLoop] = ControlLoop

    memory_steps = 0
    """For how many past steps the state's memory holds what was `memorable`, oldest first."""

    carries_ball = False
    """Whether animations draw a ball in front of our robot."""

    localiser: Any = None
    """What estimates the pose in `drive`, if the task has one: its `bearings` [N], and `locate(odometry, ranges)`."""

    def __init__(self, settings: TaskSettings, robot: RobotSettings, limits: Limits | None = None) -> None:
        self.settings, self.robot = settings, robot
        self.limits = limits or robot.limits
        self.footprint = outline(robot)
        self.speed = min(settings.speed, self.limits.most_speed)
        """The commanded speed. A slower robot gets more time in proportion."""
        self.step_limit = robot.steps(settings.time_limit * settings.speed / self.speed)
        stretch = min(settings.speed / self.speed, MOST_STRETCH)
        self.hold, self.lookahead = (
            max(1, round(stretch * each / robot.period)) for each in (settings.hold_time, settings.lookahead_time)
        )
        """In steps. A slower robot takes more, or its actions would differ too little for V to tell them apart."""
        horizon = settings.horizon or max(0.4 * settings.time_limit, 0.5)
        self.discount = 1 - robot.period / horizon * self.speed / settings.speed
        """γ for one step. It follows the task's length, so that the target is felt from the start."""

    @abstractmethod
    def actions(self) -> Sequence[tuple[float, float]]:
        """The commands (v, w) to choose from."""

    @abstractmethod
    def starts(self, count: int, chance: Chance) -> State:
        """The states in which episodes begin."""

    @abstractmethod
    def features(self, state: State) -> list[Tensor]:
        """What V sees, as tensors [B] or [N, B]. Our velocities and pending commands are added to them."""

    @abstractmethod
    def succeeded(self, state: State) -> Tensor:
        """Whether the state is in the target [B]."""

    def obstacles(self) -> Sequence[Shape]:
        """What must not be touched."""
        return []

    def clearance(self, state: State) -> Tensor:
        """How far the state is from failure, in metres [B]. A run fails where this is negative."""
        if self._obstacles is None:
            return torch.ones_like(state.robot.x)
        return self._obstacles.distance(*self.footprint.centres(state.robot)) - self.footprint.radius

    def scattered(self, count: int, chance: Chance) -> State | None:
        """Further states to learn from, spread over wherever the robot may get to."""
        return None

    def targets(self, count: int, chance: Chance) -> State | None:
        """Poses inside the target, from which backward runs begin."""
        return None

    def scenario(self, drive: DriveSettings | None = None) -> Scenario:
        """Where episodes play, under the settings of `drive`."""
        if drive is not None and (drive.map or drive.start or drive.goal):
            raise RobolearnError(f"map=, start= and goal= are not for a run of {self.settings.name}, which has no map")
        return Scenario(self)

    def example(self) -> State:
        """A single state, for its shapes and the default context."""
        return self.starts(1, Chance(0, "episode", 0))

    def with_maps(self, state: State, inputs: Mapping[str, Tensor]) -> State:
        """The state with whatever further `inputs` the task's control loop gives the policy."""
        return state

    def markings(self, state: State) -> Sequence[Shape]:
        """Where pictures paint the target, for a single state."""
        return []

    def memorable(self, state: State) -> Tensor:
        """What the task's memory keeps of a state [N, B], if `memory_steps` is not zero."""
        raise NotImplementedError

    def opponent_features(self, state: State) -> list[Tensor]:
        """What the other robots' commands depend on: the hidden part of the state (equation 12)."""
        raise NotImplementedError

    def opponent_commands(self, state: State) -> list[Tensor]:
        """The command [2, B] of each robot but ours."""
        return []

    @property
    def learns_opponent(self) -> bool:
        """Whether the controller has to learn `opponent_commands` from exploration instead of being told."""
        return False

    def progress(self, state: State) -> Tensor | None:
        """A level [B] whose rise is rewarded at every step, for targets too far away for ±1 to guide the robot."""
        return None

    def time_is_up(self, state: State, steps: int) -> Tensor | bool:
        return steps >= self.step_limit

    def practice_starts(self, count: int, chance: Chance) -> State:
        """The starts that refinement has to master, if they are more than `starts`."""
        return self.starts(count, chance)

    def exploration_starts(self, count: int, chance: Chance) -> State:
        return self.starts(count, chance)

    def random_commands(self, count: int, chance: Chance) -> Tensor:
        """`count` independent commands for exploration [2, count]."""
        return self.commands[:, chance.integers(self.commands.shape[1], count)]

    def exploration(self, steps: int, count: int, chance: Chance) -> Tensor:
        """The commands of `count` exploration runs [steps, 2, count]: random ones, each held for a random time."""
        draws = self.random_commands(steps * count, chance).reshape(2, steps, count)
        current = chance.happens(self.robot.period / MEAN_HOLD, steps, count).cumsum(0).clamp_max(steps - 1)
        return draws.gather(1, current.expand(2, -1, -1)).transpose(0, 1)

    @cached_property
    def commands(self) -> Tensor:
        """The actions [2, A], kept within the limits."""
        return self.limited(torch.tensor(self.actions(), dtype=torch.float32).T.contiguous())

    @cached_property
    def _bounds(self) -> Tensor:
        limits = self.limits
        return torch.tensor([[limits.least_speed, limits.least_turn_rate], [limits.most_speed, limits.most_turn_rate]])

    def limited(self, commands: Tensor) -> Tensor:
        """Commands [..., 2, B] kept within the limits."""
        return commands.clamp(self._bounds[0, :, None], self._bounds[1, :, None])

    @cached_property
    def _obstacles(self) -> Obstacles | None:
        shapes = self.obstacles()
        return Obstacles(shapes) if shapes else None

    @cached_property
    def _steered(self) -> slice:
        """The rows of a command that tell something: a speed that is always the same does not."""
        return slice(0 if self.commands[0].std(correction=0) > 1e-6 else 1, 2)

    def observe(self, state: State) -> Tensor:
        """All of V's inputs [F, B]."""
        robot = state.robot
        return rows([*self.features(state), robot.velocity, robot.pending[:, self._steered].flatten(0, 1)])

    def begin(self, state: State) -> State:
        """A start state with its first memory: as if it had always been so."""
        if state.memory.shape[0] or not self.memory_steps:
            return state
        return state._replace(memory=self.memorable(state).repeat(self.memory_steps, 1))

    def remember(self, state: State) -> Tensor:
        """The memory one step later."""
        if not self.memory_steps:
            return state.memory
        newest = self.memorable(state)
        return torch.cat([state.memory[newest.shape[0] :], newest])

    def terminal(self, state: State, margin: float = 0.0) -> Tensor:
        return self.succeeded(state) | (self.clearance(state) < margin)
