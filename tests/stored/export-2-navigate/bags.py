"""ROS 1 bags, and ROS 2 bags in sqlite3 or MCAP, read without ROS."""

import contextlib
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from .errors import RobolearnError, require_extra
from .cut_off import is_cut_off, recover
from .streams import MOST_SAMPLES, Streams, choose_topic, is_measured, yaw_of

SUFFIXES = (".bag", ".db3", ".mcap")
COMMAND_TYPES = (("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"),)
POSE_TYPES = (
    ("nav_msgs/msg/Odometry",),
    ("geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PoseWithCovarianceStamped"),
)
"""In order of preference."""
CLOCK_TYPE = "rosgraph_msgs/msg/Clock"

Part = tuple[Any, Callable[[bytes, str], Any]]
"""An open reader of one of a bag's files, and what deserialises its messages."""


def is_bag(path: Path) -> bool:
    """A folder without metadata.yaml is one too, if it holds a recorder's numbered files or a single one."""
    if path.is_file() or not path.exists():
        return path.suffix.lower() in SUFFIXES
    names = {re.sub(r"_\d+$", "", each.stem) for each in _storage_files(path)}
    alone = not any(each.is_dir() or each.suffix.lower() == ".bag" for each in path.iterdir())
    return (path / "metadata.yaml").is_file() or (len(names) == 1 and alone)


def _storage_files(folder: Path) -> list[Path]:
    files = [each for each in folder.iterdir() if each.suffix.lower() in (".db3", ".mcap") and each.is_file()]
    return sorted(files, key=lambda each: (len(each.name), each.name))


def read_bag(path: Path, command_topic: str | None, pose_topic: str | None) -> Streams:
    commands, poses, clock, notes = [], [], [], list[str]()
    with opened(path, notes) as parts:
        offered = [each for reader, _ in parts for each in reader.connections if each.msgcount]
        told = [each for each in offered if command_topic or not is_measured(each.topic)]
        commanding = _topic(told, COMMAND_TYPES, command_topic, "cmd_vel", "command_topic", path)
        locating = _topic(offered, POSE_TYPES, pose_topic, "odom", "pose_topic", path)
        if sum(each.msgcount for each in offered if each.topic in (commanding, locating)) > MOST_SAMPLES:
            raise RobolearnError(f"{path} has more than {MOST_SAMPLES:,} commands and poses; cut it shorter")
        for topic, received, message in messages(parts, (commanding, locating)):
            if topic == commanding:
                twist = getattr(message, "twist", message)
                commands.append((received, twist.linear.x, twist.angular.z, stamp_of(message)))
            else:
                pose = getattr(message.pose, "pose", message.pose)
                position, turn = pose.position, pose.orientation
                poses.append((received, position.x, position.y, stamp_of(message), turn.x, turn.y, turn.z, turn.w))
        if not any(each[3] for each in poses):
            ticks = messages(parts, [each.topic for each in offered if each.msgtype == CLOCK_TYPE])
            clock = [(received, tick.clock.sec + tick.clock.nanosec / 1e9) for _, received, tick in ticks]
    times, x, y, stamped, *quaternion = np.array(poses).reshape(-1, 8).T
    source = f"{path} ({' and '.join(filter(None, (commanding, locating))) or 'no Twist, Odometry or pose topic'})"
    table = np.stack([times, x, y, yaw_of(*quaternion), stamped], 1)
    return Streams(source, np.array(commands).reshape(-1, 4), table, tuple(notes), np.array(clock).reshape(-1, 2))


