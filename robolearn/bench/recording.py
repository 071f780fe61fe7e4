"""Records a simulated robot into a ROS 2 bag, as a user would record a real one."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from robolearn.config.robot import RobotSettings
from robolearn.config.task import TaskSettings
from robolearn.control.rollout import Rollout
from robolearn.errors import require_extra
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving
from robolearn.robot.state import Robot, State
from robolearn.tasks.base import Task

EPOCH = 1_800_000_000  # seconds; any recent date will do


class Wandering(Task):
    """An open floor, on which nothing ends a run but the clock."""

    def actions(self) -> list[tuple[float, float]]:
        return [
            (v * self.speed, w * self.robot.top_turn_rate / 4)
            for v in (0, 0.25, 0.5, 0.75, 1, 1)
            for w in (-4, -3, -2, -1, 0, 0, 1, 2, 3, 4)
        ]

    def starts(self, count: int, chance: Chance) -> State:
        return State.of(Robot.at(torch.zeros(count), 0, 0))

    def features(self, state: State) -> list[torch.Tensor]:
        return []

    def succeeded(self, state: State) -> torch.Tensor:
        return torch.zeros(state.size, dtype=torch.bool)


def wander(robot: RobotSettings, seconds: float, seed: int) -> Driving:
    """Random commands, each held for about a second, and what the robot's sensors made of them."""
    task, chance = Wandering(TaskSettings(speed=robot.top_speed, time_limit=seconds), robot), Chance(seed, "wander")
    script = task.exploration(robot.steps(seconds), 1, chance)
    with Simulator(task.scenario(), chance) as simulator:
        return (
            Rollout(task, simulator, task.starts(1, chance), chance)
            .run(lambda _, step, __: script[step])
            .trace()
            .driving(0)
        )


def write_bag(
    path: Path,
    driving: Driving,
    storage: str = "sqlite3",
    stamped: bool = False,
    pose_topics: tuple[str, ...] = ("/odom",),
    times: np.ndarray | None = None,
) -> None:
    """Write /cmd_vel and odometry, whose twist is left empty. `storage` is sqlite3, mcap or ros1.

    `times` [N, 2] are each sample's on the recorder's clock and on the robot's.
    """
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    ros1 = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    serialize = store.serialize_ros1 if ros1 else store.serialize_cdr

    def made(kind: str, *parts: Any) -> Any:
        package, _, name = kind.rpartition("/")
        return store.types[f"{package or 'geometry_msgs'}/msg/{name}"](*parts)

    def twist(v: float, w: float) -> Any:
        return made("Twist", made("Vector3", v, 0, 0), made("Vector3", 0, 0, w))

    with (
        rosbag1.Writer(path)
        if ros1
        else rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()]) as writer
    ):
        commands = writer.add_connection("/cmd_vel", f"geometry_msgs/msg/Twist{'Stamped' * stamped}", typestore=store)
        poses = [writer.add_connection(topic, "nav_msgs/msg/Odometry", typestore=store) for topic in pose_topics]
        for step, ((x, y, yaw, _, _), command) in enumerate(zip(driving.motion.T.tolist(), driving.command.T.tolist())):
            plain = EPOCH * 10**9 + round(step * driving.period * 1e9)
            time, stamp = (plain, plain) if times is None else (round(1e9 * each) for each in times[step])
            header = made(
                "std_msgs/Header", *[step] * ros1, made("builtin_interfaces/Time", *divmod(stamp, 10**9)), "odom"
            )
            pose = made("Pose", made("Point", x, y, 0), made("Quaternion", 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)))
            unknown = np.zeros(36)
            odometry = made(
                "nav_msgs/Odometry",
                header,
                "base_link",
                made("PoseWithCovariance", pose, unknown),
                made("TwistWithCovariance", twist(0, 0), unknown),
            )
            told = made("TwistStamped", header, twist(*command)) if stamped else twist(*command)
            for connection, message in ((commands, told), *((each, odometry) for each in poses)):
                writer.write(connection, time, serialize(message, connection.msgtype))


def write_recorded(path: Path, messages: Sequence[tuple[str, int, bytes]], stamped: bool) -> None:
    """Write serialised cmd_vel and odom messages, each with its topic and its time in nanoseconds, as a ROS 2 bag."""
    require_extra("logs", "rosbags")
    from rosbags import rosbag2, typesys

    kinds = {"cmd_vel": f"geometry_msgs/msg/Twist{'Stamped' * stamped}", "odom": "nav_msgs/msg/Odometry"}
    with rosbag2.Writer(path, version=9) as writer:
        store = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
        connections = {
            topic: writer.add_connection(f"/{topic}", kind, typestore=store) for topic, kind in kinds.items()
        }
        for topic, received, data in messages:
            writer.write(connections[topic], received, data)
