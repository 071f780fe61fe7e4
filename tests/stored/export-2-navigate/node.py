"""The ROS 2 node. It moves messages to and from the control loop, and holds no control logic."""

import json
import math
import signal
import statistics
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import rclpy
import rclpy.executors
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from nav_msgs.msg import Path as PathMessage
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Empty, Float32, Header, String

from .base import Base
from .display import Display
from .frames import Frames, frame_of
from .errors import RobolearnError
from .bags import motion_of, pose_of, stamp_of
from .loop import Command, checked

# A best-effort subscriber hears every publisher. What must not be lost is subscribed to reliably as well.
SENSOR = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE, LATCHED = QoSProfile(depth=10), QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SHOWN_EVERY = 0.5  # seconds


class ControllerNode(Node):
    def __init__(self, loop: Any) -> None:
        super().__init__("robolearn")
        if loop.about["robots"] > 1:
            raise RobolearnError(
                f"{loop.about['task']} needs the states of other robots, which this node does not take"
            )
        self.loop, self.navigates = loop, hasattr(loop, "set_lidar")
        self.parameters = {"command_type": "auto", "max_age": loop.max_age, "speed_limit": 0.0, "clearance": 0.0}
        if self.navigates:
            self.parameters |= {"goal_tolerance": loop.about["tolerance"], "use_goal_heading": True, "lidar": None}
        for name, default in self.parameters.items():
            self._apply(name, self.declare_parameter(name, default, ParameterDescriptor(dynamic_typing=True)).value)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.base, self.display, self.frames = (
            Base(self, self.parameters["command_type"]),
            Display(self),
            self._frames(),
        )
        self.reports = self.create_publisher(String, "~/status", 10)
        self.odometry = self.scan = self.goal = cast(Any, None)
        self.frame = self.map_frame = self.status = self.refusal = ""
        self.delays: deque[float] = deque(maxlen=21)  # from each odometry's stamp to its arrival
        self.scan_stamp, self.ticks, self.last_tick, self.latest = math.nan, 0, math.nan, 0.0
        # Maps and goals are prepared on another thread, in order, and taken in by the tick that finds them ready.
        self.worker, self.prepared = ThreadPoolExecutor(1), deque[Future[Callable[[], None]]]()
        self.newest_map, self.goal_is_new = None, False

        self.create_subscription(Odometry, "odom", self._on_odometry, SENSOR)
        self._subscribe(PoseWithCovarianceStamped, "amcl_pose", self._on_localisation, LATCHED)
        self._subscribe(Float32, "~/speed_limit", lambda message: self._apply("speed_limit", message.data))
        if self.navigates:
            self.create_subscription(LaserScan, "scan", lambda message: setattr(self, "scan", message), SENSOR)
            self._subscribe(OccupancyGrid, "map", self._on_map, LATCHED)
            self._subscribe(
                PoseStamped,
                "goal_pose",
                lambda message: self._on_goal(PathMessage(header=message.header, poses=[message])),
            )
            self._subscribe(PathMessage, "waypoints", self._on_goal)
            self._subscribe(Empty, "~/cancel", lambda message: self._on_goal(None))
        self.localisation = None
        self.create_timer(loop.period, self.tick)

    def _subscribe(self, kind: type, topic: str, callback: Callable[[Any], None], qos: QoSProfile = RELIABLE) -> None:
        for each in (qos, SENSOR):
            self.create_subscription(kind, topic, callback, each)

    def _frames(self) -> Frames:
        try:
            import tf2_ros
        except ImportError:
            self.get_logger().info("no tf2: frames come from amcl_pose and the lidar parameter")
            return Frames()
        self.listener = tf2_ros.TransformListener(buffer := tf2_ros.Buffer(), self)
        return Frames(buffer, Time())

    def _apply(self, name: str, value: Any) -> None:
        if name == "max_age":
            self.loop.max_age = checked(value, name, 0.01, 2)
        elif name == "speed_limit":
            self.loop.set_speed_limit(value or None)
        elif name == "clearance":
            self.loop.set_clearance(value)
        elif name == "goal_tolerance":
            self.loop.set_tolerance(value)
        elif name == "lidar" and value is not None:
            self.loop.set_lidar(*value)
        self.parameters[name] = value

    def _on_parameters(self, changes: Sequence[Any]) -> SetParametersResult:
        try:
            for change in changes:
                self._apply(change.name, change.value)
        except (ValueError, TypeError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _now(self) -> float:
        return float(self.get_clock().now().nanoseconds / 1e9)

    def _on_odometry(self, message: Odometry) -> None:
        self.odometry = message
        self.delays.append(self._now() - stamp_of(message))
        self.frames.add_odometry(message)

    def _on_localisation(self, message: PoseWithCovarianceStamped) -> None:
        self.localisation = message

    def _on_map(self, message: OccupancyGrid) -> None:
        def prepare() -> Callable[[], None]:
            grid = np.asarray(message.data, np.int8).reshape(message.info.height, message.info.width)
            self.newest_map = given = self.loop.prepare_map(grid, message.info.resolution, pose_of(message.info.origin))

            def use() -> None:
                self.map_frame = frame_of(message)
                self.loop.use_map(given)

            return use

        self.prepared.append(self.worker.submit(prepare))

    def _on_goal(self, message: PathMessage | None) -> None:
        """A path without poses, or None, cancels."""
        goal = message if message is not None and len(message.poses) else None
        if goal is None:
            self.loop.cancel()
        if goal != self.goal or self.status not in ("driving", "escaping"):
            self.goal, self.goal_is_new, self.refusal = goal, goal is not None, ""

    def _submit_goal(self) -> None:
        goal, frame = self.goal, self.frame
        poses = [
            self.frames.pose_in(frame, frame_of(each) or frame_of(goal), pose_of(each.pose)) for each in goal.poses
        ]
        turn = goal.poses[-1].pose.orientation
        yaw = poses[-1][2] if self.parameters["use_goal_heading"] and (turn.z or turn.w) else None

        def prepare() -> Callable[[], None]:
            self.loop.prepare_goal(*poses[0][:2], self.newest_map)
            return lambda: self.loop.set_waypoints(poses, yaw) if (self.goal, self.frame) == (goal, frame) else None

        self.prepared.append(self.worker.submit(prepare))
        self.goal_is_new = False

    def _take_in(self) -> None:
        """Hand the control loop whatever has been prepared. If it refuses a map or a goal, the robot stops."""
        if self.localisation is not None:
            self.frames.add_localisation(self.localisation)
            self.localisation = None
        while self.prepared and self.prepared[0].done():
            try:
                self.prepared.popleft().result()()
            except ValueError as error:
                self.loop.cancel()
                self.goal, self.goal_is_new, self.refusal = None, False, f"refused: {error}"
        frame = self.map_frame or (
            "map" if self.loop.about.get("map") else self.frames.localised_frame or frame_of(self.odometry)
        )
        if frame != self.frame:
            self.frame, self.goal_is_new = frame, self.goal is not None
            self.loop.reset()
            if self.navigates:
                self.loop.cancel()
        if self.goal_is_new:
            self._submit_goal()

    def _scan(self) -> Any:
        """The new scan if there is one, with the control loop told of its lidar's mounting."""
        if (scan := self.scan) is None:
            return None
        self.scan_stamp = stamp_of(scan)
        if self.parameters["lidar"] is None:  # a scan stays until its frame is resolved, and the robot stands
            mounting, flipped = self.frames.lookup(self.odometry.child_frame_id.lstrip("/"), frame_of(scan))
            self.loop.set_lidar(*mounting)
            if flipped:
                fields = {name: getattr(scan, name) for name in ("ranges", "range_min", "range_max")}
                scan = SimpleNamespace(angle_min=-scan.angle_min, angle_increment=-scan.angle_increment, **fields)
        self.scan = None
        return scan

    def _command(self, now: float) -> Command:
        if self.odometry is None:
            return self.loop.stop("no odometry")
        if abs(skew := statistics.median(self.delays)) > self.loop.max_age:
            return self.loop.stop(
                f"clock skew: odometry's stamps are {abs(skew):.1f} s {'behind' if skew > 0 else 'ahead'}"
            )
        try:
            self._take_in()
            motion, scan = motion_of(self.odometry), self._scan()
            state = [*self.frames.pose_in(self.frame, frame_of(self.odometry), motion), *motion[3:]]
        except LookupError as error:
            return self.loop.stop(str(error))
        if not self.base.listens():
            return self.loop.stop("no subscriber to cmd_vel")
        command: Command = self.loop.step(
            state, now - stamp_of(self.odometry), scan, now - self.scan_stamp if scan else 0.0
        )
        return command._replace(status=self.refusal) if self.refusal and command.status == "no goal" else command

    def tick(self) -> None:
        now = self._now()
        v, w, status = self._command(now)
        self.base.send(v, w, self.base_frame)
        sent = self._now()
        self.latest, self.last_tick = max(self.latest, sent - self.last_tick - self.loop.period), sent
        if status != self.status:
            self.get_logger().info(status)
        self.status, self.ticks = status, self.ticks + 1
        ages = {
            "age": now - stamp_of(self.odometry) if self.odometry else math.nan,
            "scan_age": now - self.scan_stamp,
            "clock_skew": statistics.median(self.delays) if self.delays else math.nan,
            "latest_tick": self.latest,
        }
        report = {name: round(value, 3) if math.isfinite(value) else None for name, value in ages.items()}
        self.reports.publish(String(data=json.dumps({"status": status, **report, "robot": self.loop.estimate})))
        if self.frame and self.ticks % max(round(SHOWN_EVERY / self.loop.period), 1) == 0:
            self.display.show(self.loop, Header(stamp=self.get_clock().now().to_msg(), frame_id=self.frame))

    @property
    def base_frame(self) -> str:
        return self.odometry.child_frame_id if self.odometry else ""


def main(loop: Any) -> None:
    """Spin until a signal or an exception. rclpy's own handler would shut down before zero could be sent."""
    signals: list[int] = []
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, lambda number, frame: signals.append(number))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, executor = ControllerNode(loop), rclpy.executors.SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not signals:
            executor.spin_once(0.05)
    finally:
        node.base.halt(node.base_frame)
        node.worker.shutdown(cancel_futures=True)
        node.destroy_node()
        rclpy.shutdown()