def scanned_poses(path: Path, with_scans: bool) -> tuple[list[float], list[Any], list[tuple[float, Any]]]:
    """A bag's odometry, as times and states, and its scans with their times. Without odometry the robot stands."""
    with opened(path, []) as parts:
        offered = [each for reader, _ in parts for each in reader.connections if each.msgcount]
        odometry = _topic(offered, POSE_TYPES[:1], None, "odom", "pose_topic", path)
        lidar = (
            _topic(offered, (("sensor_msgs/msg/LaserScan",),), None, "scan", "scan_topic", path) if with_scans else None
        )
        found = [
            (topic, stamp_of(message) or received, message)
            for topic, received, message in messages(parts, (odometry, lidar))
        ]
    found.sort(key=itemgetter(1))
    scans = [(time, message) for topic, time, message in found if topic == lidar]
    moments = [(time, [motion_of(message)]) for topic, time, message in found if topic == odometry]
    if not (moments := moments or [(time, [[0.0] * 5]) for time, _ in scans]):
        raise RobolearnError(f"{path} has no Odometry")
    return [time for time, _ in moments], [state for _, state in moments], scans


def pose_of(pose: Any) -> tuple[float, float, float]:
    turn = pose.orientation
    return pose.position.x, pose.position.y, float(yaw_of(turn.x, turn.y, turn.z, turn.w))


def motion_of(odometry: Any) -> list[float]:
    return [*pose_of(odometry.pose.pose), odometry.twist.twist.linear.x, odometry.twist.twist.angular.z]


@contextlib.contextmanager
def opened(path: Path, notes: list[str]) -> Iterator[list[Part]]:
    """A bag's files, open for reading. `notes` receives what the user should know of them."""
    require_extra("logs", "rosbags")
    try:
        with contextlib.ExitStack() as stack:
            yield list(_opened(path, stack, notes))
    except RobolearnError:
        raise
    except Exception as error:  # each storage format and its library has errors of its own
        raise RobolearnError(f"{path} cannot be read as a bag: {' '.join(str(error).split())}") from error


def stamp_of(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9 if hasattr(message, "header") else 0.0


def messages(parts: Sequence[Part], topics: Sequence[str | None]) -> Iterator[tuple[str, float, Any]]:
    """Each message on some topics, with its topic and the recorder's time."""
    for reader, deserialise in parts:
        wanted = [each for each in reader.connections if each.topic in topics]
        for connection, received, data in reader.messages(wanted) if wanted else ():
            yield connection.topic, received / 1e9, deserialise(data, connection.msgtype)


def _opened(path: Path, stack: contextlib.ExitStack, notes: list[str]) -> Iterator[Part]:
    """A ROS 2 bag's files are read one by one. They describe themselves, where metadata.yaml may be lost or wrong."""
    from rosbags import highlevel, rosbag2, typesys

    if path.is_file() and path.suffix.lower() == ".bag":
        reader = stack.enter_context(highlevel.AnyReader([path]))
        yield reader, reader.deserialize
        return
    metadata = path / "metadata.yaml"
    text = metadata.read_text(errors="replace") if metadata.is_file() else ""
    compressed = re.search(r"compression_mode: *['\"]?(file|message)", text, re.IGNORECASE)
    files = [path] if path.is_file() or compressed else _storage_files(path)
    if not files:
        raise RobolearnError(f"{path} holds no .db3 or .mcap file")
    missing = [name for name in re.findall(r"([^/\s'\"]+\.(?:db3|mcap))\b(?!\.)", text) if not (path / name).exists()]
    notes += [f"{path / name} is missing; read the other parts" for name in dict.fromkeys(missing)]
    deserialise = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE).deserialize_cdr
    for file in files:
        if len(files) > 1 and file.stat().st_size < 64:
            notes.append(f"{file} is empty")
            continue
        if file.suffix.lower() == ".mcap" and is_cut_off(file):
            notes.append(f"{file} is cut off, as after a crash; read what is there")
            recover(file, file := Path(stack.enter_context(tempfile.TemporaryDirectory()), "recovered.mcap"))
        yield stack.enter_context(rosbag2.Reader(file)), deserialise


def _topic(
    connections: Sequence[Any],
    kinds: tuple[tuple[str, ...], ...],
    asked: str | None,
    usual: str,
    setting: str,
    path: Path,
) -> str | None:
    groups = [[each.topic for each in connections if each.msgtype in kind] for kind in kinds]
    offered = [each for group in groups for each in group] if asked else next((group for group in groups if group), [])
    return choose_topic(sorted(set(offered)), asked, usual, setting, str(path)) if offered else None
