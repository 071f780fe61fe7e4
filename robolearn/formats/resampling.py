"""A log at the control rate, and which of its samples are at fault."""

import numpy as np
import torch

from robolearn.formats.streams import COMMAND, POSE, POSITION, TIME
from robolearn.robot.kinematics import step_between
from robolearn.runtime.arrays import Array, Mask
from robolearn.runtime.motion import SPEED

POSE_GAP = 0.5  # seconds without a pose, across which none is interpolated
JUMP = 3.0  # m/s and rad/s that no robot exceeds unless it is told to
ABSURD = 5.0  # times the fastest that the robot is usually told or seen to go
USUAL_TIMEOUT = 0.5  # seconds without a command, after which many robots stop by themselves


class Resampled:
    """A log's `pose` [3, N] and `velocity` [2, N] at the `times` of its start and after each of some `steps`."""

    def __init__(self, commands: Array, poses: Array, steps: int, period: float) -> None:
        self._poses = poses
        self.period = period
        self._edges: Array = np.arange(steps + 2.0) * period  # one more, for the last command's end
        self.times = self._edges[:-1]

        self.pose = np.stack([np.interp(self.times, poses[:, TIME], values) for values in poses[:, POSE].T])
        pose = torch.tensor(self.pose).float()
        ahead, left, turn = step_between(pose[:, :-1], pose[:, 1:]).numpy()
        self._stride = np.pad(np.hypot(ahead, left), (1, 0))  # into each sample
        self.velocity = np.pad(np.stack([ahead, turn]), ((0, 0), (1, 0)), mode="edge") / period

        told = commands[:, COMMAND]
        self._sent_at = commands[:, TIME]
        self._usual = np.maximum(np.quantile(np.abs(self.velocity), 0.98, 1), np.quantile(np.abs(told), 0.9, 0))
        self._absurd = (np.abs(told) > ABSURD * self._usual + 0.1).any(1)
        self._sane = told * ~self._absurd[:, None]
        self._silences = np.diff(self._sent_at, append=self._edges[-1])  # after each command

    def command(self, timeout: float) -> Array:
        """The mean [2, N] over the step from each sample."""
        return self.command_between(self._edges, timeout)

    def command_between(self, edges: Array, timeout: float) -> Array:
        """The mean [2, ..., K] between `edges` [..., K + 1]. Each holds until the next, or for `timeout` seconds."""
        lapsing = np.flatnonzero(self._silences > timeout)
        times = np.insert(self._sent_at, lapsing + 1, self._sent_at[lapsing] + timeout)
        commands = np.insert(self._sane, lapsing + 1, 0, axis=0)
        return np.stack([_mean_held(times, values, edges) for values in commands.T])

    def silences_in_motion(self) -> Array:
        """For how many seconds no other command followed each one that was not zero."""
        return self._silences[self._sane.any(1)]

    def faults(self) -> dict[str, Mask]:
        """Which samples [N] are to be dropped, by cause."""
        interval = np.diff(self._poses[:, TIME])
        return {
            "before the first command": self.times < self._sent_at.min() - 1e-3,
            "gaps in the poses": self._during(interval > max(POSE_GAP, 2.5 * np.median(interval))),
            "jumps of the pose": self._jumps(interval),
            "absurd commands": _mean_held(self._sent_at, self._absurd, self._edges) > 1e-3,
        }

    def stands_under_old(self, command: Array) -> Mask:
        """Where the robot ignores a `command` [2, N] that has grown old, as if its base had a timeout."""
        latest = np.searchsorted(self._sent_at, self.times + self.period) - 1  # by the end of each step
        age = self.times - self._sent_at[latest]
        usual = self._usual[:, None]
        disobeys = (np.abs(self.velocity) < 0.1 * usual).all(0) & (np.abs(command) > 0.2 * usual).any(0)
        return (age > USUAL_TIMEOUT) & disobeys

    def _jumps(self, interval: Array) -> Mask:
        distance = np.hypot(*np.diff(self._poses[:, POSITION], axis=0).T)
        leaps = distance > 0.1 + ABSURD * self._usual[SPEED] * np.maximum(interval, np.median(interval))
        fastest_speed, fastest_turn_rate = np.maximum(JUMP, 1.5 * np.abs(self._sane).max(0))
        _, turn_rate = self.velocity
        too_fast = (self._stride > fastest_speed * self.period) | (np.abs(turn_rate) > fastest_turn_rate)
        return self._during(leaps) | too_fast

    def _during(self, marks: Mask) -> Mask:
        """Whether the step into each sample overlaps a marked interval between two poses."""
        return _mean_held(self._poses[:-1, TIME], marks, self._edges - self.period) > 1e-3


def _mean_held(times: Array, values: Array | Mask, edges: Array) -> Array:
    """The mean, between each two `edges`, of a signal that is zero at first and holds each value from its time on."""
    knots = np.append(times, edges.max(initial=times[-1]) + 1)
    integral = np.append(0, np.cumsum(values * np.diff(knots)))
    return np.asarray(np.diff(np.interp(edges, knots, integral)) / np.diff(edges))
