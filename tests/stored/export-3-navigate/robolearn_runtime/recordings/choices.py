"""What a user may say about how a recording is to be read."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


def as_setting(name: str) -> str:
    return f"{name}="


def as_flag(name: str) -> str:
    return f"--{name.replace('_', '-')}="


class Choices(NamedTuple):
    """None leaves a choice to the reader."""

    command_topic: str | None = None
    pose_topic: str | None = None
    scan_topic: str | None = None
    columns: Sequence[str] | None = None  # the names of a table's columns, in place of its own header
    time_unit: str | None = None
    angle_unit: str | None = None
    spelled: Callable[[str], str] = as_setting  # how the running command spells each of these, for its advice
