"""What the runtime answers at each step. docs/runtime.md explains every status."""

from enum import Enum
from typing import NamedTuple


class Status(str, Enum):
    """A status compares equal to its text, and prints as it."""

    DRIVING = "driving"
    ESCAPING = "escaping"
    LOOKING = "looking"
    WAITING = "waiting"
    STALLED = "stalled"

    BLOCKED = "blocked"
    TOO_CLOSE = "too close"
    NO_VIEW = "no view"

    STALE_INPUT = "stale input"
    NON_FINITE_INPUT = "non-finite input"
    STALE_SCAN = "stale scan"
    BLIND = "blind"
    IN_COLLISION = "in collision"
    OFF_THE_MAP = "off the map"
    NO_GOAL = "no goal"
    NO_MAP = "no map"
    UNREACHABLE = "unreachable"

    AT_GOAL = "at goal"
    STUCK = "stuck"
    FAILED = "failed"
    OUT_OF_TIME = "out of time"

    def __str__(self) -> str:
        return self.value


MOVING = (Status.DRIVING, Status.ESCAPING, Status.LOOKING, Status.WAITING, Status.STALLED)
"""Under any other status the command is zero."""

UNDER_WAY = (*MOVING, Status.BLOCKED, Status.TOO_CLOSE, Status.NO_VIEW)
"""The statuses under which the robot has a route, and is trying to follow it."""


class Command(NamedTuple):
    """The speed and turn rate to send, and why. The status is plain text, so that any library can store it."""

    v: float
    w: float
    status: str
