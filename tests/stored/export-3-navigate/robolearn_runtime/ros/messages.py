"""Numbers from ROS's messages, whether rclpy or a bag's reader made them."""

from typing import Any

import numpy as np

from ..arrays import Values
from ..geometry import Pose

Message = Any
"""rclpy and rosbags generate their classes of messages, which have the same fields and no common type."""


def yaw_of(x: Values, y: Values, z: Values, w: Values) -> Values:
    """The heading of quaternions, which need not be normalised."""
    return np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def planar(position: Message, turn: Message) -> Pose:
    """The pose in the plane of a point and a quaternion."""
    return Pose(position.x, position.y, float(yaw_of(turn.x, turn.y, turn.z, turn.w)))


def pose_of(pose: Message) -> Pose:
    return planar(pose.position, pose.orientation)


def velocity_of(twist: Message) -> tuple[float, float]:
    return twist.linear.x, twist.angular.z


def motion_of(odometry: Message) -> list[float]:
    return [*pose_of(odometry.pose.pose), *velocity_of(odometry.twist.twist)]


def seconds_of(time: Message) -> float:
    return time.sec + time.nanosec / 1e9


def stamp_of(message: Message) -> float:
    """Zero for a message without a header."""
    return seconds_of(message.header.stamp) if hasattr(message, "header") else 0.0


def frame_of(message: Message) -> str:
    return str(message.header.frame_id).lstrip("/")
