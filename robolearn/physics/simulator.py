"""PyBullet behind the dynamics interface: one world for each run of a batch."""

from collections.abc import Sequence
from types import TracebackType
from typing import cast

import numpy as np
import torch
from torch import Tensor

from robolearn.config.robot import RobotSettings
from robolearn.physics.laser import LaserScan, lidar_scan, scan
from robolearn.physics.world import World
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics
from robolearn.robot.state import Robot, State
from robolearn.tasks.scenario import Scenario


class Simulator(Dynamics):
    """A task's robots in a scenario. Close it, or use it in a `with` block, to free its worlds."""

    def __init__(self, scenario: Scenario, chance: Chance, window: bool = False) -> None:
        self.scenario, self.task, self.chance, self.window = scenario, scenario.task, chance, window
        self.worlds: list[World] = []
        self.robots: Sequence[RobotSettings] = ()
        """Each run's robot, where that is not the task's."""

    def __enter__(self) -> "Simulator":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        while self.worlds:
            self.worlds.pop().close()

    def reset(self, state: State) -> State:
        robots = self.robots or [self.task.robot] * state.size
        state = state.with_history(max(robot.steps(robot.dead_time) for robot in robots))
        self._noise = torch.tensor([[*[robot.position_noise] * 2, robot.yaw_noise, 0, 0] for robot in robots]).T
        self.worlds += [World(self.window) for _ in range(state.size - len(self.worlds))]
        for run in range(state.size):
            starts = [(each.motion[:, run].tolist(), each.pending[..., run].tolist()) for each in state.robots]
            self.worlds[run].build(self.scenario.scenery(state.take(torch.tensor([run]))), robots[run], starts)
        return state

    def advance(self, robots: Sequence[Robot], commands: Sequence[Tensor], runs: Tensor) -> tuple[Robot, ...]:
        sent = torch.stack(list(commands)).permute(2, 0, 1).tolist()
        motions = torch.tensor([self.worlds[run].step(each) for run, each in zip(runs.tolist(), sent)])
        return tuple(
            robot.after_sending(command).with_motion(motion)
            for robot, command, motion in zip(robots, commands, motions.permute(1, 2, 0).contiguous())
        )

    def measure(self, robots: tuple[Robot, ...], runs: Tensor) -> tuple[Robot, ...]:
        if (localiser := self.task.localiser) is not None:
            poses = zip(runs.tolist(), robots[0].motion[:3].T.tolist())
            ranges = np.stack([scan(self.worlds[run], pose, localiser.bearings.numpy()) for run, pose in poses], 1)
            robots = (localiser.locate(robots[0], torch.from_numpy(ranges).float()), *robots[1:])
        if not self._noise.any():
            return robots
        return tuple(
            robot.with_motion(robot.motion + self._noise[:, runs] * self.chance.normal(5, len(runs)))
            for robot in robots
        )

    def scan(self, run: int, state: State) -> LaserScan:
        """What the scenario's lidar reports in a run, whose true state is a single `state`."""
        assert self.scenario.lidar is not None
        pose = cast(tuple[float, float, float], tuple(state.robot.motion[:3, 0].tolist()))
        return lidar_scan(self.worlds[run], self.scenario.lidar, pose, self.scenario.movers(state), self.chance)

    def contacts(self, runs: Tensor) -> Tensor:
        return torch.tensor([self.worlds[run].touched for run in runs.tolist()])
