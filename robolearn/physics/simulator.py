"""PyBullet behind the dynamics interface: one world for each run of a batch."""

from collections.abc import Sequence
from types import TracebackType

import numpy as np
import torch
from torch import Tensor

from robolearn.physics.laser import scan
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

    def __enter__(self) -> "Simulator":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        while self.worlds:
            self.worlds.pop().close()

    def reset(self, state: State) -> State:
        robot = self.task.robot
        state = state.with_history(robot.steps(robot.dead_time))
        self.worlds += [World(self.window) for _ in range(state.size - len(self.worlds))]
        for run in range(state.size):
            starts = [(each.motion[:, run].tolist(), each.pending[..., run].tolist()) for each in state.robots]
            self.worlds[run].build(self.scenario.scenery(state.take(torch.tensor([run]))), robot, starts)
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
        settings = self.task.robot
        if not (settings.position_noise or settings.yaw_noise):
            return robots
        spread = torch.tensor([settings.position_noise, settings.position_noise, settings.yaw_noise, 0, 0])[:, None]
        return tuple(robot.with_motion(robot.motion + spread * self.chance.normal(5, len(runs))) for robot in robots)

    def contacts(self, runs: Tensor) -> Tensor:
        return torch.tensor([self.worlds[run].touched for run in runs.tolist()])
