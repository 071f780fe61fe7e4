"""From a recorded log to clean driving data at the control rate, with an account of what was dropped."""

from collections import Counter

import numpy as np
import torch

from robolearn.formats.streams import COMMAND, POSE, POSITION, TIME, YAW, Streams
from robolearn.robot.driving import Driving
from robolearn.robot.kinematics import step_between
from robolearn.runtime.arrays import Array, Mask
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.geometry import Axes
from robolearn.runtime.motion import SPEED

NOT_FINITE = "a missing or infinite value"
SAME_TIME = "the same time as a later row"
LONGEST_LOG = 24 * 3600.0
FAR_FROM_ORIGIN = 200.0  # metres; a log that starts farther out is moved to the origin, to keep its precision
POSE_GAP = 0.5  # seconds without a pose, across which none is interpolated
JUMP = 3.0  # m/s and rad/s that no robot exceeds unless it is told to
FASTEST = 6.0  # m/s
ABSURD = 5.0  # times the fastest that the robot is usually told or seen to go
COMMAND_TIMEOUT = 0.5  # seconds without a command, after which many robots stop by themselves


def aligned(streams: Streams, dropped: Counter[str], period: float) -> Driving:
    """Resample, take velocities from poses, and split at every fault. `dropped` counts samples by cause."""
    nothing = Driving(torch.zeros(5, 0), torch.zeros(2, 0), torch.zeros(0, dtype=torch.long), period)
    commands = _in_order(streams.commands, dropped)
    poses = _in_order(streams.poses, dropped)
    if len(poses) < 3 or not len(commands):
        return nothing
    _check_times(streams.source, commands[:, TIME], poses[:, TIME])
    _refuse_degrees(streams.source, poses)
    _move_to_origin(commands, poses)
    steps = int(poses[-1, TIME] / period + 1e-3)
    if not steps:
        return nothing

    log = Resampled(commands, poses, steps, period)
    if (speed := np.quantile(np.abs(log.velocity[SPEED]), 0.8)) > FASTEST:
        raise RobolearnError(
            f"{streams.source}: the robot would be doing {speed:.0f} m/s, so the units are not metres and seconds; "
            "name them in the header or in columns=, as in x_mm, y_mm and cmd_v_mm_s"
        )
    kept = np.ones(steps + 1, dtype=bool)
    for cause, faulty in log.faults().items():
        dropped[cause] += int((faulty & kept).sum())
        kept &= ~faulty
    motion = torch.tensor(np.concatenate([log.pose, log.velocity])).float()
    driving = Driving(motion, torch.tensor(log.command).float(), torch.tensor((~kept).cumsum()), period)
    return driving.where(torch.tensor(kept))


class Resampled:
    """A log's `pose` [3, N], `velocity` [2, N] and `command` [2, N] at its start and after each of some `steps`."""

    def __init__(self, commands: Array, poses: Array, steps: int, period: float) -> None:
        self._commands = commands
        self._poses = poses
        self._period = period
        self._edges: Array = np.arange(steps + 2.0) * period  # one more, for the last command's end
        self._times = self._edges[:-1]

        self.pose = np.stack([np.interp(self._times, poses[:, TIME], values) for values in poses[:, POSE].T])
        pose = torch.tensor(self.pose).float()
        ahead, left, turn = step_between(pose[:, :-1], pose[:, 1:]).numpy()
        self._stride = np.pad(np.hypot(ahead, left), (1, 0))  # into each sample
        self.velocity = np.pad(np.stack([ahead, turn]), ((0, 0), (1, 0)), mode="edge") / period

        told = commands[:, COMMAND]
        self._usual = np.maximum(np.quantile(np.abs(self.velocity), 0.98, 1), np.quantile(np.abs(told), 0.9, 0))
        self._absurd = (np.abs(told) > ABSURD * self._usual + 0.1).any(1)
        self._sane = told * ~self._absurd[:, None]
        self.command = np.stack([_mean_held(commands[:, TIME], values, self._edges) for values in self._sane.T])

    def faults(self) -> dict[str, Mask]:
        """Which samples [N] are to be dropped, by cause."""
        sent_at = self._commands[:, TIME]
        interval = np.diff(self._poses[:, TIME])
        age = self._times - sent_at[np.searchsorted(sent_at, self._times + 1e-3) - 1]
        usual = self._usual[:, None]
        disobeys = (np.abs(self.velocity) < 0.1 * usual).all(0) & (np.abs(self.command) > 0.2 * usual).any(0)
        return {
            "before the first command": self._times < sent_at.min() - 1e-3,
            "gaps in the poses": self._during(interval > max(POSE_GAP, 2.5 * np.median(interval))),
            "jumps of the pose": self._jumps(interval),
            "absurd commands": _mean_held(sent_at, self._absurd, self._edges) > 1e-3,
            "standing still after the commands had stopped coming": (age > COMMAND_TIMEOUT) & disobeys,
        }

    def _jumps(self, interval: Array) -> Mask:
        distance = np.hypot(*np.diff(self._poses[:, POSITION], axis=0).T)
        leaps = distance > 0.1 + ABSURD * self._usual[SPEED] * np.maximum(interval, np.median(interval))
        fastest_speed, fastest_turn_rate = np.maximum(JUMP, 1.5 * np.abs(self._sane).max(0))
        _, turn_rate = self.velocity
        too_fast = (self._stride > fastest_speed * self._period) | (np.abs(turn_rate) > fastest_turn_rate)
        return self._during(leaps) | too_fast

    def _during(self, marks: Mask) -> Mask:
        """Whether the step into each sample overlaps a marked interval between two poses."""
        return _mean_held(self._poses[:-1, TIME], marks, self._edges - self._period) > 1e-3


