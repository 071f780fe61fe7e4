"""From recorded logs to clean driving data at the control rate, with an account of what was dropped."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from robolearn.formats.resampling import Resampled
from robolearn.formats.streams import POSE, POSITION, TIME, YAW, Streams
from robolearn.formats.timeouts import find_timeout
from robolearn.robot.driving import Driving
from robolearn.runtime.arrays import Array
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.recordings.choices import Choices
from robolearn.runtime.recordings.plausibility import check_pose_units

NOT_FINITE = "a missing or infinite value"
SAME_TIME = "the same time as a later row"
LAPSED = "standing still after the commands had stopped coming"
LONGEST_LOG = 24 * 3600.0
FAR_FROM_ORIGIN = 200.0  # metres; a log that starts farther out is moved to the origin, to keep its precision


class Aligned(NamedTuple):
    driving: Driving
    timeout: float  # seconds without a command, after which the base stops by itself; infinite if it does not
    dropped: Counter[str]  # rows and samples, by cause

    @property
    def lapsed_share(self) -> float:
        """Of the samples, those in which the base seemed to have timed out, though not by the `timeout`."""
        return self.dropped[LAPSED] / max(self.dropped[LAPSED] + len(self.driving.run), 1)

    def account(self) -> list[str]:
        """What was dropped, in words."""
        seconds_each = self.driving.period
        return [
            f"{count} rows with {cause}"
            if cause in (NOT_FINITE, SAME_TIME)
            else f"{count * seconds_each:.1f} s: {cause}"
            for cause, count in self.dropped.items()
            if count
        ]


def aligned(logs: Sequence[Streams], period: float, timeout: float | None = None) -> Aligned:
    """Resample, take velocities from poses, and split at every fault. The `timeout` is found if it is not given."""
    dropped: Counter[str] = Counter()
    resampled = [log for streams in logs if (log := _resampled(streams, dropped, period)) is not None]
    if timeout is None:
        timeout = find_timeout(resampled)
    nothing = Driving(torch.zeros(5, 0), torch.zeros(2, 0), torch.zeros(0, dtype=torch.long), period)
    parts = [_driving(log, timeout, dropped) for log in resampled]
    return Aligned(Driving.joined([nothing, *parts]), timeout, dropped)


def _resampled(streams: Streams, dropped: Counter[str], period: float) -> Resampled | None:
    """None if the log is shorter than a step."""
    commands = _in_order(streams.commands, dropped)
    poses = _in_order(streams.poses, dropped)
    if len(poses) < 3 or not len(commands):
        return None
    _check_times(streams.source, commands[:, TIME], poses[:, TIME])
    check_pose_units(streams.source, poses[:, TIME], poses[:, POSE], Choices())
    _move_to_origin(commands, poses)
    steps = int(poses[-1, TIME] / period + 1e-3)
    return Resampled(commands, poses, steps, period) if steps else None


def _driving(log: Resampled, timeout: float, dropped: Counter[str]) -> Driving:
    command = log.command(timeout)
    kept = np.ones(len(log.times), dtype=bool)
    for cause, faulty in (log.faults() | {LAPSED: log.stands_under_old(command)}).items():
        dropped[cause] += int((faulty & kept).sum())
        kept &= ~faulty
    motion = torch.tensor(np.concatenate([log.pose, log.velocity])).float()
    driving = Driving(motion, torch.tensor(command).float(), torch.tensor((~kept).cumsum()), log.period)
    return driving.where(torch.tensor(kept))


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
