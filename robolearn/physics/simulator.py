"""PyBullet behind the dynamics interface: one world for each run of a batch."""

from collections.abc import Sequence
from types import TracebackType

import numpy as np
import torch
from torch import Tensor

from robolearn.config.robot import LidarSettings, RobotSettings
from robolearn.physics.laser import lidar_scan, scan
from robolearn.physics.world import Start, World
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics
from robolearn.robot.scenery import Shape
from robolearn.robot.state import Robot, State
from robolearn.runtime.arrays import Numbers
from robolearn.runtime.geometry import Pose
from robolearn.runtime.motion import MOTION_SIZE
from robolearn.runtime.surroundings import LaserScan
from robolearn.tasks.scenario import Localiser, Scenario


class Simulator(Dynamics):
    """A task's robots in a scenario. Close it, or use it in a `with` block, to free its worlds."""

    def __init__(self, scenario: Scenario, chance: Chance, window: bool = False) -> None:
        self.scenario = scenario
        self.task = scenario.task
        self.worlds: list[World] = []
        self._window = window
        self.equip(chance)

    def __enter__(self) -> "Simulator":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        while self.worlds:
            self.worlds.pop().close()

    def equip(self, chance: Chance, robots: Sequence[RobotSettings] = ()) -> None:
        """For the next runs: the `chance` of their sensors' noise, and their `robots` if those are not the task's."""
        self._chance = chance
        self._robots = robots

    def reset(self, state: State) -> State:
        robots = self._robots or [self.task.robot] * state.size
        state = state.with_history(max(robot.steps(robot.dead_time) for robot in robots))
        spreads = [(robot.position_noise, robot.position_noise, robot.yaw_noise, 0, 0) for robot in robots]
        self._noise = torch.tensor(spreads).T
        self.worlds += [World(self._window) for _ in range(state.size - len(self.worlds))]
        for run, settings in enumerate(robots):
            starts = [Start(robot.motion[:, run].tolist(), robot.pending[..., run].tolist()) for robot in state.robots]
            self.worlds[run].build(self.scenario.scenery(state.single(run)), settings, starts)
        return state

    def advance(self, robots: Sequence[Robot], commands: Sequence[Tensor], runs: Tensor) -> tuple[Robot, ...]:
        sent = torch.stack(list(commands)).permute(2, 0, 1).tolist()
        motions = torch.tensor([self.worlds[run].step(each) for run, each in zip(runs.tolist(), sent)])
        return tuple(
            robot.after_sending(command).with_motion(motion)
            for robot, command, motion in zip(robots, commands, motions.permute(1, 2, 0).contiguous())
        )

    def measure(self, robots: tuple[Robot, ...], runs: Tensor) -> tuple[Robot, ...]:
        if (localiser := self.scenario.localiser) is not None:
            ours, *others = robots
            robots = (self._located(localiser, ours, runs), *others)
        if not self._noise.any():
            return robots
        return tuple(
            robot.with_motion(robot.motion + self._noise[:, runs] * self._chance.normal(MOTION_SIZE, len(runs)))
            for robot in robots
        )

    def _located(self, localiser: Localiser, robot: Robot, runs: Tensor) -> Robot:
        bearings = localiser.bearings.numpy()
        poses = zip(runs.tolist(), robot.pose.T.tolist())
        ranges = np.stack([scan(self.worlds[run], Pose(*pose), bearings) for run, pose in poses], 1)
        return localiser.locate(robot, torch.from_numpy(ranges).float())

    def scan(self, run: int, lidar: LidarSettings, pose: Numbers, movers: Sequence[Shape]) -> LaserScan:
        """`lidar_scan` in a run's world."""
        return lidar_scan(self.worlds[run], lidar, pose, movers, self._chance)

    def contacts(self, runs: Tensor) -> Tensor:
        return torch.tensor([self.worlds[run].touched for run in runs.tolist()])
