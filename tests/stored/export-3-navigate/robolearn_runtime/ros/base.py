"""Sends commands to a robot's base, in whichever message type it subscribes to."""

import time

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node

from ..errors import RobolearnError

TOPIC = "cmd_vel"
TYPES = {"twist": Twist, "twist_stamped": TwistStamped}
QUIET_AFTER = 10  # zeros in a row, after which none is sent, so that teleoperation can take over
LAST_ZEROS = 3  # sent on the way out, for a base that may miss one


class Base:
    def __init__(self, node: Node, kind: str) -> None:
        if kind not in ("auto", *TYPES):
            raise RobolearnError(f"command_type must be auto, twist or twist_stamped, not '{kind}'")
        self._node = node
        self._automatic = kind == "auto"
        self._zeros = 0
        self._publisher = None if self._automatic else node.create_publisher(TYPES[kind], TOPIC, 10)

    def listens(self) -> bool:
        """Whether anything subscribes to the commands. If nothing does, look for the type that is wanted."""
        if self._publisher is not None and self._publisher.get_subscription_count():
            return True
        if self._automatic:
            self._match_subscriber()
        return False

    def _match_subscriber(self) -> None:
        found = self._node.get_subscriptions_info_by_topic(self._node.resolve_topic_name(TOPIC))
        wanted = [kind for each in found for kind in TYPES.values() if each.topic_type.endswith(f"/{kind.__name__}")]
        if not wanted or (self._publisher is not None and self._publisher.msg_type in wanted):
            return
        if self._publisher is not None:
            self._node.destroy_publisher(self._publisher)
        self._publisher = self._node.create_publisher(wanted[0], TOPIC, 10)

    def send(self, v: float, w: float, frame: str) -> None:
        self._zeros = 0 if v or w else self._zeros + 1
        if self._publisher is None or self._zeros > QUIET_AFTER:
            return
        twist = Twist()
        twist.linear.x = v
        twist.angular.z = w
        if self._publisher.msg_type is TwistStamped:
            twist = TwistStamped(twist=twist)
            twist.header.stamp = self._node.get_clock().now().to_msg()
            twist.header.frame_id = frame
        self._publisher.publish(twist)

    def halt(self, frame: str) -> None:
        """Leave zero as the last command."""
        if self._publisher is None:
            return
        self._zeros = 0
        for _ in range(LAST_ZEROS):
            self.send(0.0, 0.0, frame)
            time.sleep(0.02)
        self._publisher.wait_for_all_acked(Duration(seconds=0.5))
