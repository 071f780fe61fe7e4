"""From ROS's messages to the pilot's command. It needs no ROS, so the node and the dry run share every rule in it."""

import math
import statistics
from collections import deque
from concurrent.futures import Executor

from ..pilot import Pilot
from ..status import Command, Status
from ..surroundings import LaserScan, Scan
from .frames import Frames
from .intake import Intake
from .messages import Measured, Message, frame_of, stamp_of
from .transforms import Transform

SKEW_OVER = 21  # messages, of whose delays the median is taken
SCANS_SLACK = 0.6  # seconds by which the scans' skew may exceed max_age, as a slow lidar stamps its first beam

NO_ODOMETRY = "no odometry"
CLOCK_SKEW = "clock skew"
UNHEARD = "no subscriber to cmd_vel"


class Skew:
    """How far a topic's stamps lie behind the clock, by when its latest messages arrived."""

    def __init__(self, whose: str) -> None:
        self._whose = whose
        self._delays: deque[float] = deque(maxlen=SKEW_OVER)

    def note(self, stamp: float, now: float) -> None:
        self._delays.append(now - stamp)

    @property
    def seconds(self) -> float:
        return statistics.median(self._delays) if self._delays else math.nan

    def fault(self, most: float) -> str | None:
        """The status with which to stop, if it is more than the `most` seconds."""
        seconds = self.seconds
        if not abs(seconds) > most:
            return None
        return f"{CLOCK_SKEW}: {self._whose} stamps are {abs(seconds):.1f} s {'behind' if seconds > 0 else 'ahead'}"


class Relay:
    """Keeps the latest of each message until a tick calls `command`. The `worker` prepares maps and goals."""

    def __init__(self, pilot: Pilot, frames: Frames, worker: Executor) -> None:
        self._pilot = pilot
        self._frames = frames
        self.intake = Intake(pilot, frames, worker)
        self.given_mounting: Transform | None = None
        """The lidar's, in place of the one that its frame has."""
        self.mounting: Transform | None = None
        """That of the latest scan which was taken in."""
        self.odometry: Measured | None = None
        self.odometry_skew = Skew("odometry's")
        self.scan_stamp = math.nan
        self._scan_skew = Skew("the scans'")
        self._scan: Message | None = None  # until a tick takes it in
        self._localisation: Message | None = None  # likewise

    def give_mounting(self, mounting: Transform | None) -> None:
        """None goes back to the lidar's frame. One that the pilot refuses changes nothing."""
        if mounting is not None:
            self._pilot.set_lidar(*mounting.pose)
        self.given_mounting = mounting

    def add_odometry(self, measured: Measured, now: float) -> None:
        self.odometry = measured
        self.odometry_skew.note(measured.stamp, now)
        self._frames.add_odometry(measured)

    def add_scan(self, message: Message, now: float) -> None:
        self._scan = message
        self.scan_stamp = stamp_of(message)
        self._scan_skew.note(self.scan_stamp, now)

    def add_localisation(self, message: Message) -> None:
        self._localisation = message

    def command(self, now: float, is_heard: bool = True) -> Command:
        """This tick's. The robot does not begin to drive unless it `is_heard` by the base."""
        pilot = self._pilot
        if (odometry := self.odometry) is None:
            return pilot.stop(NO_ODOMETRY)
        if fault := self.odometry_skew.fault(pilot.max_age) or self._scan_skew.fault(pilot.max_age + SCANS_SLACK):
            return pilot.stop(fault)
        if self._localisation is not None:
            self._frames.add_localisation(self._localisation)
            self._localisation = None
        try:
            self.intake.take_in(odometry.frame)
            scan = self._take_scan(odometry.base_frame)
            pose = self._frames.pose_in(self.intake.frame, odometry.frame, odometry.pose)
        except LookupError as error:
            return pilot.stop(str(error))
        if not is_heard:
            return pilot.stop(UNHEARD)

        scan_age = 0.0 if scan is None else now - self.scan_stamp
        command = pilot.step([*pose, *odometry.velocity], now - odometry.stamp, scan, scan_age, now)
        if self.intake.refusal and command.status == Status.NO_GOAL:
            return command._replace(status=self.intake.refusal)
        return command

    def _take_scan(self, base_frame: str) -> Scan | None:
        """The new scan if there is one, with the pilot told of its mounting. It stays until its frame is resolved."""
        if (scan := self._scan) is None:
            return None
        self.mounting = self.given_mounting or self._frames.lookup(base_frame, frame_of(scan))
        self._pilot.set_lidar(*self.mounting.pose)
        self._scan = None
        if not self.mounting.upside_down:
            return scan
        mirrored = (-scan.angle_min, -scan.angle_increment)
        return LaserScan(scan.ranges, *mirrored, scan.range_min, scan.range_max, scan.time_increment)
