"""A driving log as it was recorded: commands and poses, each on its own clock."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robolearn.errors import RobolearnError

Array = NDArray[np.float64]
MOST_SAMPLES = 5_000_000


class Streams(NamedTuple):
    """Seconds, metres and radians. A file that holds only commands or only poses has no rows for the other."""

    source: str  # where they came from, for messages
    commands: Array  # [N, 3] t, v, w
    poses: Array  # [M, 4] t, x, y, yaw


def yaw_of(x: Array, y: Array, z: Array, w: Array) -> Array:
    """The heading of quaternions, which need not be normalised."""
    return np.asarray(np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z))


def choose_topic(topics: Sequence[str], asked: str | None, usual: str, setting: str, source: str) -> str:
    """The topic that was `asked` for, or the only one, or the only one with the `usual` name."""
    if asked is not None:
        matches = [topic for topic in topics if topic.strip("/").lower() == asked.strip("/").lower()]
        if not matches:
            raise RobolearnError(f"{source} has no usable topic {asked}; {setting}= may be {', '.join(topics)}")
        return matches[0]
    matches = [topic for topic in topics if topic.rstrip("/").rpartition("/")[2] == usual] or list(topics)
    if len(matches) > 1:
        raise RobolearnError(
            f"{source} has several topics that could serve: give {setting}= one of {', '.join(matches)}"
        )
    return matches[0]
