"""A robot in PyBullet as a ROS 2 node, in real time. It publishes what a real one would, a localiser included."""

import array
import dataclasses
import json
import math
import time

import numpy as np
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.serialization import serialize_message
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header, String

from robolearn.config.commands import RosSettings
from robolearn.config.robot import RobotSettings
from robolearn.config.schema import Plain
from robolearn.physics.laser import lidar_scan
from robolearn.physics.world import Start, World
from robolearn.robot.chance import Chance
from robolearn.runtime.arrays import Numbers
from robolearn.runtime.geometry import ORIGIN, Pose, mounted
from robolearn.runtime.mapping.occupancy import OccupancyMap
from robolearn.runtime.ros.messages import velocity_of
from robolearn.runtime.ros.node import LATCHED, RELIABLE, SENSOR
from robolearn.worlds.course import Course

STEP = 0.02  # seconds of physics at a time
MOST_AT_ONCE = 3  # steps
ODOMETRY_EVERY = 2  # steps
LOCALISED_EVERY = 25
ODOMETRY_START = (0.3, -0.2, 0.1)  # of the map's frame in that of drifting odometry
OCCUPIED = 100


def pose_message(pose: Numbers) -> PoseMessage:
    x, y, yaw = map(float, pose)
    message = PoseMessage()
    message.position.x = x
    message.position.y = y
    message.orientation.z = math.sin(yaw / 2)
    message.orientation.w = math.cos(yaw / 2)
    return message


class SimulatedRobot(Node):
    """It stands at the start of a `course`. Its base has no command timeout, so the last command stands."""

    def __init__(self, robot: RobotSettings, course: Course, settings: RosSettings) -> None:
        super().__init__("simulated_robot", namespace=settings.namespace)
        self.lidar = robot.lidar
        self.settings = settings
        self.chance = Chance(settings.seed, "lidar")
        finely_stepped = dataclasses.replace(robot, period=STEP)
        at_rest = Start((*course.start, 0, 0), [(0, 0)] * finely_stepped.steps(robot.dead_time))
        self.world = World()
        self.world.build(course.scenery, finely_stepped, [at_rest])

        self.pose = Pose(*course.start)
        self.velocity = (0.0, 0.0)
        self.command = (0.0, 0.0)
        self.steps = 0
        self.driven = 0.0  # metres
        self.touched = False
        self.silent_until = {"odom": 0, "scan": 0}
        """The step until which each sensor is out."""
        self.report: Plain = {}
        """The controller's latest."""
        self.recorded: list[tuple[str, int, bytes]] = []

        sensors = SENSOR if settings.best_effort else RELIABLE
        self.odometry = self.create_publisher(Odometry, "odom", sensors)
        self.scans = self.create_publisher(LaserScan, "scan", sensors)
        self.localiser = self.create_publisher(PoseWithCovarianceStamped, "amcl_pose", LATCHED)
        self.goals = self.create_publisher(PoseStamped, "goal_pose", RELIABLE)
        self.maps = self.create_publisher(OccupancyGrid, "map", LATCHED)
        self.create_subscription(TwistStamped if settings.stamped else Twist, "cmd_vel", self._on_command, RELIABLE)
        self.create_subscription(String, "robolearn/status", self._on_report, RELIABLE)
        self._publish_map(course.plan.occupancy)
        self.started = time.monotonic()
        self.create_timer(STEP, self._catch_up)

    @property
    def status(self) -> str:
        """The controller's latest, or nothing before its first."""
        return self.report.get("status", "")

    def send_goal(self, goal: Pose) -> None:
        self.goals.publish(PoseStamped(header=self._header("map"), pose=pose_message(goal)))

    def silence(self, sensor: str, seconds: float) -> None:
        self.silent_until[sensor] = self.steps + round(seconds / STEP)

    def _header(self, frame: str) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame)

    def _record(self, topic: str, message: Twist | TwistStamped | Odometry) -> None:
        if self.settings.record:
            self.recorded.append((topic, self.get_clock().now().nanoseconds, serialize_message(message)))

    def _on_command(self, message: Twist | TwistStamped) -> None:
        self.command = velocity_of(getattr(message, "twist", message))
        self._record("cmd_vel", message)

    def _on_report(self, message: String) -> None:
        self.report = json.loads(message.data)

    def _catch_up(self) -> None:
        """Step the world up to the present, and publish whatever fell due.

        If this process was held up, the world has paused. Else it would go on under an old command, as no base does,
        while newer ones waited to be read.
        """
        before = self.steps
        due = round((time.monotonic() - self.started) / STEP) - before
        self.started += max(due - MOST_AT_ONCE, 0) * STEP
        for _ in range(min(due, MOST_AT_ONCE)):
            ((x, y, yaw, v, w),) = self.world.step([self.command])
            self.pose = Pose(x, y, yaw)
            self.velocity = (v, w)
            self.steps += 1
            self.driven += abs(v) * STEP
            self.touched |= self.world.touched

        def is_due(sensor: str, every: int) -> bool:
            return self.steps // every > before // every and self.steps >= self.silent_until[sensor]

        if is_due("odom", ODOMETRY_EVERY):
            self._publish_odometry()
        if is_due("odom", LOCALISED_EVERY):
            self._publish_odometry()  # of the same moment, for the node to match the pose with
            self._publish_localisation()
        if is_due("scan", max(round(1 / (self.lidar.rate * STEP)), 1)):
            self._publish_scan()

    def _publish_map(self, occupancy: OccupancyMap) -> None:
        cells = np.where(occupancy.free, 0, OCCUPIED).astype(np.int8)
        grid = OccupancyGrid(header=self._header("map"), data=array.array("b", cells.tobytes()))
        grid.info.height, grid.info.width = cells.shape
        grid.info.resolution = occupancy.resolution
        grid.info.origin = pose_message(occupancy.origin)
        self.maps.publish(grid)

    def _publish_odometry(self) -> None:
        off = self.settings.drift * self.driven
        frame = mounted(ODOMETRY_START, (off, -off / 2, off / 10)) if self.settings.drift else ORIGIN
        message = Odometry(header=self._header("odom"), child_frame_id="base_link")
        message.pose.pose = pose_message(mounted(frame, self.pose))
        message.twist.twist.linear.x, message.twist.twist.angular.z = self.velocity
        self.odometry.publish(message)
        self._record("odom", message)

    def _publish_localisation(self) -> None:
        message = PoseWithCovarianceStamped(header=self._header("map"))
        message.pose.pose = pose_message(self.pose)
        self.localiser.publish(message)

    def _publish_scan(self) -> None:
        header = self._header("laser")
        scan = lidar_scan(self.world, self.lidar, self.pose, (), self.chance)
        message = LaserScan(
            header=header,
            ranges=array.array("f", np.asarray(scan.ranges, np.float32).tobytes()),
            angle_min=float(scan.angle_min),
            angle_increment=float(scan.angle_increment),
            range_min=float(scan.range_min),
            range_max=float(scan.range_max),
        )
        self.scans.publish(message)
