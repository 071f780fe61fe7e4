"""Drives rollouts as a robot is driven: through one control loop for each run."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from robolearn.config.robot import RobotSettings
from robolearn.control.controller import Controller, Decision
from robolearn.control.policy import Policy
from robolearn.control.rollout import Rollout
from robolearn.physics.simulator import Simulator
from robolearn.robot.state import State
from robolearn.runtime.loop import Command, ControlLoop
from robolearn.tasks.scenario import Scenario

Spectator = Callable[[ControlLoop, Controller, State, tuple[State, Decision] | None], None]
"""Is shown the first run's loop, the controller, the measured state, and the policy's state and decision if any."""


class LoopDriver:
    """Gives each loop what its robot's sensors would. Their requests go to the policy in one batch."""

    def __init__(
        self,
        policy: Policy,
        scenario: Scenario,
        rollout: Rollout,
        robots: Sequence[RobotSettings],
        spectator: Spectator | None = None,
    ) -> None:
        self.policy, self.scenario, self.rollout, self.spectator = policy, scenario, rollout, spectator
        self.loops = [policy.loop() for _ in robots]
        for run, loop in enumerate(self.loops):
            scenario.prepare(loop, rollout.state.take(torch.tensor([run])))
        self.on_the_way: list[deque[Any]] = [deque(maxlen=robot.steps(robot.pose_age) + 1) for robot in robots]
        """For each run, the measurements that have yet to arrive."""
        self.statuses = ["driving"] * len(robots)
        self.seconds: deque[float] = deque(maxlen=5000)
        """How long the latest steps took."""

    def _sensed(self, run: int, place: int, step: int, motion: Any) -> tuple[Any, float, Any]:
        """The arguments of a run's `step`: the state, its age, and a scan if one is due."""
        lidar, period, queue, scan = self.scenario.lidar, self.scenario.task.robot.period, self.on_the_way[run], None
        queue.append(motion + np.array([*self.scenario.origin, 0, 0, 0]))
        if lidar is not None and step % max(round(1 / (lidar.rate * period)), 1) == 0:
            scan = cast(Simulator, self.rollout.dynamics).scan(run, self.rollout.state.take(torch.tensor([place])))
        return queue[0], (len(queue) - 1) * period, scan

    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        motions, going = (
            torch.stack([robot.motion for robot in measured.robots]).permute(2, 0, 1).numpy(),
            runs.tolist(),
        )
        sensed = [self._sensed(run, place, step, motions[place]) for place, run in enumerate(going)]
        started, commands = time.perf_counter(), []
        requests = [self.loops[run].request(*each) for run, each in zip(going, sensed)]
        asked = [each for each in requests if not isinstance(each, Command)]
        replies = iter(self.policy.run(asked) if asked else ())
        for run, each in zip(going, requests):
            *command, self.statuses[run] = each if isinstance(each, Command) else self.loops[run].finish(next(replies))
            commands.append(command)
        self.seconds.append(time.perf_counter() - started)
        if self.spectator is not None:
            self.spectator(self.loops[0], self.policy.controller, measured, self.policy.latest if asked else None)
        return torch.tensor(commands).T
