"""The task interface. A task is batched torch functions of a state, and never asks what moves the robots."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import torch
from torch import Tensor

from robolearn.config.commands import DriveSettings
from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import TaskSettings
from robolearn.control.controller import Controller
from robolearn.control.critics.base import Critic
from robolearn.control.critics.braking import BrakingCritic
from robolearn.control.critics.collision import CollisionCritic
from robolearn.control.critics.goal import GoalCritic, ProgressCritic
from robolearn.control.critics.smoothness import SmoothnessCritic
from robolearn.control.critics.value import ValueCritic
from robolearn.control.recovery import Recovery
from robolearn.errors import RobolearnError
from robolearn.models.guide import Guide
from robolearn.robot.chance import Chance
from robolearn.robot.footprint import cover
from robolearn.robot.scenery import Area, Obstacles, Shape
from robolearn.robot.state import State, join, rows
from robolearn.runtime.loop import ControlLoop
from robolearn.tasks.scenario import Scenario

HOLD_DISTANCE, HOLD_TIMES = 0.15, (0.3, 0.8)  # by default an action is held for so many metres, within these seconds
HORIZON_SHARE = 0.4  # of the time limit
MARGIN, BRAKED_MARGIN = 0.05, 0.01  # the default clearance to keep in hand, without and with the braking check
MEAN_HOLD = 1.0  # seconds for which exploration holds a random action, on average


class Task(ABC):
    """What counts as success and failure. Subclasses give the abstract methods; the rest have defaults.

    Every tensor has the batch B as its last dimension.
    """

    area: Area = Area(-3, 3, -3, 3)
    """Where the task plays. The learner searches and practises within it, and pictures show it."""

    initial_memory: Sequence[float] = ()
    """The task's memory when an episode begins. `remember` changes it."""

    critics: Sequence[type[Critic]] = (
        ValueCritic,
        GoalCritic,
        CollisionCritic,
        ProgressCritic,
        SmoothnessCritic,
        BrakingCritic,
    )
    """What scores the controller's candidates, in order."""

    recovery: type[Recovery] = Recovery
    loop: type[ControlLoop] = ControlLoop

    memory_steps = 0
    """For how many past steps the memory holds what was `memorable`, oldest first."""

    self_guided = False
    """Whether the task spreads its own starts and knows its own `route`, so that the learner searches for neither."""

    localiser: Any = None
    """What estimates the pose in `drive`, if the task has one: its `bearings` [N], and `locate(odometry, ranges)`."""

    pictured_headings: Sequence[float] = tuple(step * math.pi / 4 for step in range(8))
    carries_ball = False  # in animations

    def __init__(self, settings: TaskSettings, robot: RobotSettings, limits: Limits | None = None) -> None:
        self.settings, self.robot, self.limits = settings, robot, limits or robot.limits
        self.footprint, self.exact = cover(robot), False
        """The controller plans with circles that cover the robot. Episodes are judged exactly, by its outline."""
        self.practising = False
        """Whether V is told how weak the robot is. Outside practice only a self-guided task's V is, since no other
        has been on trial with weak robots, and it may be far off for them."""
        self.guide: Guide | None = None
        """What the learner has found out about the target."""
        self.speed = min(settings.speed, self.limits.most_speed)
        """The commanded speed. A slower robot gets more time in proportion."""
        slowdown = settings.speed / self.speed
        self.step_limit = robot.steps(settings.time_limit * slowdown)
        self.discount = 1 - robot.period / slowdown / (settings.horizon or max(HORIZON_SHARE * settings.time_limit, 1))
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
        turn = min(1.2, self.robot.top_turn_rate)
        return [(v * self.speed, w * turn) for v in (-0.4, 0, 0.4, 1) for w in (-1, -0.3, 0, 0.3, 1)]

    def features(self, state: State) -> list[Tensor]:
        """What V sees, as tensors [B] or [N, B]. Our velocities, pending commands and the guide's are added."""
        robot = state.robot
        seen = [robot.x, robot.y, robot.yaw.cos(), robot.yaw.sin(), state.context, state.memory]
        for other in state.robots[1:]:
            turned = other.yaw - robot.yaw
            seen += [*robot.sees(other.x, other.y), turned.cos(), turned.sin(), other.velocity]
        return [*seen, state.time] if self.timed else seen

    def obstacles(self) -> Sequence[Shape]:
        """What must not be touched."""
        return []

    def clearance(self, state: State) -> Tensor:
        """How far the state is from failure, in metres [B]. A run fails where this is negative."""
        return self.obstacle_clearance(state)

    def remember(self, state: State) -> Tensor:
        """The memory one step later [M, B]."""
        if not self.memory_steps:
            return state.memory
        newest = self.memorable(state)
        return torch.cat([state.memory[newest.shape[0] :], newest])

    def markings(self, state: State) -> Sequence[Shape]:
        """Where pictures paint the target, for a single state."""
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
        return None if self.guide is None else self.guide.route(state)

    def progress(self, state: State) -> Tensor | None:
        """A level [B] whose rise is rewarded at every step, for targets too far away for ±1 to guide the robot.

        By default the route's fall, scaled so that going on at full speed for ever is worth as much as the target.
        """
        route = self.route(state)
        return (
            None
            if route is None
            else route
            * self.progress_a_metre
            / (state.robot.condition[0].clamp_min(0.1) if self.settings.spread else 1)
        )

    def exploration(self, steps: int, count: int, chance: Chance) -> Tensor:
        """The commands of `count` exploration runs [steps, 2, count]: random actions, each held for a random time."""
        return self.held(self.commands[:, chance.integers(self.commands.shape[1], steps, count)], chance)

    def exploration_starts(self, count: int, chance: Chance) -> State:
        return self.open_starts(count, chance)

    # Other robots

    def opponent_commands(self, state: State) -> list[Tensor]:
        """The command [2, B] of each robot but ours."""
        return []

    def opponent_features(self, state: State) -> list[Tensor]:
        """What those commands depend on: the hidden part of the state (equation 12)."""
        raise NotImplementedError

    def memorable(self, state: State) -> Tensor:
        """What the memory keeps of a state [N, B], if `memory_steps` is not zero."""
        raise NotImplementedError

    # What a task with maps of its own replaces

    def obstacle_clearance(self, state: State) -> Tensor:
        if self._obstacles is None:
            return torch.ones_like(state.robot.x)
        few = self.exact or len(self.footprint.radius) * len(self._obstacles.shapes) < 4
        shapes, robot, footprint = self._obstacles, state.robot, self.footprint
        distance = shapes.distance(*footprint.centres(robot)) if few else shapes.tabulated(robot, footprint.offsets)
        return (distance - footprint.radius).amin(0)

    def scenario(self, drive: DriveSettings | None = None) -> Scenario:
        """Where episodes play, under the settings of `drive`."""
        if drive is not None and (given := drive.navigation_keys):
            raise RobolearnError(f"{given[0]}= is not for a run of {self.settings.name}, which has no map")
        return Scenario(self, drive)

    def example(self) -> State:
        """A single state, for its shapes and the default context."""
        return self.open_starts(1, Chance(0, "episode", 0))

    def with_maps(self, state: State, inputs: Mapping[str, Tensor]) -> State:
        """The state with whatever further `inputs` the task's control loop gives the policy."""
        return state

    def loop_settings(self) -> dict[str, Any]:
        """Whatever else the task's control loop needs to know, as plain data."""
        return {}

    def learn_more(self, controller: Controller, fitter: Any, chance: Chance, report: Callable[[str], None]) -> int:
        """Learn `controller.risk` once V is learned, if a critic needs it. Returns the steps imagined."""
        return 0

    def risk_field(self, controller: Controller) -> tuple[Tensor, Tensor, dict[str, Tensor]] | None:
        """`controller.risk` to be drawn: x, y and a few named tables."""
        return None

    def time_is_up(self, state: State, steps: int) -> Tensor | bool:
        return steps >= self.step_limit

    @property
    def brakes(self) -> bool:
        """Whether the braking check applies."""
        return self.settings.braking and self._obstacles is not None

    # For use by tasks and by the learner

    def laser(self, state: State, beams: int = 12, span: float = math.tau, reach: float = 3.0) -> Tensor:
        """The ranges [beams, B] from our robot to `obstacles()`, from right to left over `span`, at most `reach`."""
        robot = state.robot
        angles = robot.yaw + ((torch.arange(beams) + 0.5) / beams - 0.5)[:, None] * span
        ranges = (
            torch.full_like(angles, reach)
            if self._obstacles is None
            else self._obstacles.ranges(robot.x, robot.y, angles)
        )
        return ranges.clamp_max(reach)

    @cached_property
    def commands(self) -> Tensor:
        """The actions [2, A], kept within the limits."""
        return self.limited(torch.tensor(self.actions(), dtype=torch.float32).T.contiguous())

    @property
    def hold(self) -> int:
        """Steps between two decisions in refinement."""
        return self._steps_for(self.settings.hold_time, 0)

    @property
    def lookahead(self) -> int:
        """Steps for which an action is projected after the dead time."""
        return self._steps_for(self.settings.lookahead_time, 0.1)

    def _steps_for(self, seconds: float | None, extra: float) -> int:
        """A slow robot holds its actions longer, or V could not tell them apart; but not across a small target."""
        distance = HOLD_DISTANCE if self.guide is None else min(HOLD_DISTANCE, 2 * float(self.guide.size))
        usual = min(max(distance / self.speed, HOLD_TIMES[0]), HOLD_TIMES[1]) + extra
        return max(
            1, round((seconds * min(self.settings.speed / self.speed, 4) if seconds else usual) / self.robot.period)
        )

    @property
    def progress_a_metre(self) -> float:
        return -2 * (1 - self.discount) / (self.speed * self.robot.period)

    @property
    def margin(self) -> float:
        """The clearance that the controller keeps in hand."""
        return (BRAKED_MARGIN if self.brakes else MARGIN) if self.settings.margin is None else self.settings.margin

    def limited(self, commands: Tensor) -> Tensor:
        """Commands [..., 2, B] kept within the limits."""
        least, most = torch.tensor(dataclasses.astuple(self.limits)).reshape(2, 2, 1).unbind(1)
        return commands.clamp(least, most)

    def held(self, draws: Tensor, chance: Chance) -> Tensor:
        """Commands [T, 2, B] that hold each of `draws` [2, T, B] in turn for a random time."""
        current = (
            chance.happens(self.robot.period / MEAN_HOLD, *draws.shape[1:]).cumsum(0).clamp_max(draws.shape[1] - 1)
        )
        return draws.gather(1, current.expand(2, -1, -1)).transpose(0, 1)

    def observe(self, state: State) -> Tensor:
        """All of V's inputs [F, B]."""
        robot, guided = state.robot, [] if self.guide is None else self.guide.features(state)
        if self.guide is not None and self.hazard_moves:
            guided.append(self.guide.forecast(state, self.clearance))
        velocity = robot.velocity
        if self.settings.spread:  # a weaker robot looks to V like the model's, only with other accelerations
            strength = robot.condition[:4].clamp_max(1.0)
            guided.append(strength if self.practising or self.self_guided else torch.ones_like(strength))
            velocity = velocity / robot.condition[:2].clamp_min(0.1)
        return rows([*self.features(state), *guided, velocity, robot.pending[:, self._steered].flatten(0, 1)])

    def begin(self, state: State) -> State:
        """A start state with its first memory. A delayed view begins as if it had always been so."""
        if state.memory.shape[0] or not (self.memory_steps or self.initial_memory):
            return state
        if self.memory_steps:
            return state._replace(memory=self.memorable(state).repeat(self.memory_steps, 1))
        return state._replace(
            memory=torch.tensor(self.initial_memory, dtype=torch.float32)[:, None].repeat(1, state.size)
        )

    def terminal(self, state: State, margin: float = 0.0) -> Tensor:
        return self.succeeded(state) | (self.clearance(state) < margin)

    def open_starts(self, count: int, chance: Chance, margin: float = 0.0) -> State:
        """`count` of `starts` that are not terminal, and if there are any such, at least `margin` from failure."""
        drawn = self.starts(count, chance)
        for attempt in range(1000):
            usable = drawn.where(~self.terminal(self.begin(drawn), margin if attempt < 10 else 0))
            if usable.size >= count:
                return usable.take(torch.arange(count))
            drawn = join([usable, self.starts(count, chance)])
        raise RobolearnError(f"{type(self).__name__}.starts() gives only states that are terminal already")

    @cached_property
    def timed(self) -> bool:
        """Whether any of the task's rules reads the clock."""
        return self._reads_clock(self.succeeded, self.clearance, self.remember, self.opponent_commands)

    @cached_property
    def hazard_moves(self) -> bool:
        return self._reads_clock(self.clearance)

    def _reads_clock(self, *rules: Callable[[State], object]) -> bool:
        """That shows when the clock is taken away."""
        state = self.begin(self.example())._replace(time=cast(Tensor, None))
        try:
            _ = [rule(state) for rule in rules]
        except (TypeError, AttributeError):
            return True
        return False

    @cached_property
    def _obstacles(self) -> Obstacles | None:
        shapes = self.obstacles()
        return Obstacles(shapes) if shapes else None

    @cached_property
    def _steered(self) -> slice:
        """The rows of a command that tell something: a speed that is always the same does not."""
        return slice(0 if self.commands[0].std(correction=0) > 1e-6 else 1, 2)
