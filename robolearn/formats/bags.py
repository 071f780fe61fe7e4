"""A driving log from a bag."""

from array import array
from pathlib import Path

import numpy as np

from robolearn.formats.streams import Streams
from robolearn.runtime.arrays import Array
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.recordings.bags import ODOMETRY, Bag, opened
from robolearn.runtime.recordings.choices import Choices
from robolearn.runtime.recordings.topics import choose_topic, is_measured
from robolearn.runtime.ros.messages import pose_of, seconds_of, stamp_of, velocity_of

MOST_MESSAGES = 5_000_000
TWISTS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
BARE_POSES = ("geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PoseWithCovarianceStamped")
CLOCK = "rosgraph_msgs/msg/Clock"


def read_bag(path: Path, choices: Choices) -> Streams:
    commands = array("d")
    poses = array("d")
    stamps = array("d")
    with opened(path) as bag:
        commanding = _command_topic(bag, choices)
        locating = _pose_topic(bag, choices)
        if bag.count((commanding, locating)) > MOST_MESSAGES:
            raise RobolearnError(f"{path} has more than {MOST_MESSAGES:,} commands and poses; cut it shorter")
        for topic, received, message in bag.messages_with_progress((commanding, locating), "reading"):
            if topic == commanding:
                commands.extend((received, *velocity_of(getattr(message, "twist", message)), stamp_of(message)))
            else:
                poses.extend((received, *pose_of(getattr(message.pose, "pose", message.pose))))
                stamps.append(stamp_of(message))
        clock = None if any(stamps) else _simulated_clock(bag)
    topics = " and ".join(filter(None, (commanding, locating))) or "no Twist, Odometry or pose topic"
    return Streams(
        source=f"{path} ({topics})",
        commands=np.array(commands).reshape(-1, 4),
        poses=np.column_stack([np.array(poses).reshape(-1, 4), stamps]),
        notes=tuple(bag.notes),
        clock=clock,
    )


def _command_topic(bag: Bag, choices: Choices) -> str | None:
    asked = choices.command_topic
    topics = [topic for topic in bag.topics(*TWISTS) if asked or not is_measured(topic)]
    return choose_topic(topics, asked, "cmd_vel", choices.spelled("command_topic"), str(bag.path)) if topics else None


def _pose_topic(bag: Bag, choices: Choices) -> str | None:
    """Odometry goes before bare poses, unless one of those is asked for."""
    asked = choices.pose_topic
    odometry = bag.topics(ODOMETRY)
    topics = odometry if odometry and not asked else bag.topics(ODOMETRY, *BARE_POSES)
    return choose_topic(topics, asked, "odom", choices.spelled("pose_topic"), str(bag.path)) if topics else None


def _simulated_clock(bag: Bag) -> Array:
    """[K, 2] the recorder's time and that of /clock"""
    ticks = [(received, seconds_of(tick.clock)) for _, received, tick in bag.messages(bag.topics(CLOCK))]
    return np.array(ticks).reshape(-1, 2)
