"""The ROS 2 node. It moves messages to and from the pilot, and holds no control logic."""

import json
import math
import signal
import statistics
from collections import deque
from collections.abc import Callable
from pathlib import Path

import rclpy
import rclpy.executors
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from sensor_msgs.msg import LaserScan as ScanMessage
from std_msgs.msg import Empty, Float32, Header, String

from ..errors import RobolearnError
from ..exported import open_export
from ..pilot import Pilot
from ..status import UNDER_WAY, Command, Status
from ..surroundings import LaserScan, Scan
from .base import Base
from .display import Display
from .frames import Frames
from .intake import Intake
from .messages import Message, frame_of, pose_of, stamp_of, velocity_of
from .parameters import Parameters

# A best-effort subscriber hears every publisher. What must not be lost is subscribed to reliably as well.
SENSOR = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SHOWN_EVERY = 0.5  # seconds


class ControllerNode(Node):
    def __init__(self, pilot: Pilot) -> None:
        super().__init__("robolearn")
        if pilot.spec.robots > 1:
            raise RobolearnError(f"{pilot.spec.task} needs the states of other robots, which this node does not take")
        self.pilot = pilot
        self.settings = Parameters(self, pilot)
        self.base = Base(self, self.settings.command_type)
        self.display = Display(self)
        self.frames = self._open_frames()
        self.intake = Intake(pilot, self.frames)
        self.reports = self.create_publisher(String, "~/status", 10)

        self.odometry: Odometry | None = None
        self.delays: deque[float] = deque(maxlen=21)  # from each odometry's stamp to its arrival
        self.localisation: PoseWithCovarianceStamped | None = None  # until a tick takes it in
        self.scan: ScanMessage | None = None  # likewise
        self.scan_stamp = math.nan

        self.status = ""
        self.ticks = 0
        self.last_sent = math.nan
        self.worst_lateness = 0.0  # of a tick

        self._listen()
        self.create_timer(pilot.period, self.tick)

    def _open_frames(self) -> Frames:
        try:
            import tf2_ros
        except ImportError:
            self.get_logger().info("no tf2: frames come from amcl_pose and the lidar parameter")
            return Frames()
        buffer = tf2_ros.Buffer()
        self.listener = tf2_ros.TransformListener(buffer, self)
        return Frames(buffer, Time())

    # What comes in

    def _listen(self) -> None:
        self.create_subscription(Odometry, "odom", self._on_odometry, SENSOR)
        self._subscribe(PoseWithCovarianceStamped, "amcl_pose", self._on_localisation, LATCHED)
        self._subscribe(Float32, "~/speed_limit", lambda message: self.settings.set_speed_limit(message.data))
        if self.pilot.navigator is not None:
            self.create_subscription(ScanMessage, "scan", self._on_scan, SENSOR)
            self._subscribe(OccupancyGrid, "map", self.intake.add_map, LATCHED)
            self._subscribe(PoseStamped, "goal_pose", self._on_goal)
            self._subscribe(PathMessage, "waypoints", self._on_waypoints)
            self._subscribe(Empty, "~/cancel", lambda message: self.intake.cancel())

    def _subscribe(
        self, kind: type, topic: str, callback: Callable[[Message], None], qos: QoSProfile = RELIABLE
    ) -> None:
        for each in (qos, SENSOR):
            self.create_subscription(kind, topic, callback, each)

    def _on_odometry(self, message: Odometry) -> None:
        self.odometry = message
        self.delays.append(self._now() - stamp_of(message))
        self.frames.add_odometry(message)

    def _on_localisation(self, message: PoseWithCovarianceStamped) -> None:
        self.localisation = message

    def _on_scan(self, message: ScanMessage) -> None:
        self.scan = message

    def _on_goal(self, message: PoseStamped) -> None:
        self._on_waypoints(PathMessage(header=message.header, poses=[message]))

    def _on_waypoints(self, message: PathMessage) -> None:
        self.intake.add_goal(message, self.status in UNDER_WAY)

    # Each tick

    def tick(self) -> None:
        now = self._now()
        v, w, status = self._command(now)
        self.base.send(v, w, self.base_frame)
        self._report(status, now)
        self.ticks += 1
        if self.intake.frame and self.ticks % max(round(SHOWN_EVERY / self.pilot.period), 1) == 0:
            self.display.show(self.pilot, Header(stamp=self.get_clock().now().to_msg(), frame_id=self.intake.frame))

    def _command(self, now: float) -> Command:
        odometry = self.odometry
        if odometry is None:
            return self.pilot.stop("no odometry")
        if abs(skew := self._clock_skew()) > self.pilot.max_age:
            direction = "behind" if skew > 0 else "ahead"
            return self.pilot.stop(f"clock skew: odometry's stamps are {abs(skew):.1f} s {direction}")
        if self.localisation is not None:
            self.frames.add_localisation(self.localisation)
            self.localisation = None
        try:
            self.intake.take_in(frame_of(odometry), self.settings.use_goal_heading)
            scan = self._take_scan()
            pose = self.frames.pose_in(self.intake.frame, frame_of(odometry), pose_of(odometry.pose.pose))
        except LookupError as error:
            return self.pilot.stop(str(error))
        if not self.base.listens():
            return self.pilot.stop("no subscriber to cmd_vel")

        state = [*pose, *velocity_of(odometry.twist.twist)]
        scan_age = 0.0 if scan is None else now - self.scan_stamp
        command = self.pilot.step(state, now - stamp_of(odometry), scan, scan_age, now)
        if self.intake.refusal and command.status == Status.NO_GOAL:
            return command._replace(status=self.intake.refusal)
        return command

    def _take_scan(self) -> Scan | None:
        """The new scan if there is one, with the pilot told of its mounting. It stays until its frame is resolved."""
        if (scan := self.scan) is None:
            return None
        self.scan_stamp = stamp_of(scan)
        if not self.settings.has_mounting:
            mounting = self.frames.lookup(self.base_frame.lstrip("/"), frame_of(scan))
            self.pilot.set_lidar(*mounting.pose)
            if mounting.upside_down:
                mirrored = (-scan.angle_min, -scan.angle_increment)
                scan = LaserScan(scan.ranges, *mirrored, scan.range_min, scan.range_max, scan.time_increment)
        self.scan = None
        return scan

    def _report(self, status: str, now: float) -> None:
        sent = self._now()
        self.worst_lateness = max(self.worst_lateness, sent - self.last_sent - self.pilot.period)
        self.last_sent = sent
        if status != self.status:
            self.get_logger().info(status)
        self.status = status
        seconds = {
            "age": now - stamp_of(self.odometry) if self.odometry else math.nan,
            "scan_age": now - self.scan_stamp,
            "clock_skew": self._clock_skew(),
            "latest_tick": self.worst_lateness,
        }
        rounded = {name: round(value, 3) if math.isfinite(value) else None for name, value in seconds.items()}
        self.reports.publish(String(data=json.dumps({"status": status, **rounded, "robot": self.pilot.estimate})))

    def _now(self) -> float:
        return float(self.get_clock().now().nanoseconds / 1e9)

    def _clock_skew(self) -> float:
        return statistics.median(self.delays) if self.delays else math.nan

    @property
    def base_frame(self) -> str:
        return self.odometry.child_frame_id if self.odometry else ""


def spin(pilot: Pilot) -> None:
    """Run the node until a signal or an exception. rclpy's own handler would shut down before zero could be sent."""
    signals: list[int] = []
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, lambda number, frame: signals.append(number))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = ControllerNode(pilot)
    executor = rclpy.executors.SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not signals:
            executor.spin_once(0.05)
    finally:
        node.base.halt(node.base_frame)
        node.intake.close()
        node.destroy_node()
        rclpy.shutdown()


def main(folder: Path) -> None:
    spin(open_export(folder))
