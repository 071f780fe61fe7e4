"""ROS 1 bags, and ROS 2 bags in sqlite3 or MCAP, read without ROS."""

from pathlib import Path
from typing import Any

import numpy as np

from robolearn.errors import RobolearnError, require_extra
from robolearn.formats.streams import MOST_SAMPLES, Array, Streams, choose_topic, yaw_of

SUFFIXES = (".bag", ".db3", ".mcap")
COMMAND_TYPES = (("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"),)
POSE_TYPES = (
    ("nav_msgs/msg/Odometry",),
    ("geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PoseWithCovarianceStamped"),
)
"""In order of preference."""


def is_bag(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or (path / "metadata.yaml").is_file()


def read_bag(path: Path, command_topic: str | None, pose_topic: str | None) -> Streams:
    require_extra("logs", "rosbags")
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            commanding = _connections(reader, COMMAND_TYPES, command_topic, "cmd_vel", "command_topic", path)
            locating = _connections(reader, POSE_TYPES, pose_topic, "odom", "pose_topic", path)
            if sum(connection.msgcount for connection in commanding + locating) > MOST_SAMPLES:
                raise RobolearnError(f"{path} has more than {MOST_SAMPLES:,} commands and poses; cut it shorter")
            commands, poses = [], []
            for connection, received, data in reader.messages(commanding + locating) if commanding + locating else ():
                message: Any = reader.deserialize(data, connection.msgtype)
                if connection in commanding:
                    twist = getattr(message, "twist", message)
                    commands.append((received / 1e9, twist.linear.x, twist.angular.z))
                else:
                    pose, stamp = getattr(message.pose, "pose", message.pose), message.header.stamp
                    position, turn = pose.position, pose.orientation
                    stamped = stamp.sec + stamp.nanosec / 1e9
                    poses.append((received / 1e9, stamped, position.x, position.y, turn.x, turn.y, turn.z, turn.w))
    except RobolearnError:
        raise
    except Exception as error:  # each storage format and its library has errors of its own
        raise RobolearnError(f"{path} cannot be read as a bag: {' '.join(str(error).split())}") from error
    received, stamped, x, y, *quaternion = np.array(poses).reshape(-1, 8).T
    topics = " and ".join(each[0].topic for each in (commanding, locating) if each)
    table = np.stack([_pose_times(received, stamped), x, y, yaw_of(*quaternion)], 1)
    return Streams(f"{path} ({topics or 'no Twist, Odometry or pose topic'})", np.array(commands).reshape(-1, 3), table)


def _connections(
    reader: Any, kinds: tuple[tuple[str, ...], ...], asked: str | None, usual: str, setting: str, path: Path
) -> list[Any]:
    groups = [[each for each in reader.connections if each.msgtype in kind and each.msgcount] for kind in kinds]
    offered = [each for group in groups for each in group] if asked else next((group for group in groups if group), [])
    if not offered:
        return []
    topic = choose_topic(sorted({each.topic for each in offered}), asked, usual, setting, str(path))
    return [each for each in offered if each.topic == topic]


def _pose_times(received: Array, stamped: Array) -> Array:
    """Header stamps are free of network jitter, but on the robot's clock, so they are shifted to the recorder's.

    The usual latency then counts as dead time, as it will for the controller. Stamps that are unset or run at
    another pace than the recorder's clock are not used.
    """
    if len(received) < 2 or not 0.9 * np.ptp(received) <= np.ptp(stamped) <= 1.1 * np.ptp(received):
        return received
    return np.asarray(stamped + np.median(received - stamped))