def _in_order(table: Array, dropped: Counter[str]) -> Array:
    """The finite rows by time; of several at one time, the last."""
    finite = table[np.isfinite(table).all(1)]
    dropped[NOT_FINITE] += len(table) - len(finite)
    _, last_of_each = np.unique(finite[::-1, TIME], return_index=True)
    kept = finite[::-1][last_of_each]
    dropped[SAME_TIME] += int((finite != kept[np.searchsorted(kept[:, TIME], finite[:, TIME])]).any(1).sum())
    return kept


def _check_times(source: str, sent_at: Array, seen_at: Array) -> None:
    if sent_at.min() >= seen_at.max() or sent_at.max() < seen_at.min():
        raise RobolearnError(f"{source}: commands and poses do not overlap in time; are they on one clock?")
    if (seconds := np.ptp(seen_at)) > LONGEST_LOG:
        raise RobolearnError(f"{source} spans {seconds / 3600:,.0f} hours, and the limit is 24; check its times")


def _move_to_origin(commands: Array, poses: Array) -> None:
    """Count time from the first pose, bring a far-off log near, and take the jumps of 2π out of its heading."""
    first = poses[0].copy()
    commands[:, TIME] -= first[TIME]
    poses[:, TIME] -= first[TIME]
    if np.abs(first[POSITION]).max() > FAR_FROM_ORIGIN:
        poses[:, POSITION] -= first[POSITION]
    poses[:, YAW] = np.unwrap(poses[:, YAW])


def _mean_held(times: Array, values: Array | Mask, edges: Array) -> Array:
    """The mean, between each two `edges`, of a signal that is zero at first and holds each value from its time on."""
    knots = np.append(times, max(times[-1], edges[-1]) + 1)
    integral = np.append(0, np.cumsum(values * np.diff(knots)))
    return np.asarray(np.diff(np.interp(edges, knots, integral)) / np.diff(edges))


def _refuse_degrees(source: str, poses: Array) -> None:
    """A wheeled robot goes where it points, which tells the unit of its heading."""
    stride = max(1, round(0.3 / np.median(np.diff(poses[:, TIME]))))
    dx, dy = (poses[stride:, POSITION] - poses[:-stride, POSITION]).T
    yaw = poses[stride // 2 :][: len(dx), YAW]

    def slip(heading: Array) -> float:
        _, sideways = Axes(np.cos(heading), np.sin(heading)).inward(dx, dy)
        return np.abs(sideways).sum()

    if np.abs(yaw).max(initial=0) > 2 * np.pi and slip(np.radians(yaw)) < 0.6 * slip(yaw):
        raise RobolearnError(f"{source}: the heading matches the path only if it is in degrees; give angle_unit=deg")


def account(dropped: Counter[str], period: float) -> list[str]:
    """What `aligned` dropped, in words."""
    return [
        f"{count} rows with {cause}" if cause in (NOT_FINITE, SAME_TIME) else f"{count * period:.1f} s: {cause}"
        for cause, count in dropped.items()
        if count
    ]
