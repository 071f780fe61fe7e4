"""A driving log from a bag."""

from pathlib import Path

import numpy as np

from robolearn.formats.streams import MOST_SAMPLES, Streams, is_measured
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.ros.bags import ODOMETRY, opened
from robolearn.runtime.ros.messages import seconds_of, stamp_of, velocity_of, yaw_of

COMMAND_TYPES = [("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")]
POSE_TYPES = [ODOMETRY, ("geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PoseWithCovarianceStamped")]
"""In order of preference."""
CLOCK_TYPE = "rosgraph_msgs/msg/Clock"


def read_bag(path: Path, command_topic: str | None, pose_topic: str | None) -> Streams:
    commands = []
    poses = []
    clock = []
    with opened(path) as bag:
        commanding = bag.topic(COMMAND_TYPES, "cmd_vel", "command_topic", command_topic, lambda t: not is_measured(t))
        locating = bag.topic(POSE_TYPES, "odom", "pose_topic", pose_topic)
        if sum(each.msgcount for each in bag.connections if each.topic in (commanding, locating)) > MOST_SAMPLES:
            raise RobolearnError(f"{path} has more than {MOST_SAMPLES:,} commands and poses; cut it shorter")
        for topic, received, message in bag.messages((commanding, locating)):
            if topic == commanding:
                commands.append((received, *velocity_of(getattr(message, "twist", message)), stamp_of(message)))
            else:
                pose = getattr(message.pose, "pose", message.pose)
                position = pose.position
                turn = pose.orientation
                poses.append((received, position.x, position.y, stamp_of(message), turn.x, turn.y, turn.z, turn.w))
        times, x, y, stamps, *quaternion = np.array(poses).reshape(-1, 8).T
        if not stamps.any():
            ticks = bag.messages([each.topic for each in bag.connections if each.msgtype == CLOCK_TYPE])
            clock = [(received, seconds_of(tick.clock)) for _, received, tick in ticks]
    topics = " and ".join(filter(None, (commanding, locating))) or "no Twist, Odometry or pose topic"
    return Streams(
        source=f"{path} ({topics})",
        commands=np.array(commands).reshape(-1, 4),
        poses=np.stack([times, x, y, yaw_of(*quaternion), stamps], 1),
        notes=tuple(bag.notes),
        clock=np.array(clock).reshape(-1, 2),
    )
