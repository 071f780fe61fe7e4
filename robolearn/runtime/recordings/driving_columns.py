"""Which columns of a driving table hold its time, poses, commands and measured velocities."""

from collections.abc import Sequence

from .choices import Choices
from .columns import TIME, TOPIC, Column, Role, X, Y, one_for_each, recognised
from .topics import COMMANDED, choose_topic, is_measured
from .units import ANGLE_UNITS, SPEED_UNITS, TIME_UNITS, TURN_UNITS, plain

_NOT_ODOMETRY = r"(?!.*twist/twist)"
ROLES = {
    "t": TIME,
    "nanosec": Role(r"((time|stamp)/)?(nanosecs?|nanoseconds|nsecs?)"),
    "header": Role(rf"{TOPIC}header/stamp", TIME_UNITS),
    "header_nanosec": Role(rf"{TOPIC}header/stamp/(nanosec|nsecs?)"),
    "episode": Role(r"episode"),
    "robot": Role(r"robot"),
    "x": X,
    "y": Y,
    "yaw": Role(rf"yaw|theta|heading|{TOPIC}(pose/)*orientation/yaw", ANGLE_UNITS),
    **{f"q{axis}": Role(rf"q/?{axis}|{TOPIC}(pose/)*orientation/{axis}") for axis in "xyzw"},
    "cmd_v": Role(rf"(cmd|command)/?v|v/cmd|{_NOT_ODOMETRY}{TOPIC}(twist/)?linear/x", SPEED_UNITS),
    "cmd_w": Role(rf"(cmd|command)/?(w|omega)|(w|omega)/cmd|{_NOT_ODOMETRY}{TOPIC}(twist/)?angular/z", TURN_UNITS),
    "v": Role(rf"v|{TOPIC}twist/twist/linear/x", SPEED_UNITS),
    "w": Role(rf"w|omega|{TOPIC}twist/twist/angular/z", TURN_UNITS),
}

POSE_ROLES = ("x", "y", "yaw", "qx", "qy", "qz", "qw")
COMMAND_ROLES = ("cmd_v", "cmd_w")
VELOCITY_ROLES = ("v", "w")
STAMP_ROLES = ("header", "header_nanosec")
UNSPECIFIC_TOPICS = ("", "twist", "vel", "velocity")

Found = dict[str, list[Column]]


def is_header(cells: Sequence[str]) -> bool:
    found = recognised(cells, ROLES)
    return len(found) >= 3 and ("t" in found or "header" in found)


def assigned(names: Sequence[str], choices: Choices, source: str) -> tuple[dict[str, Column], list[str]]:
    """One column for each role that the table fills, and notes on those passed over.

    The stamps of poses and commands get the roles pose_header and command_header, each perhaps with _nanosec.
    """
    found = recognised(names, ROLES)
    if "x" not in found and "cmd_v" not in found:  # beside poses, v and w are more likely measured than commanded
        for told, measured in zip(COMMAND_ROLES, VELOCITY_ROLES):
            found[told] = [each for each in found.get(measured, []) if not each.topic]
    notes = [] if choices.command_topic else _drop_measured_commands(found)

    stamps = {role: found.pop(role, []) for role in STAMP_ROLES}
    for kind, roles, asked, usual in (
        ("pose", POSE_ROLES, choices.pose_topic, "odom"),
        ("command", COMMAND_ROLES, choices.command_topic, "vel"),
    ):
        topic = _keep_one_topic(found, roles, asked, usual, choices.spelled(f"{kind}_topic"), source)
        for role, columns in stamps.items():
            found[f"{kind}_{role}"] = [each for each in columns if each.topic == topic]
    if "t" not in found:
        found["t"] = stamps["header"][:1]
        found["nanosec"] = stamps["header_nanosec"][:1]

    if len({each.unit for each in found.get("yaw", [])}) > 1:  # the same heading in two units
        found["yaw"] = found["yaw"][:1]
    if any(len(found.get(role, [])) != 1 for role in VELOCITY_ROLES):  # the poses show them too
        found |= {role: [] for role in VELOCITY_ROLES}
    return one_for_each(found, source), notes


def _drop_measured_commands(found: Found) -> list[str]:
    """A linear/x is no command if its topic says so, or if it stands beside poses and nothing says that it is one."""
    beside_poses = [*UNSPECIFIC_TOPICS, *(each.topic for each in found["x"])] if "x" in found else []
    measured = [
        column
        for column in found.get("cmd_v", [])
        if is_measured(column.topic) or (column.topic in beside_poses and not COMMANDED.search(column.name))
    ]
    topics = {column.topic for column in measured}
    for role in COMMAND_ROLES:
        found[role] = [
            each
            for each in found.get(role, [])
            if each.topic not in topics or (not each.topic and COMMANDED.search(each.name))
        ]
    return [
        f"took '{column.name}' for measured; if it is a command, call it cmd_v and the turn rate cmd_w"
        for column in measured
    ]


def _keep_one_topic(
    found: Found, roles: Sequence[str], asked: str | None, usual: str, option: str, source: str
) -> str | None:
    """Drop the columns of these `roles` but those of one topic. Returns that topic, or None if there is none."""
    leading, *_ = roles
    topics = sorted({column.topic for column in found.get(leading, [])})
    if not topics:
        return None
    is_unnamed = topics == ["field"]  # rostopic's files hold one topic, and do not name it
    topic = choose_topic(topics, None if is_unnamed or asked is None else plain(asked), usual, option, source)
    if len(topics) > 1:
        found |= {role: [column for column in found.get(role, []) if column.topic == topic] for role in roles}
    return topic
