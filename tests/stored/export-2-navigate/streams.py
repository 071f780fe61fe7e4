"""A driving log as it was recorded: commands and poses, each on its own clock."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import RobolearnError

Array = NDArray[np.float64]
MOST_SAMPLES = 5_000_000
MEASURED = re.compile(
    "odom|measur|feedback|actual|encoder|estimat|ekf|vicon|mocap|gps|imu|ground.?truth", re.IGNORECASE
)
COMMANDED = re.compile("cmd|command|teleop|joy|setpoint|set/point|target|desired|input", re.IGNORECASE)


class Streams(NamedTuple):
    """Seconds, metres and radians. A file that holds only commands or only poses has no rows for the other.

    Either table may have one more column: the header stamps, where t is the recorder's time.
    """

    source: str  # where they came from, for messages
    commands: Array  # [N, 3] t, v, w
    poses: Array  # [M, 4] t, x, y, yaw
    notes: tuple[str, ...] = ()  # for the user, on how the file was read
    clock: Array | None = None  # [K, 2] the recorder's time and a simulator's /clock


def is_measured(topic: str) -> bool:
    """Whether a topic's name says that its velocities were measured, not commanded."""
    return bool(MEASURED.search(topic)) and not COMMANDED.search(topic)


def yaw_of(x: Array, y: Array, z: Array, w: Array) -> Array:
    """The heading of quaternions, which need not be normalised."""
    return np.asarray(np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z))


def choose_topic(topics: Sequence[str], asked: str | None, usual: str, setting: str, source: str) -> str:
    """The topic that was `asked` for, or the only one, or the only one with the `usual` name."""
    if asked is not None:
        matches = [topic for topic in topics if topic.strip("/").lower() == asked.strip("/").lower()]
        if not matches:
            others = ", ".join(filter(None, topics)) or "left out"
            raise RobolearnError(f"{source} has no usable topic {asked}; {setting}= may be {others}")
        return matches[0]
    matches = [topic for topic in topics if topic.rstrip("/").rpartition("/")[2] == usual] or list(topics)
    if len(matches) > 1:
        raise RobolearnError(
            f"{source} has several topics that could serve: give {setting}= one of {', '.join(matches)}"
        )
    return matches[0]
