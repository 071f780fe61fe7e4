"""Drives rollouts as a robot is driven: through one pilot for each run."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robolearn.config.robot import RobotSettings
from robolearn.control.controller import Controller
from robolearn.control.policy import Decided, Policy
from robolearn.control.rollout import Rollout
from robolearn.physics.simulator import Simulator
from robolearn.robot.state import State
from robolearn.runtime.arrays import Array
from robolearn.runtime.motion import MOTION_SIZE, POSITION
from robolearn.runtime.pilot import Pilot
from robolearn.runtime.status import Command, Status
from robolearn.runtime.surroundings import Scan
from robolearn.tasks.scenario import Scenario

TIMED_STEPS = 5000


class Glimpse(NamedTuple):
    """One step of the first run, for a spectator."""

    pilot: Pilot
    controller: Controller
    measured: State
    decided: Decided | None  # None if the pilot stopped the robot without asking the policy


Spectator = Callable[[Glimpse], None]


class Sensed(NamedTuple):
    """The arguments of a pilot's `step`."""

    state: Array
    age: float
    scan: Scan | None


class LoopDriver:
    """Gives each pilot what its robot's sensors would. Their requests go to the policy in one batch."""

    def __init__(
        self,
        policy: Policy,
        scenario: Scenario,
        rollout: Rollout,
        robots: Sequence[RobotSettings],
        spectator: Spectator | None = None,
    ) -> None:
        self._policy = policy
        self._scenario = scenario
        self._rollout = rollout
        self._spectator = spectator
        self._to_users_frame = np.zeros(MOTION_SIZE)
        self._to_users_frame[POSITION] = scenario.origin
        self._on_the_way: list[deque[Array]] = [deque(maxlen=robot.steps(robot.pose_age) + 1) for robot in robots]
        """For each run, the measurements that have yet to arrive."""

        self.pilots = [policy.pilot() for _ in robots]
        for run, pilot in enumerate(self.pilots):
            scenario.prepare(pilot, rollout.state.single(run))
        self.statuses = [str(Status.DRIVING)] * len(robots)
        self.seconds: deque[float] = deque(maxlen=TIMED_STEPS)
        """How long the latest steps took."""

    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        motions = torch.stack([robot.motion for robot in measured.robots]).permute(2, 0, 1).numpy()
        going = runs.tolist()
        sensed = [self._sensed(run, place, step, motions[place]) for place, run in enumerate(going)]
        loops = [self.pilots[run].loop for run in going]

        started = time.perf_counter()
        answers = [loop.request(*arguments) for loop, arguments in zip(loops, sensed)]
        requests = [answer for answer in answers if not isinstance(answer, Command)]
        replies = iter(self._policy.run(requests) if requests else ())
        commands = [
            answer if isinstance(answer, Command) else loop.finish(next(replies))
            for loop, answer in zip(loops, answers)
        ]
        self.seconds.append(time.perf_counter() - started)

        for run, command in zip(going, commands):
            self.statuses[run] = command.status
        if self._spectator is not None:
            decided = self._policy.latest if requests else None
            self._spectator(Glimpse(self.pilots[0], self._policy.controller, measured, decided))
        return torch.tensor([(command.v, command.w) for command in commands]).T

    def _sensed(self, run: int, place: int, step: int, motions: Array) -> Sensed:
        """For a `run` that has this `place` in the batch."""
        period = self._scenario.task.robot.period
        queue = self._on_the_way[run]
        queue.append(motions + self._to_users_frame)
        lidar = self._scenario.lidar
        scan = None
        if lidar is not None and step % max(round(1 / (lidar.rate * period)), 1) == 0:
            simulator = self._rollout.dynamics
            assert isinstance(simulator, Simulator), "only PyBullet has a lidar"
            scan = simulator.scan(run, lidar, self._rollout.state.single(place))
        return Sensed(queue[0], (len(queue) - 1) * period, scan)
