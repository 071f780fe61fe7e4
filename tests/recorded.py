"""A made-up robot with known numbers, and recordings of it as real robots and their drivers leave them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

TICK = 0.01
EPOCH = 1.79e9


@dataclass
class Base:
    dead_time: float = 0.15
    gains: tuple = (0.85, 1.1)
    lag: float = 0.08
    acceleration: tuple = (math.inf, math.inf)
    timeout: float = math.inf
    pose_rate: float = 20
    noise: tuple = (0, 0)  # of the position and of the heading


class Log(NamedTuple):
    commands: np.ndarray  # t, v, w
    motions: np.ndarray  # t, x, y, yaw, v, w


def key_presses(seed, seconds, top=(0.6, 1.2)):
    """One command a key press."""
    draw = np.random.default_rng(seed)
    times = np.append(0, np.cumsum(draw.uniform(0.25, 1.8, round(2 * seconds))))
    times = times[times < seconds]
    levels = [draw.choice(shares, len(times)) for shares in ([-0.3, 0, 0.3, 0.6, 1], [-1, -0.5, 0, 0.5, 1])]
    return np.column_stack([times, np.column_stack(levels) * top])


def streamed(commands, rate=10):
    """The same commands, repeated as a joystick's driver does."""
    times = np.arange(0, commands[-1, 0], 1 / rate)
    return np.column_stack([times, commands[commands[:, 0].searchsorted(times, "right") - 1, 1:]])


def driven(base, commands, upset=None, seed=0):
    """`upset(times, wanted)` changes the velocities [N, 2] that the base tries to reach."""
    times = np.arange(0, commands[-1, 0], TICK)
    latest = commands[:, 0].searchsorted(times - base.dead_time + 1e-9, "right") - 1
    in_force = (latest >= 0) & (times - base.dead_time - commands[latest, 0] < base.timeout)
    wanted = commands[latest, 1:] * base.gains * in_force[:, None]
    if upset:
        wanted = upset(times, wanted)

    rate, velocities = 1 - math.exp(-TICK / base.lag), []
    for axis, acceleration in zip(wanted.T.tolist(), base.acceleration):
        velocity, most = [0.0], acceleration * TICK
        for target in axis[:-1]:
            velocity.append(velocity[-1] + max(-most, min(rate * (target - velocity[-1]), most)))
        velocities.append(velocity)
    v, w = np.array(velocities)
    yaw = np.cumsum(w) * TICK
    x, y = (np.cumsum(v * part(yaw - w * TICK / 2)) * TICK for part in (np.cos, np.sin))
    motions = np.column_stack([times, x, y, yaw, v, w])[:: round(1 / base.pose_rate / TICK)]
    position_noise, yaw_noise = base.noise
    motions[:, 1:4] += np.random.default_rng(seed).normal(0, [position_noise] * 2 + [yaw_noise], (len(motions), 3))
    return Log(commands, motions)


def write_tables(folder, log):
    Path(folder).mkdir()
    np.savetxt(Path(folder, "commands.csv"), log.commands, "%.5f", ",", header="t,cmd_v,cmd_w", comments="")
    np.savetxt(Path(folder, "poses.csv"), log.motions[:, :4], "%.5f", ",", header="t,x,y,yaw", comments="")
    return str(folder)


class Lidar(NamedTuple):
    topic: str = "/scan"
    mounting: tuple = (0, 0, 0)
    upside_down: bool = False
    beams: int = 180
    every: int = 2  # poses
    clock_offset: float = 0

    @property
    def frame(self):
        return self.topic.strip("/").replace("/", "_") + "_link"

    @property
    def bearings(self):
        return np.arange(self.beams) * math.tau / self.beams - math.pi

    def ranges(self, pose, room):
        """In an empty room with walls at x = ±room[0] and y = ±room[1]."""
        x, y, yaw = pose
        ahead, left, turn = self.mounting
        x, y = x + ahead * math.cos(yaw) - left * math.sin(yaw), y + ahead * math.sin(yaw) + left * math.cos(yaw)
        angles = yaw + turn + self.bearings * (-1 if self.upside_down else 1)
        along = np.array([np.cos(angles), np.sin(angles)]) + 1e-12
        return ((np.sign(along) * np.array(room)[:, None] - [[x], [y]]) / along).min(0)


