"""A robot in PyBullet as a ROS 2 node, in real time. It publishes what a real one would, a localiser included."""

import array
import dataclasses
import json
import math
import time
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.serialization import serialize_message
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header, String

from robolearn.config.commands import RosSettings
from robolearn.config.robot import RobotSettings
from robolearn.deploy.node import LATCHED, RELIABLE, SENSOR
from robolearn.navigation.occupancy import OccupancyMap
from robolearn.physics.laser import lidar_scan
from robolearn.physics.world import World
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Shape
from robolearn.runtime.poses import mounted

STEP = 0.02  # seconds of physics at a time
ODOMETRY_EVERY, LOCALISED_EVERY = 2, 25  # steps
ODOMETRY_START = (0.3, -0.2, 0.1)  # of the map's frame in that of drifting odometry


def pose_message(pose: Sequence[float]) -> Pose:
    message = Pose()
    message.position.x, message.position.y = float(pose[0]), float(pose[1])
    message.orientation.z, message.orientation.w = math.sin(pose[2] / 2), math.cos(pose[2] / 2)
    return message


class SimulatedRobot(Node):
    """Its base has no command timeout, so the last command stands."""

    step = STEP

    def __init__(
        self,
        robot: RobotSettings,
        scenery: Sequence[Shape],
        start: Sequence[float],
        occupancy: OccupancyMap,
        settings: RosSettings,
    ) -> None:
        super().__init__("simulated_robot", namespace=settings.namespace)
        self.robot, self.settings, self.chance = robot, settings, Chance(settings.seed, "lidar")
        self.world, fine = World(), dataclasses.replace(robot, period=STEP)
        self.world.build(scenery, fine, [((*start, 0, 0), [(0, 0)] * fine.steps(fine.dead_time))])
        self.motion, self.command, self.steps, self.driven = (*start, 0.0, 0.0), (0.0, 0.0), 0, 0.0
        self.touched, self.report = False, dict[str, Any]()
        self.silent_until = {"odom": 0, "scan": 0}
        """The step until which each sensor is out."""
        self.recorded: list[tuple[str, int, bytes]] = []
        sensors = SENSOR if settings.best_effort else RELIABLE
        self.odometry, self.scans = (
            self.create_publisher(Odometry, "odom", sensors),
            self.create_publisher(LaserScan, "scan", sensors),
        )
        self.localiser = self.create_publisher(PoseWithCovarianceStamped, "amcl_pose", LATCHED)
        self.goals, self.maps = (
            self.create_publisher(PoseStamped, "goal_pose", RELIABLE),
            self.create_publisher(OccupancyGrid, "map", LATCHED),
        )
        self.create_subscription(TwistStamped if settings.stamped else Twist, "cmd_vel", self._on_command, RELIABLE)
        self.create_subscription(
            String, "robolearn/status", lambda message: self.report.update(json.loads(message.data)), RELIABLE
        )
        grid = OccupancyGrid(
            header=self.header("map"), data=array.array("b", np.where(occupancy.free, 0, 100).astype(np.int8).tobytes())
        )
        grid.info.height, grid.info.width = occupancy.free.shape
        grid.info.resolution, grid.info.origin = occupancy.resolution, pose_message(occupancy.origin)
        self.maps.publish(grid)
        self.started = time.monotonic()
        self.create_timer(STEP, self._catch_up)

    def header(self, frame: str) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame)

    def _record(self, topic: str, message: Any) -> None:
        if self.settings.record:
            self.recorded.append((topic, self.get_clock().now().nanoseconds, serialize_message(message)))

    def _on_command(self, message: Twist | TwistStamped) -> None:
        twist = getattr(message, "twist", message)
        self.command = (twist.linear.x, twist.angular.z)
        self._record("cmd_vel", message)

    def _catch_up(self) -> None:
        """Step the world up to the present, and publish whatever fell due."""
        before, due = self.steps, round((time.monotonic() - self.started) / STEP)
        for _ in range(due - before):
            self.motion, self.steps = self.world.step([self.command])[0], self.steps + 1
            self.driven, self.touched = self.driven + abs(self.motion[3]) * STEP, self.touched or self.world.touched
        scan_every = max(round(1 / (self.robot.lidar.rate * STEP)), 1)
        for every, publish in (
            (ODOMETRY_EVERY, self._odometry),
            (LOCALISED_EVERY, self._localise),
            (scan_every, self._scan),
        ):
            if self.steps // every > before // every:
                publish()

    def _odometry(self) -> None:
        off = self.settings.drift * self.driven
        frame = mounted(ODOMETRY_START, (off, -off / 2, off / 10)) if self.settings.drift else (0, 0, 0)
        message = Odometry(header=self.header("odom"), child_frame_id="base_link")
        message.pose.pose = pose_message(mounted(frame, self.motion[:3]))
        message.twist.twist.linear.x, message.twist.twist.angular.z = self.motion[3:]
        if self.steps >= self.silent_until["odom"]:
            self.odometry.publish(message)
            self._record("odom", message)

    def _localise(self) -> None:
        if self.steps >= self.silent_until["odom"]:
            self._odometry()
            message = PoseWithCovarianceStamped(header=self.header("map"))
            message.pose.pose = pose_message(self.motion[:3])
            self.localiser.publish(message)

    def _scan(self) -> None:
        if self.steps >= self.silent_until["scan"]:
            header = self.header("laser")
            ranges, *numbers = lidar_scan(self.world, self.robot.lidar, cast(Any, self.motion[:3]), (), self.chance)
            fields = dict(zip(("angle_min", "angle_increment", "range_min", "range_max"), map(float, numbers)))
            self.scans.publish(
                LaserScan(header=header, ranges=array.array("f", ranges.astype(np.float32).tobytes()), **fields)
            )

    def send_goal(self, goal: Sequence[float]) -> None:
        self.goals.publish(PoseStamped(header=self.header("map"), pose=pose_message(goal)))
