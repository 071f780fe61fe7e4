"""Numbers from ROS's messages, whether rclpy or a bag's reader made them."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Values
from ..geometry import Pose

Message = Any
"""rclpy and rosbags generate their classes of messages, which have the same fields and no common type."""


def yaw_of(x: Values, y: Values, z: Values, w: Values) -> Values:
    """The heading of quaternions, which need not be normalised."""
    return np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def pose_of(pose: Message) -> Pose:
    """In the plane."""
    turn = pose.orientation
    return Pose(pose.position.x, pose.position.y, float(yaw_of(turn.x, turn.y, turn.z, turn.w)))


def velocity_of(twist: Message) -> tuple[float, float]:
    return twist.linear.x, twist.angular.z


def seconds_of(time: Message) -> float:
    return time.sec + time.nanosec / 1e9


def stamp_of(message: Message) -> float:
    """Zero for a message without a header."""
    return seconds_of(message.header.stamp) if hasattr(message, "header") else 0.0


def frame_of(message: Message) -> str:
    return str(message.header.frame_id).lstrip("/")


class Measured(NamedTuple):
    """What an Odometry message says."""

    stamp: float
    frame: str
    base_frame: str
    pose: Pose
    velocity: tuple[float, float]

    @classmethod
    def of(cls, odometry: Message) -> "Measured":
        return cls(
            stamp=stamp_of(odometry),
            frame=frame_of(odometry),
            base_frame=str(odometry.child_frame_id).lstrip("/"),
            pose=pose_of(odometry.pose.pose),
            velocity=velocity_of(odometry.twist.twist),
        )
