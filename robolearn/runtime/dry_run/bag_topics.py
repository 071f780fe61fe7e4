"""Which of a bag's topics stand for those that the node subscribes to."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import RobolearnError
from ..recordings.bags import ODOMETRY, Bag
from ..recordings.choices import Choices
from ..recordings.topics import choose_topic, likely_topics
from ..ros.messages import Measured, Message, frame_of
from ..ros.transforms import RecordedTree

LASER_SCAN = "sensor_msgs/msg/LaserScan"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
LOCALISATION = "geometry_msgs/msg/PoseWithCovarianceStamped"
MAP = "nav_msgs/msg/OccupancyGrid"


class Topics(NamedTuple):
    odometry: str | None
    scan: str | None
    unused_scans: Sequence[str]
    static_transforms: Sequence[str]
    transforms: Sequence[str]
    localisation: Sequence[str]
    map: Sequence[str]


def topics_of(bag: Bag, choices: Choices, navigates: bool) -> Topics:
    """Of several robots, those of the one whose odometry is read."""
    odometry = None
    if offered := bag.topics(ODOMETRY):
        odometry = choose_topic(offered, choices.pose_topic, "odom", choices.spelled("pose_topic"), str(bag.path))

    def named(name: str, *types: str) -> list[str]:
        """In the odometry's namespace, or in one around it."""
        topics = [topic for topic in bag.topics(*types) if topic.rpartition("/")[-1] == name]
        return [topic for topic in topics if odometry is None or odometry.startswith(_namespace(topic))]

    static = named("tf_static", *TRANSFORMS)
    scans = bag.topics(LASER_SCAN) if navigates else []
    if odometry is None and not scans:
        raise RobolearnError(f"{bag.path} has no Odometry; record the topic that the node would take as odom")
    scan = _scan_topic(bag, scans, odometry, static, choices) if scans else None
    return Topics(
        odometry=odometry,
        scan=scan,
        unused_scans=[topic for topic in scans if topic != scan],
        static_transforms=static,
        transforms=named("tf", *TRANSFORMS),
        localisation=named("amcl_pose", LOCALISATION),
        map=named("map", MAP) if navigates else [],
    )


def static_tree(bag: Bag, topics: Sequence[str]) -> RecordedTree:
    """Static transforms are latched, so a node has them from its start, wherever they stand in the bag."""
    tree = RecordedTree()
    for received in bag.messages(topics):
        tree.add(received.message)
    return tree


def _namespace(topic: str) -> str:
    return topic[: topic.rfind("/") + 1]


def _scan_topic(bag: Bag, scans: list[str], odometry: str | None, static: Sequence[str], choices: Choices) -> str:
    """The one that is asked for, or has the usual name. Of several lidars on one robot, the foremost."""
    if choices.scan_topic is None and odometry is not None:
        own = [topic for topic in scans if topic.startswith(_namespace(odometry))]
        scans = likely_topics(own or scans, "scan")
        if len(scans) > 1:
            scans = _foremost(bag, scans, Measured.of(_first(bag, odometry)).base_frame, static_tree(bag, static))
    return choose_topic(scans, choices.scan_topic, "scan", choices.spelled("scan_topic"), str(bag.path))


def _foremost(bag: Bag, scans: list[str], base_frame: str, tree: RecordedTree) -> list[str]:
    """All of them, if the mounting of any is unknown."""
    ahead = {}
    for topic in scans:
        if (mounting := tree.find(base_frame, frame_of(_first(bag, topic)))) is None:
            return scans
        ahead[topic] = mounting.pose.x
    return [topic for topic in scans if ahead[topic] == max(ahead.values())]


def _first(bag: Bag, topic: str) -> Message:
    return next(bag.messages([topic])).message
