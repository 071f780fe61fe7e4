"""What the columns of a driving table mean, from their names."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from robolearn.errors import RobolearnError
from robolearn.formats.streams import choose_topic

TIME_UNITS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
ANGLE_UNITS = {"rad": 1.0, "radians": 1.0, "deg": math.pi / 180, "degrees": math.pi / 180}
LENGTH_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
UNITS = TIME_UNITS | ANGLE_UNITS | LENGTH_UNITS

_TOPIC = r"(?P<topic>.*?)/?"
ROLES = {
    "t": r"t|time|timestamp|time/stamp|stamp",
    "episode": r"episode",
    "robot": r"robot",
    "x": rf"x|pos/x|pose/x|{_TOPIC}(pose/)*position/x",
    "y": rf"y|pos/y|pose/y|{_TOPIC}(pose/)*position/y",
    "yaw": rf"yaw|theta|heading|{_TOPIC}(pose/)*orientation/yaw",
    **{f"q{axis}": rf"q/?{axis}|{_TOPIC}(pose/)*orientation/{axis}" for axis in "xyzw"},
    "cmd_v": rf"(cmd|command)/?v|v/cmd|(?!.*twist/twist){_TOPIC}(twist/)?linear/x",
    "cmd_w": rf"(cmd|command)/?(w|omega)|(w|omega)/cmd|(?!.*twist/twist){_TOPIC}(twist/)?angular/z",
    "v": r"v",
    "w": r"w|omega",
}
"""Names are matched in lower case, with each run of other characters than letters and digits as one slash."""

POSE_ROLES, COMMAND_ROLES = ("x", "y", "yaw", "qx", "qy", "qz", "qw"), ("cmd_v", "cmd_w")


class Column(NamedTuple):
    place: int
    name: str
    unit: float | None  # in seconds, metres or radians, if the name says
    topic: str


def _plain(name: str) -> str:
    return "/".join(re.findall(r"[a-z0-9]+", name.lower().replace("°", " deg ").replace("ω", "w").replace("µ", "u")))


def recognised(names: Sequence[str]) -> dict[str, list[Column]]:
    """The columns that could play each role."""
    found: dict[str, list[Column]] = {}
    for index, name in enumerate(names):
        stem, unit = _plain(name), 1e-9 if name.strip().lower() == "%time" else None  # rostopic writes nanoseconds
        if suffix := re.fullmatch(rf"(.+?)/({'|'.join(UNITS)})(/s)?", stem):
            stem, unit = suffix[1], UNITS[suffix[2]]
        for role, pattern in ROLES.items():
            if match := re.fullmatch(pattern, stem):
                found.setdefault(role, []).append(
                    Column(index, name.strip(), unit, match.groupdict().get("topic") or "")
                )
    return found


def assigned(names: Sequence[str], command_topic: str | None, pose_topic: str | None, source: str) -> dict[str, Column]:
    """One column for each role that the table fills."""
    found = recognised(names)
    if "x" not in found and "cmd_v" not in found:  # beside poses, v and w are more likely measured than commanded
        found |= {f"cmd_{role}": found[role] for role in ("v", "w") if role in found}
    groups = (POSE_ROLES, pose_topic, "odom", "pose_topic"), (COMMAND_ROLES, command_topic, "vel", "command_topic")
    for roles, asked, usual, setting in groups:
        topics = sorted({column.topic for column in found.get(roles[0], [])})
        if len(topics) > 1:
            topic = choose_topic(topics, asked and _plain(asked), usual, setting, source)
            found |= {role: [column for column in found.get(role, []) if column.topic == topic] for role in roles}
    for role, columns in found.items():
        if len(columns) > 1 and role not in ("v", "w") and not (role == "yaw" and columns[0].unit != columns[1].unit):
            raise RobolearnError(
                f"{source}: '{columns[0].name}' and '{columns[1].name}' could both be {role}; keep one"
            )
    return {role: columns[0] for role, columns in found.items() if columns and role not in ("v", "w")}
