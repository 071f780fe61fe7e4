"""A driving log as it was recorded: commands and poses, each on its own clock."""

from typing import NamedTuple

from robolearn.runtime.arrays import Array

# The columns of the two tables.
TIME, SPEED, TURN_RATE, COMMAND_STAMP = range(4)
_, X, Y, YAW, POSE_STAMP = range(5)
COMMAND = slice(SPEED, TURN_RATE + 1)
POSITION = slice(X, Y + 1)
POSE = slice(X, YAW + 1)


class Streams(NamedTuple):
    """Seconds, metres and radians. A file that holds only commands or only poses has no rows for the other.

    Either table may have one more column: the header stamps, where t is the recorder's time.
    """

    source: str  # where they came from, for messages
    commands: Array  # [N, 3] t, v, w
    poses: Array  # [M, 4] t, x, y, yaw
    notes: tuple[str, ...] = ()  # for the user, on how the file was read
    clock: Array | None = None  # [K, 2] the recorder's time and a simulator's /clock
