"""The task interface. A task is batched torch functions of a state, and never asks what moves the robots."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Self, cast

import torch
from torch import Tensor

from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import TaskSettings
from robolearn.robot.chance import Chance
from robolearn.robot.footprint import Footprint, cover
from robolearn.robot.obstacles import Obstacles
from robolearn.robot.scenery import Area, Shape
from robolearn.robot.state import State

HORIZON_SHARE = 0.4  # of the time limit, in which a value fades to 1/e by default
FASTEST_TURN = 1.2  # rad/s, among the default actions


class Task(ABC):
    """The rules of a task. Subclasses give `starts` and `succeeded`; the rest have defaults.

    Every tensor has the batch B as its last dimension. A task does not change once it is built.
    """

    area: Area = Area(-3, 3, -3, 3)
    """Where the task plays. The learner searches and practises within it, and pictures show it."""

    initial_memory: Sequence[float] = ()
    """The task's memory when an episode begins. `remember` changes it."""

    memory_steps = 0
    """For how many past steps the memory holds what was `memorable`, oldest first."""

    critics: Sequence[type] = ()
    """The task's own subclasses of `Critic`, which judge candidates beside the controller's. Order does not matter."""

    def __init__(self, settings: TaskSettings, robot: RobotSettings, limits: Limits | None = None) -> None:
        self.settings = settings
        self.robot = robot
        self.limits = limits or robot.limits
        self.footprint = cover(robot)
        self.speed = min(settings.speed, self.limits.most_speed)
        """The commanded speed. A slower robot gets more time in proportion."""
        slowdown = settings.speed / self.speed
        self.step_limit = robot.steps(settings.time_limit * slowdown)
        horizon = settings.horizon or max(HORIZON_SHARE * settings.time_limit, 1)
        self.discount = 1 - robot.period / slowdown / horizon
        """γ for one step. It follows the task's length, so that the target is felt from the start."""

    # What a task says

    @abstractmethod
    def starts(self, count: int, chance: Chance) -> State:
        """The states in which episodes begin. Those that are terminal already are drawn again."""

    @abstractmethod
    def succeeded(self, state: State) -> Tensor:
        """Whether the state is in the target [B]."""

    def actions(self) -> Sequence[tuple[float, float]]:
        """The commands (v, w) to choose from."""
        turn = min(FASTEST_TURN, self.robot.top_turn_rate)
        return [(v * self.speed, w * turn) for v in (-0.4, 0, 0.4, 1) for w in (-1, -0.3, 0, 0.3, 1)]

    def features(self, state: State) -> list[Tensor]:
        """What V sees, as tensors [B] or [N, B]. Our velocities, pending commands and the guide's are added."""
        robot = state.robot
        seen = [robot.x, robot.y, robot.yaw.cos(), robot.yaw.sin(), state.context, state.memory]
        for other in state.others:
            turned = other.yaw - robot.yaw
            seen += [*robot.sees(other.x, other.y), turned.cos(), turned.sin(), other.velocity]
        return [*seen, state.time] if self.timed else seen

    def obstacles(self) -> Sequence[Shape]:
        """What must not be touched."""
        return []

    def obstacle_clearance(self, state: State) -> Tensor:
        """How far our robot is from the obstacles, in metres [B]. The braking check keeps this positive."""
        if self._obstacles is None:
            return torch.ones_like(state.robot.x)
        return self._obstacles.clearance(state.robot, self.footprint)

    def clearance(self, state: State) -> Tensor:
        """How far the state is from failure, in metres [B]. A run fails where this is negative."""
        return self.obstacle_clearance(state)

    def time_is_up(self, state: State, steps: int) -> Tensor | bool:
        return steps >= self.step_limit

    def begin(self, state: State) -> State:
        """A start state with its first memory. A delayed view begins as if it had always been so."""
        if len(state.memory):
            return state
        if self.memory_steps:
            return state._replace(memory=self.memorable(state).repeat(self.memory_steps, 1))
        if self.initial_memory:
            memory = torch.tensor(self.initial_memory, dtype=torch.float32)
            return state._replace(memory=memory[:, None].repeat(1, state.size))
        return state

    def remember(self, state: State) -> Tensor:
        """The memory one step later [M, B]."""
        if not self.memory_steps:
            return state.memory
        newest = self.memorable(state)
        return torch.cat([state.memory[len(newest) :], newest])

    def markings(self, state: State) -> Sequence[Shape]:
        """Where the target lies in a single state, for pictures."""
        return []

    # Hints, which the learner otherwise works out

    def targets(self, count: int, chance: Chance) -> State | None:
        """Poses inside the target."""
        return None

    def scattered(self, count: int, chance: Chance) -> State | None:
        """Further states to learn from."""
        return None

    def route(self, state: State) -> Tensor | None:
        """Metres to the target along a route [B]."""
        return None

    def progress(self, state: State) -> Tensor | None:
        """A level [B] whose rise is rewarded at every step, in place of the route's fall."""
        return None

    # Other robots

    def opponent_commands(self, state: State) -> list[Tensor]:
        """The command [2, B] of each robot but ours."""
        return []

    def opponent_features(self, state: State) -> list[Tensor]:
        """What those commands depend on: the hidden part of the state (equation 12)."""
        raise NotImplementedError

    def hidden_context(self) -> Mapping[str, Sequence[float]]:
        """If the context describes the other robots and nobody will tell it: each row's name and possible values.

        The control loop then estimates it from their motion. Training uses the true context.
        """
        return {}

    def memorable(self, state: State) -> Tensor:
        """What the memory keeps of a state [N, B], if `memory_steps` is not zero."""
        raise NotImplementedError

    # What follows from the above

    def laser(self, state: State, beams: int = 12, span: float = math.tau, reach: float = 3.0) -> Tensor:
        """The ranges [beams, B] from our robot to `obstacles()`, from right to left over `span`, at most `reach`."""
        robot = state.robot
        angles = robot.yaw + ((torch.arange(beams) + 0.5) / beams - 0.5)[:, None] * span
        if self._obstacles is None:
            return torch.full_like(angles, reach)
        return self._obstacles.ranges(robot.x, robot.y, angles).clamp_max(reach)

    def with_footprint(self, footprint: Footprint) -> Self:
        """The same rules for another footprint. Plans use a cover of circles, and episodes the true outline."""
        task = copy.copy(self)
        task.footprint = footprint
        return task

    @cached_property
    def commands(self) -> Tensor:
        """The actions [2, A], kept within the limits."""
        return limited(torch.tensor(self.actions(), dtype=torch.float32).T.contiguous(), self.limits)

    @cached_property
    def timed(self) -> bool:
        """Whether any of the task's rules reads the clock."""
        return reads_clock(self, self.succeeded, self.clearance, self.remember, self.opponent_commands)

    @cached_property
    def _obstacles(self) -> Obstacles | None:
        shapes = self.obstacles()
        return Obstacles(shapes) if shapes else None


def limited(commands: Tensor, limits: Limits) -> Tensor:
    """Commands [..., 2, B] kept within the limits."""
    return commands.clamp(torch.tensor(limits.least)[:, None], torch.tensor(limits.most)[:, None])


def turning_at(turn_rate: Tensor, task: Task) -> Tensor:
    """The commands [..., 2, B] of the task's speed with each `turn_rate` [..., B], kept within its limits."""
    return limited(torch.stack([torch.full_like(turn_rate, task.speed), turn_rate], -2), task.limits)


def reads_clock(task: Task, *rules: Callable[[State], object]) -> bool:
    """Whether any of a task's `rules` reads the state's time. That shows when the time is taken away."""
    timeless = task.begin(task.starts(1, Chance("clock")))._replace(time=cast(Tensor, None))
    try:
        for rule in rules:
            rule(timeless)
    except (TypeError, AttributeError):
        return True
    return False
