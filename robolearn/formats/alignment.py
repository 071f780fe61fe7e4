"""From a recorded log to clean driving data at the control rate, with an account of what was dropped."""

from collections import Counter

import numpy as np
import torch

from robolearn.errors import RobolearnError
from robolearn.formats.streams import Array, Streams
from robolearn.robot.driving import Driving
from robolearn.robot.kinematics import step_between

NOT_FINITE, SAME_TIME = "a missing or infinite value", "the same time as a later row"
LONGEST_LOG = 24 * 3600.0
FAR_FROM_ORIGIN = 200.0  # metres; a log that starts farther out is moved to the origin, to keep its precision
POSE_GAP = 0.5  # seconds without a pose, across which none is interpolated
JUMP = 3.0  # m/s and rad/s that no robot exceeds unless it is told to
FASTEST = 6.0  # m/s
ABSURD = 5.0  # times the fastest that the robot is usually told or seen to go
COMMAND_TIMEOUT = 0.5  # seconds without a command, after which many robots stop by themselves


def aligned(streams: Streams, dropped: Counter[str], period: float) -> Driving:
    """Resample, take velocities from poses, and split at every fault. `dropped` counts samples by cause."""
    commands, poses = (_in_order(table, dropped) for table in (streams.commands, streams.poses))
    if len(poses) < 3 or not len(commands):
        return Driving(torch.zeros(5, 0), torch.zeros(2, 0), torch.zeros(0, dtype=torch.long), period)
    if commands[0, 0] >= poses[-1, 0] or commands[-1, 0] < poses[0, 0]:
        raise RobolearnError(f"{streams.source}: commands and poses do not overlap in time; are they on one clock?")
    _refuse_degrees(streams.source, poses)
    origin = poses[0, 1:3] * (np.abs(poses[0, 1:3]).max() > FAR_FROM_ORIGIN)
    commands[:, 0], poses = commands[:, 0] - poses[0, 0], poses - [poses[0, 0], *origin, 0]
    if poses[-1, 0] > LONGEST_LOG:
        raise RobolearnError(
            f"{streams.source} spans {poses[-1, 0] / 3600:,.0f} hours, and the limit is 24; check its times"
        )
    poses[:, 3] = np.unwrap(poses[:, 3])
    time = np.arange(int(poses[-1, 0] / period + 1e-3) + 2) * period  # one more, for the last command's end
    pose = torch.tensor(np.stack([np.interp(time[:-1], poses[:, 0], poses[:, axis]) for axis in (1, 2, 3)]))
    step = step_between(pose[:, :-1].float(), pose[:, 1:].float()).numpy()
    velocity = np.concatenate([step[::2, :1], step[::2]], 1) / period  # from the preceding difference
    if velocity.shape[1] < 2:
        return aligned(streams._replace(poses=poses[:0]), dropped, period)

    usual = np.maximum(np.quantile(np.abs(velocity), 0.98, 1), np.quantile(np.abs(commands[:, 1:]), 0.9, 0))
    if (speed := np.quantile(np.abs(velocity[0]), 0.8)) > FASTEST:
        raise RobolearnError(
            f"{streams.source}: the robot would be doing {speed:.0f} m/s, so the units are not metres and seconds; "
            "name them in the header or in columns=, as in x_mm, y_mm and cmd_v_mm_s"
        )
    absurd = (np.abs(commands[:, 1:]) > ABSURD * usual + 0.1).any(1)
    sane = commands[:, 1:] * ~absurd[:, None]
    command = np.stack([_mean_held(commands[:, 0], values, time) for values in sane.T])
    fastest = np.maximum(JUMP, 1.5 * np.abs(sane).max(0))
    interval, distance = np.diff(poses[:, 0]), np.hypot(*np.diff(poses[:, 1:3], axis=0).T)
    leap = distance > 0.1 + ABSURD * usual[0] * np.maximum(interval, np.median(interval))
    age = time[:-1] - commands[np.searchsorted(commands[:, 0], time[:-1] + 1e-3) - 1, 0]
    idle = (np.abs(velocity) < 0.1 * usual[:, None]).all(0) & (np.abs(command) > 0.2 * usual[:, None]).any(0)

    def during(marks: np.ndarray) -> np.ndarray:
        """Whether the step into each sample overlaps a marked interval between two poses."""
        return _mean_held(poses[:-1, 0], marks, time - period) > 1e-3

    faults = {
        "before the first command": time[:-1] < commands[0, 0] - 1e-3,
        "gaps in the poses": during(interval > max(POSE_GAP, 2.5 * np.median(interval))),
        "jumps of the pose": during(leap)
        | (np.hypot(*np.pad(step[:2], ((0, 0), (1, 0)))) > fastest[0] * period)
        | (np.abs(velocity[1]) > fastest[1]),
        "absurd commands": _mean_held(commands[:, 0], absurd, time) > 1e-3,
        "standing still after the commands had stopped coming": (age > COMMAND_TIMEOUT) & idle,
    }
    kept = np.ones(len(time) - 1, dtype=bool)
    for cause, mask in faults.items():
        dropped[cause] += int((mask & kept).sum())
        kept &= ~mask
    motion = torch.cat([pose, torch.tensor(velocity)]).float()
    return Driving(motion, torch.tensor(command).float(), torch.tensor((~kept).cumsum()), period).where(
        torch.tensor(kept)
    )


def _in_order(table: Array, dropped: Counter[str]) -> Array:
    """The finite rows by time; of several at one time, the last."""
    finite = table[np.isfinite(table).all(1)]
    dropped[NOT_FINITE] += len(table) - len(finite)
    kept = finite[::-1][np.unique(finite[::-1, 0], return_index=True)[1]]
    dropped[SAME_TIME] += int((finite != kept[np.searchsorted(kept[:, 0], finite[:, 0])]).any(1).sum())
    return kept


def _mean_held(times: np.ndarray, values: np.ndarray, edges: np.ndarray) -> Array:
    """The mean, between each two `edges`, of a signal that is zero at first and holds each value from its time on."""
    knots = np.append(times, max(times[-1], edges[-1]) + 1)
    return np.asarray(
        np.diff(np.interp(edges, knots, np.append(0, np.cumsum(values * np.diff(knots))))) / np.diff(edges)
    )


def _refuse_degrees(source: str, poses: Array) -> None:
    """A wheeled robot goes where it points, which tells the unit of its heading."""
    stride = max(1, round(0.3 / np.median(np.diff(poses[:, 0]))))
    dx, dy = (poses[stride:, 1:3] - poses[:-stride, 1:3]).T
    yaw = poses[stride // 2 :][: len(dx), 3]
    as_radians, as_degrees = (np.abs(dy * np.cos(each) - dx * np.sin(each)).sum() for each in (yaw, np.radians(yaw)))
    if np.abs(yaw).max(initial=0) > 2 * np.pi and as_degrees < 0.6 * as_radians:
        raise RobolearnError(f"{source}: the heading matches the path only if it is in degrees; give angle_unit=deg")


def account(dropped: Counter[str], period: float) -> list[str]:
    """What `aligned` dropped, in words."""
    return [
        f"{count} rows with {cause}" if cause in (NOT_FINITE, SAME_TIME) else f"{count * period:.1f} s: {cause}"
        for cause, count in dropped.items()
        if count
    ]
