"""Where a task's episodes play. The controller learns of it only what `prepare` tells its pilot."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from robolearn.config.commands import DriveSettings
from robolearn.config.robot import LidarSettings, RobotSettings
from robolearn.robot.chance import Chance
from robolearn.robot.footprint import outline
from robolearn.robot.scenery import Area, Shape
from robolearn.robot.state import Robot, State, join
from robolearn.runtime.pilot import Pilot
from robolearn.runtime.spec import Spec
from robolearn.tasks.base import Task
from robolearn.tasks.starts import open_starts


class Localiser(Protocol):
    """Estimates the pose from the `ranges` [N, B] of a laser along its `bearings` [N]."""

    @property
    def bearings(self) -> Tensor: ...

    def locate(self, odometry: Robot, ranges: Tensor) -> Robot: ...


class Scenario:
    """All episodes play among the task's own obstacles. A subclass may give each its own."""

    lidar: LidarSettings | None = None
    """What the pilots get scans from, if anything."""

    origin: Sequence[float] = (0.0, 0.0)
    """The user's coordinates of the simulation's origin. States are single precision, so they must stay near it."""

    def __init__(self, task: Task, drive: DriveSettings | None = None, localiser: Localiser | None = None) -> None:
        self.task = task.with_footprint(outline(task.robot))
        """The task by which episodes are simulated and judged."""
        self.drive = drive or DriveSettings()
        self.localiser = localiser

    def starts(self, seed: int, numbers: Sequence[int]) -> State:
        """The starts of some episodes. Each depends on nothing but the seed and its number."""
        return join([open_starts(self.task, 1, Chance(seed, "episode", number)) for number in numbers])

    def robot(self, seed: int, number: int) -> RobotSettings:
        """An episode's robot: the task's, or in a mixture that robot with flaws drawn at random."""
        robot = self.task.robot
        if not self.drive.mixture:
            return robot
        draw = np.random.default_rng(Chance(seed, "robot", number).seed)
        gain = robot.gain * draw.uniform(0.7, 1.2)
        strength = math.exp(draw.uniform(math.log(0.5), math.log(10)))
        return dataclasses.replace(
            robot,
            pose_age=robot.pose_age + 0.1 * int(draw.integers(4)),
            dead_time=robot.dead_time + 0.1 * int(draw.integers(3)),
            gain=gain,
            late_gain=0.7 * robot.gain if draw.random() < 0.3 else None,
            acceleration=strength * robot.acceleration,
            angular_acceleration=strength * robot.angular_acceleration,
            position_noise=draw.uniform(0, 0.03),
            yaw_noise=draw.uniform(0, math.radians(2)),
        )

    def prepare(self, pilot: Pilot, state: State) -> None:
        """Tell a new pilot what a user would, before the episode that begins in a single state."""
        pilot.reset(self._told_context(pilot.spec, state))
        pilot.time_limit = self.task.step_limit * self.task.robot.period

    def _told_context(self, spec: Spec, state: State) -> list[float] | None:
        if not spec.hidden_context or self.drive.opponent == "told":
            return state.context.flatten().tolist()
        if self.drive.opponent == "frozen":
            return [(min(values) + max(values)) / 2 for values in spec.hidden_context.values()]
        return None

    def mapper(self, pilot: Pilot, state: State) -> Callable[[State], None] | None:
        """What sends a pilot new maps, if anything does. It is called with the true state before each step."""
        return None

    def scenery(self, state: State) -> Sequence[Shape]:
        """The obstacles in the episode of a single state."""
        return self.task.obstacles()

    def movers(self, state: State) -> Sequence[Shape]:
        """What a lidar sees beside the scenery in a single state, at its time."""
        return ()

    def area(self, state: State) -> Area:
        return self.task.area

    def shares_scenery(self, states: State, single: State) -> Tensor:
        """Which of `states` [B] have the scenery of a single state, and so fit into one picture."""
        return torch.ones(states.size, dtype=torch.bool)
