"""Sends commands to a robot's base, in whichever message type it subscribes to."""

import time
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration

from .errors import RobolearnError

TYPES = {"twist": Twist, "twist_stamped": TwistStamped}
QUIET_AFTER = 10  # zeros in a row, after which none is sent, so that teleoperation can take over


class Base:
    def __init__(self, node: Any, kind: str) -> None:
        if kind not in ("auto", *TYPES):
            raise RobolearnError(f"command_type must be auto, twist or twist_stamped, not '{kind}'")
        self.node, self.automatic, self.zeros = node, kind == "auto", 0
        self.publisher = None if self.automatic else node.create_publisher(TYPES[kind], "cmd_vel", 10)

    def listens(self) -> bool:
        """Whether anything subscribes to the commands. If nothing does, look for the type that is wanted."""
        if self.publisher is not None and self.publisher.get_subscription_count():
            return True
        found = (
            self.node.get_subscriptions_info_by_topic(self.node.resolve_topic_name("cmd_vel")) if self.automatic else []
        )
        wanted = [kind for each in found for kind in TYPES.values() if each.topic_type.endswith(f"/{kind.__name__}")]
        if wanted and (self.publisher is None or self.publisher.msg_type not in wanted):
            if self.publisher is not None:
                self.node.destroy_publisher(self.publisher)
            self.publisher = self.node.create_publisher(wanted[0], "cmd_vel", 10)
        return False

    def send(self, v: float, w: float, frame: str) -> None:
        self.zeros = 0 if v or w else self.zeros + 1
        if self.publisher is None or self.zeros > QUIET_AFTER:
            return
        twist = Twist()
        twist.linear.x, twist.angular.z = v, w
        if self.publisher.msg_type is TwistStamped:
            twist = TwistStamped(twist=twist)
            twist.header.stamp, twist.header.frame_id = self.node.get_clock().now().to_msg(), frame
        self.publisher.publish(twist)

    def halt(self, frame: str) -> None:
        """Leave zero as the last command. It is repeated for a best-effort base."""
        self.zeros = 0
        for _ in range(3 * (self.publisher is not None)):
            self.send(0.0, 0.0, frame)
            time.sleep(0.02)
        if self.publisher is not None:
            self.publisher.wait_for_all_acked(Duration(seconds=0.5))
