"""Which of a recording's topics to read."""

import re
from collections.abc import Sequence

from ..errors import RobolearnError

MEASURED = re.compile(
    "odom|measur|feedback|actual|encoder|estimat|ekf|vicon|mocap|gps|imu|ground.?truth", re.IGNORECASE
)
COMMANDED = re.compile("cmd|command|teleop|joy|setpoint|set/point|target|desired|input", re.IGNORECASE)


def is_measured(topic: str) -> bool:
    """Whether a topic's name says that its velocities were measured, not commanded."""
    return bool(MEASURED.search(topic)) and not COMMANDED.search(topic)


def likely_topics(topics: Sequence[str], usual: str) -> list[str]:
    """Those with the `usual` name in any namespace, or else all."""
    return [topic for topic in topics if topic.rstrip("/").split("/")[-1] == usual] or list(topics)


def choose_topic(topics: Sequence[str], asked: str | None, usual: str, option: str, source: str) -> str:
    """The topic that was `asked` for through an `option`, or the only one, or the only one with the `usual` name."""
    if asked is not None:
        matches = [topic for topic in topics if topic.strip("/").lower() == asked.strip("/").lower()]
        if not matches:
            others = ", ".join(filter(None, topics)) or "left out"
            raise RobolearnError(f"{source} has no usable topic {asked}; {option} may be {others}")
        return matches[0]
    matches = likely_topics(topics, usual)
    if len(matches) > 1:
        raise RobolearnError(f"{source} has several topics that could serve: give {option} one of {', '.join(matches)}")
    return matches[0]