class Recorder:
    """Writes a bag: ROS 1 if the name ends in .bag, and else ROS 2."""

    def __init__(self, path, storage="sqlite3", compression=None):
        self.is_ros1 = str(path).endswith(".bag")
        self.store = get_typestore(Stores.ROS1_NOETIC if self.is_ros1 else Stores.ROS2_HUMBLE)
        if "tf2_msgs/msg/TFMessage" not in self.store.types:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
        if self.is_ros1:
            self.writer = rosbag1.Writer(Path(path))
            self.writer.chunk_threshold = 2**14
            if compression:
                self.writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
        else:
            self.writer = rosbag2.Writer(Path(path), version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
            if compression:
                self.writer.set_compression(
                    rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD
                )
        self.waiting = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        connections = {}
        with self.writer as writer:
            for time, topic, kind, data in sorted(self.waiting, key=lambda each: each[0]):
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=self.store)
                writer.write(connections[topic], round((EPOCH + time) * 1e9), data)

    def made(self, kind, *parts):
        package, _, name = kind.rpartition("/")
        return self.store.types[f"{package or 'geometry_msgs'}/msg/{name}"](*parts)

    def write(self, topic, time, message):
        serialise = self.store.serialize_ros1 if self.is_ros1 else self.store.serialize_cdr
        self.waiting.append((time, topic, message.__msgtype__, bytes(serialise(message, message.__msgtype__))))

    def header(self, time, frame):
        stamp = self.made("builtin_interfaces/Time", *divmod(round((EPOCH + time) * 1e9), 10**9))
        return self.made("std_msgs/Header", *[0] * self.is_ros1, stamp, frame)

    def twist(self, v, w):
        return self.made("Twist", self.made("Vector3", v, 0, 0), self.made("Vector3", 0, 0, w))

    def turn(self, yaw, roll=0):
        if not roll:
            return self.made("Quaternion", 0, 0, math.sin(yaw / 2), math.cos(yaw / 2))
        return self.made("Quaternion", *Rotation.from_euler("ZX", [yaw, roll]).as_quat())

    def transform(self, topic, time, parent, child, pose, roll=0):
        x, y, yaw = pose
        transform = self.made("Transform", self.made("Vector3", x, y, 0.1), self.turn(yaw, roll))
        stamped = self.made("TransformStamped", self.header(time, parent), child, transform)
        self.write(topic, time, self.made("tf2_msgs/TFMessage", [stamped]))

    def commands(self, commands):
        for time, v, w in commands.tolist():
            self.write("/cmd_vel", time, self.twist(v, w))

    def odometry(self, motions, topic="/odom", clock_offset=0, pace=1):
        unknown = np.zeros(36)
        for time, x, y, yaw, v, w in motions.tolist():
            pose = self.made(
                "PoseWithCovariance", self.made("Pose", self.made("Point", x, y, 0), self.turn(yaw)), unknown
            )
            twist = self.made("TwistWithCovariance", self.twist(v, w), unknown)
            header = self.header(time + clock_offset, "odom")
            self.write(topic, time / pace, self.made("nav_msgs/Odometry", header, "base_link", pose, twist))

    def empty_map(self, origin, cells, resolution):
        corner = self.made("Pose", self.made("Point", *origin, 0), self.turn(0))
        header = self.header(0, "map")
        info = self.made("nav_msgs/MapMetaData", header.stamp, resolution, cells, cells, corner)
        self.write("/map", 0, self.made("nav_msgs/OccupancyGrid", header, info, np.zeros(cells**2, np.int8)))

    def mounting(self, lidar, topic="/tf_static", time=0):
        self.transform(topic, time, "base_link", lidar.frame, lidar.mounting, math.pi * lidar.upside_down)

    def scans(self, lidar, motions, room, altered=lambda time, ranges: ranges, pace=1):
        increment = math.tau / lidar.beams
        for time, *pose in motions[:: lidar.every, :4].tolist():
            ranges = np.asarray(altered(time, lidar.ranges(pose, room)), np.float32)
            header = self.header(time + lidar.clock_offset, lidar.frame)
            layout = (-math.pi, math.pi - increment, increment, 0, 0.1, 0.05, 15)
            self.write(
                lidar.topic, time / pace, self.made("sensor_msgs/LaserScan", header, *layout, ranges, ranges[:0])
            )
