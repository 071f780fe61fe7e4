"""What one simulated robot tells its pilot, with all the flaws of its base, its localiser and its lidar."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from robolearn.config.robot import LidarSettings, RobotSettings
from robolearn.physics.laser import written
from robolearn.physics.simulator import Simulator
from robolearn.robot.dynamics import Dynamics
from robolearn.robot.state import State
from robolearn.runtime.arrays import Array
from robolearn.runtime.motion import OURS, POSITION, VELOCITY, YAW, V
from robolearn.runtime.surroundings import LaserScan
from robolearn.tasks.scenario import Scenario


class Sensed(NamedTuple):
    """The arguments of a pilot's `step`."""

    state: Array
    age: float
    scan: LaserScan | None = None
    scan_age: float = 0.0
    now: float | None = None


class Moment(NamedTuple):
    time: float
    pose: list[float]
    state: State


class Instruments:
    """Of the `robot` in one `run` of a scenario."""

    def __init__(self, scenario: Scenario, robot: RobotSettings, dynamics: Dynamics, run: int) -> None:
        self._scenario = scenario
        self._dynamics = dynamics
        self._run = run
        self._period = robot.period
        self._on_the_way: deque[Array] = deque(maxlen=robot.steps(robot.pose_age) + 1)
        """The measurements that have yet to arrive."""
        lidar = scenario.lidar
        self._past: deque[Moment] = deque(maxlen=robot.steps(lidar.late + lidar.sweep_seconds) + 1 if lidar else 0)
        self.last_command = (0.0, 0.0)

    def sensed(self, step: int, motions: Array, truth: State | None) -> Sensed:
        """From the measured `motions` [R, 5]. With a lidar, the `truth` is needed too, as a single state."""
        self._on_the_way.append(self._reported(motions))
        time = step * self._period
        sensed = Sensed(self._on_the_way[0], (len(self._on_the_way) - 1) * self._period)
        sensed = sensed._replace(now=time if self._scenario.drive.tells_time else None)
        if (lidar := self._scenario.lidar) is None or truth is None:
            return sensed
        self._past.append(Moment(time, truth.robot.pose.flatten().tolist(), truth))
        if step % max(round(1 / (lidar.rate * self._period)), 1):
            return sensed
        return sensed._replace(scan=self._scan(lidar, time), scan_age=lidar.sweep_seconds)

    def _reported(self, motions: Array) -> Array:
        drive = self._scenario.drive
        reported = motions.astype(float)
        reported[:, POSITION] += self._scenario.origin
        ours = reported[OURS]
        ours[POSITION] += drive.pose_error or 0
        if drive.velocities == "echoed":
            ours[VELOCITY] = self.last_command
        if drive.velocities == "odometry_frame":
            ours[V] *= math.cos(ours[YAW])
        return reported

    def _scan(self, lidar: LidarSettings, time: float) -> LaserScan:
        assert isinstance(self._dynamics, Simulator), "only PyBullet has a lidar"
        times, poses, states = zip(*self._past)
        taken = time - lidar.late - np.linspace(lidar.sweep_seconds, 0, lidar.beams if lidar.skewed else 1)
        pose = np.array([np.interp(taken, times, axis) for axis in zip(*poses)])
        movers = self._scenario.movers(states[np.abs(np.array(times) - taken.mean()).argmin()])
        scan = self._dynamics.scan(self._run, lidar, pose, movers)
        if lidar.dark_after is not None and time >= lidar.dark_after:
            return scan._replace(ranges=np.full(lidar.beams, written(lidar.masked, lidar)))
        return scan
