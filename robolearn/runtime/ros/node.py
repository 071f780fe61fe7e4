"""The ROS 2 node. It moves messages to and from the relay, and holds no control logic."""

import json
import math
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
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
from ..status import UNDER_WAY
from .base import Base
from .display import Display
from .frames import Frames
from .intake import Order
from .messages import Measured, Message
from .parameters import Parameters
from .relay import Relay
from .transforms import Tf2Tree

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
        self.relay = Relay(pilot, Frames(self._open_tree()), ThreadPoolExecutor(1))
        self.settings = Parameters(self, pilot, self.relay)
        self.base = Base(self, self.settings.command_type)
        self.display = Display(self)
        self.reports = self.create_publisher(String, "~/status", 10)

        self.status = ""
        self.ticks = 0
        self.last_sent = math.nan
        self.worst_lateness = 0.0  # of a tick

        self._listen()
        self.create_timer(pilot.period, self.tick)

    def _open_tree(self) -> Tf2Tree | None:
        try:
            import tf2_ros
        except ImportError:
            self.get_logger().info("no tf2: frames come from amcl_pose and the lidar parameter")
            return None
        buffer = tf2_ros.Buffer()
        self.listener = tf2_ros.TransformListener(buffer, self)
        return Tf2Tree(buffer, Time())

    # What comes in

    def _listen(self) -> None:
        self.create_subscription(Odometry, "odom", self._on_odometry, SENSOR)
        self._subscribe(PoseWithCovarianceStamped, "amcl_pose", self.relay.add_localisation, LATCHED)
        self._subscribe(Float32, "~/speed_limit", lambda message: self.settings.set_speed_limit(message.data))
        if self.pilot.navigator is not None:
            self.create_subscription(ScanMessage, "scan", self._on_scan, SENSOR)
            self._subscribe(OccupancyGrid, "map", self.relay.intake.add_map, LATCHED)
            self._subscribe(PoseStamped, "goal_pose", self._on_goal)
            self._subscribe(PathMessage, "waypoints", self._on_waypoints)
            self._subscribe(Empty, "~/cancel", lambda message: self.relay.intake.cancel())

    def _subscribe(
        self, kind: type, topic: str, callback: Callable[[Message], None], qos: QoSProfile = RELIABLE
    ) -> None:
        for each in (qos, SENSOR):
            self.create_subscription(kind, topic, callback, each)

    def _on_odometry(self, message: Odometry) -> None:
        self.relay.add_odometry(Measured.of(message), self._now())

    def _on_scan(self, message: ScanMessage) -> None:
        self.relay.add_scan(message, self._now())

    def _on_goal(self, message: PoseStamped) -> None:
        self._on_waypoints(PathMessage(header=message.header, poses=[message]))

    def _on_waypoints(self, message: PathMessage) -> None:
        self.relay.intake.add_goal(Order.of(message), self.status in UNDER_WAY)

    # Each tick

    def tick(self) -> None:
        now = self._now()
        v, w, status = self.relay.command(now, self.base.listens())
        self.base.send(v, w, self.base_frame)
        self._report(status, now)
        self.ticks += 1
        frame = self.relay.intake.frame
        if frame and self.ticks % max(round(SHOWN_EVERY / self.pilot.period), 1) == 0:
            self.display.show(self.pilot, Header(stamp=self.get_clock().now().to_msg(), frame_id=frame))

    def _report(self, status: str, now: float) -> None:
        sent = self._now()
        self.worst_lateness = max(self.worst_lateness, sent - self.last_sent - self.pilot.period)
        self.last_sent = sent
        if status != self.status:
            self.get_logger().info(status)
        self.status = status
        seconds = {
            "age": now - self.relay.odometry.stamp if self.relay.odometry else math.nan,
            "scan_age": now - self.relay.scan_stamp,
            "clock_skew": self.relay.odometry_skew.seconds,
            "latest_tick": self.worst_lateness,
        }
        rounded = {name: round(value, 3) if math.isfinite(value) else None for name, value in seconds.items()}
        self.reports.publish(String(data=json.dumps({"status": status, **rounded, "robot": self.pilot.estimate})))

    def _now(self) -> float:
        return float(self.get_clock().now().nanoseconds / 1e9)

    @property
    def base_frame(self) -> str:
        return self.relay.odometry.base_frame if self.relay.odometry else ""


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
        node.relay.intake.close()
        node.destroy_node()
        rclpy.shutdown()


def main(folder: Path) -> None:
    spin(open_export(folder))
