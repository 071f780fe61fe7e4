"""What the columns of a driving table mean, from their names."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from robolearn.formats.streams import COMMANDED, is_measured
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.ros.topics import choose_topic

TIME_UNITS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
ANGLE_UNITS = {"rad": 1.0, "radians": 1.0, "deg": math.pi / 180, "degrees": math.pi / 180}
LENGTH_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
SPEED_UNITS = {
    f"{name}{per}": unit for name, unit in LENGTH_UNITS.items() for per in ("", "s", "/s", "ps", "/sec", "/per/s")
}
SPEED_UNITS |= dict.fromkeys(("kmh", "km/h", "kph"), 1 / 3.6)
TURN_UNITS = {
    f"{name}{per}": unit for name, unit in ANGLE_UNITS.items() for per in ("", "s", "/s", "ps", "/sec", "/per/s")
}
TURN_UNITS |= {"dps": math.pi / 180, "rpm": math.tau / 60}
UNITS = {
    **dict.fromkeys(("t", "header"), TIME_UNITS),
    **dict.fromkeys(("x", "y"), LENGTH_UNITS),
    "yaw": ANGLE_UNITS,
    **dict.fromkeys(("cmd_v", "v"), SPEED_UNITS),
    **dict.fromkeys(("cmd_w", "w"), TURN_UNITS),
}
"""What may follow each role's name. After a speed, "ms" is metres a second."""

_TOPIC = r"(?P<topic>.*?)/?"
ROLES = {
    "t": r"t|time|timestamp|time/stamp|stamp|secs?|seconds",
    "nanosec": r"((time|stamp)/)?(nanosecs?|nanoseconds|nsecs?)",
    "header": rf"{_TOPIC}header/stamp",
    "header_nanosec": rf"{_TOPIC}header/stamp/(nanosec|nsecs?)",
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

POSE_ROLES = ("x", "y", "yaw", "qx", "qy", "qz", "qw")
COMMAND_ROLES = ("cmd_v", "cmd_w")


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
        plain = _plain(name)
        nanoseconds = name.strip().lower() in ("%time", "field.header.stamp")  # from rostopic
        for role, pattern in ROLES.items():
            units = UNITS.get(role, {})
            if match := re.fullmatch(rf"(?:{pattern})(?:/(?P<unit>{'|'.join(units) or '$^'}))?", plain):
                unit = 1e-9 if nanoseconds else units.get(match["unit"] or plain)
                found.setdefault(role, []).append(
                    Column(index, name.strip(), unit, match.groupdict().get("topic") or "")
                )
    return found


def assigned(
    names: Sequence[str], command_topic: str | None, pose_topic: str | None, source: str
) -> tuple[dict[str, Column], list[str]]:
    """One column for each role that the table fills, and notes on those passed over."""
    found = recognised(names)
    notes = []
    if "x" not in found and "cmd_v" not in found:  # beside poses, v and w are more likely measured than commanded
        found |= {f"cmd_{role}": found[role] for role in ("v", "w") if role in found}
    for column in [] if command_topic else list(found.get("cmd_v", [])):
        beside_poses = "x" in found and column.topic in (
            "",
            "twist",
            "vel",
            "velocity",
            *(each.topic for each in found["x"]),
        )
        if is_measured(column.topic) or (beside_poses and not COMMANDED.search(column.name)):
            notes.append(
                f"took '{column.name}' for measured; if it is a command, call it cmd_v and the turn rate cmd_w"
            )
            for role in COMMAND_ROLES:
                found[role] = [
                    each
                    for each in found.get(role, [])
                    if each.topic != column.topic or (not column.topic and COMMANDED.search(each.name))
                ]
    headers = {role: found.pop(role, []) for role in ("header", "header_nanosec")}
    groups = (POSE_ROLES, pose_topic, "odom", "pose"), (COMMAND_ROLES, command_topic, "vel", "command")
    for roles, asked, usual, kind in groups:
        leading, *_ = roles
        if not (topics := sorted({column.topic for column in found.get(leading, [])})):
            continue
        unnamed = topics == ["field"]  # rostopic's files hold one topic, and do not name it
        topic = choose_topic(topics, None if unnamed else asked and _plain(asked), usual, f"{kind}_topic", source)
        found |= {
            role: [column for column in found.get(role, []) if column.topic == topic or len(topics) == 1]
            for role in roles
        }
        found |= {
            f"{kind}_{role}": [each for each in columns if each.topic == topic] for role, columns in headers.items()
        }
    if "t" not in found and headers["header"]:
        found["t"] = headers["header"][:1]
        found["nanosec"] = headers["header_nanosec"][:1]
    for role, columns in found.items():
        if len(columns) > 1 and role not in ("v", "w") and not (role == "yaw" and columns[0].unit != columns[1].unit):
            raise RobolearnError(
                f"{source}: '{columns[0].name}' and '{columns[1].name}' could both be {role}; keep one"
            )
    return {role: columns[0] for role, columns in found.items() if columns and role not in ("v", "w")}, notes
