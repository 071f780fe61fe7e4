"""What a robot measured, read from a table or a bag for a dry run."""

import csv
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from .errors import RobolearnError
from .motion import MOTION_SIZE
from .ros.bags import ODOMETRY, is_bag, opened
from .ros.messages import motion_of, stamp_of
from .surroundings import Scan

COLUMNS = ("x", "y", "yaw", "v", "w")
LASER_SCAN = ("sensor_msgs/msg/LaserScan",)


class Measurement(NamedTuple):
    time: float
    motions: Sequence[Sequence[float]]  # of each robot


class TimedScan(NamedTuple):
    time: float
    scan: Scan


class Recording(NamedTuple):
    """One episode, in time order."""

    measurements: Sequence[Measurement]
    scans: Sequence[TimedScan] = ()


def read_recordings(path: Path, with_scans: bool) -> list[Recording]:
    return [_read_bag(path, with_scans)] if is_bag(path) else _read_table(path)


def _read_table(path: Path) -> list[Recording]:
    """The episodes of a table laid out like trajectories.csv."""
    episodes: dict[str | None, dict[float, list[list[float]]]] = {}
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        try:
            for row in reader:
                moments = episodes.setdefault(row.get("episode"), {})
                moments.setdefault(float(row["t"]), []).append([float(row[name]) for name in COLUMNS])
        except (KeyError, TypeError, ValueError):
            raise RobolearnError(
                f"{path}, line {reader.line_num}: expected numbers under t,x,y,yaw,v,w; "
                "robolearn.fit turns any log into such a driving.csv"
            ) from None
    return [Recording([Measurement(*moment) for moment in moments.items()]) for moments in episodes.values()]


def _read_bag(path: Path, with_scans: bool) -> Recording:
    """A bag's odometry and scans, by their stamps. Without odometry the robot stands."""
    measurements = []
    scans = []
    with opened(path) as bag:
        odometry = bag.topic([ODOMETRY], "odom", "pose_topic")
        lidar = bag.topic([LASER_SCAN], "scan", "scan_topic") if with_scans else None
        for topic, received, message in bag.messages((odometry, lidar)):
            time = stamp_of(message) or received
            if topic == lidar:
                scans.append(TimedScan(time, message))
            else:
                measurements.append(Measurement(time, [motion_of(message)]))
    if not measurements:
        measurements = [Measurement(scan.time, [[0.0] * MOTION_SIZE]) for scan in scans]
    if not measurements:
        raise RobolearnError(f"{path} has no Odometry")
    return Recording(sorted(measurements, key=attrgetter("time")), sorted(scans, key=attrgetter("time")))
