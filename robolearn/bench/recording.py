"""Records a simulated robot into a ROS 2 bag, as a user would record a real one."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robolearn.config.robot import RobotSettings
from robolearn.config.task import TaskSettings
from robolearn.control.rollout import Rollout
from robolearn.learning.random_driving import random_actions
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving
from robolearn.runtime.arrays import Array
from robolearn.runtime.errors import require_extra
from robolearn.runtime.motion import OURS
from robolearn.runtime.ros.messages import Message
from robolearn.tasks.open_floor import OpenFloor
from robolearn.tasks.scenario import Scenario

EPOCH = 1_800_000_000  # seconds; any recent date will do
ODOMETRY = "nav_msgs/msg/Odometry"


def wander(robot: RobotSettings, seconds: float, seed: int) -> Driving:
    """Random commands, each held for about a second, and what the robot's sensors made of them."""
    task = OpenFloor(TaskSettings(speed=robot.top_speed, time_limit=seconds), robot)
    chance = Chance(seed, "wander")
    script = random_actions(task, robot.steps(seconds), 1, chance)
    with Simulator(Scenario(task), chance) as simulator:
        rollout = Rollout(task, simulator, task.starts(1, chance), chance)
        return rollout.run(lambda measured, step, runs: script[step]).trace().driving(OURS)


def write_bag(
    path: Path,
    driving: Driving,
    storage: str = "sqlite3",
    stamped: bool = False,
    pose_topics: tuple[str, ...] = ("/odom",),
    times: Array | None = None,
) -> None:
    """Write /cmd_vel and odometry, whose twist is left empty. `storage` is sqlite3, mcap or ros1.

    `times` [N, 2] are each sample's on the recorder's clock and on the robot's.
    """
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    ros1 = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    serialize = store.serialize_ros1 if ros1 else store.serialize_cdr

    def made(kind: str, *parts: Message) -> Message:
        package, _, name = kind.rpartition("/")
        return store.types[f"{package or 'geometry_msgs'}/msg/{name}"](*parts)

    def twist(v: float, w: float) -> Message:
        return made("Twist", made("Vector3", v, 0, 0), made("Vector3", 0, 0, w))

    def header_at(step: int, stamp: int) -> Message:
        sequence = [step] if ros1 else []
        return made("std_msgs/Header", *sequence, made("builtin_interfaces/Time", *divmod(stamp, 10**9)), "odom")

    def odometry_at(header: Message, x: float, y: float, yaw: float) -> Message:
        pose = made("Pose", made("Point", x, y, 0), made("Quaternion", 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)))
        unknown = np.zeros(36)
        uncertain_pose = made("PoseWithCovariance", pose, unknown)
        uncertain_twist = made("TwistWithCovariance", twist(0, 0), unknown)
        return made("nav_msgs/Odometry", header, "base_link", uncertain_pose, uncertain_twist)

    with (
        rosbag1.Writer(path)
        if ros1
        else rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()]) as writer
    ):
        commands = writer.add_connection("/cmd_vel", _command_type(stamped), typestore=store)
        poses = [writer.add_connection(topic, ODOMETRY, typestore=store) for topic in pose_topics]
        for step, (pose, command) in enumerate(zip(driving.pose.T.tolist(), driving.command.T.tolist())):
            steady = EPOCH * 10**9 + round(step * driving.period * 1e9)
            time, stamp = (steady, steady) if times is None else (round(1e9 * each) for each in times[step])
            header = header_at(step, stamp)
            told = made("TwistStamped", header, twist(*command)) if stamped else twist(*command)
            writer.write(commands, time, serialize(told, commands.msgtype))
            for connection in poses:
                writer.write(connection, time, serialize(odometry_at(header, *pose), ODOMETRY))


def write_recorded(path: Path, messages: Sequence[tuple[str, int, bytes]], stamped: bool) -> None:
    """Write serialised cmd_vel and odom messages, each with its topic and its time in nanoseconds, as a ROS 2 bag."""
    require_extra("logs", "rosbags")
    from rosbags import rosbag2, typesys

    kinds = {"cmd_vel": _command_type(stamped), "odom": ODOMETRY}
    with rosbag2.Writer(path, version=9) as writer:
        store = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
        connections = {
            topic: writer.add_connection(f"/{topic}", kind, typestore=store) for topic, kind in kinds.items()
        }
        for topic, received, data in messages:
            writer.write(connections[topic], received, data)


def _command_type(stamped: bool) -> str:
    return "geometry_msgs/msg/TwistStamped" if stamped else "geometry_msgs/msg/Twist"
