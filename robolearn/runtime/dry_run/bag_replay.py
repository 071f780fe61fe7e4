"""Replays a bag through the relay that the node uses. No message is kept, so a long bag needs little memory."""

from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ..geometry import ORIGIN
from ..pilot import Pilot
from ..recordings.bags import Bag, Received
from ..recordings.choices import Choices
from ..ros.frames import Frames
from ..ros.messages import Measured, Message, frame_of, stamp_of
from ..ros.relay import Relay
from .bag_topics import static_tree, topics_of
from .findings import Finding
from .metronome import Metronome, Step
from .timing import Arrivals, ReplayClock

if TYPE_CHECKING:  # navigation needs scipy, which other exports do without
    from .lidar_survey import LidarSurvey

Result = TypeVar("Result")


class AtOnce(Executor):
    """Works in the caller's thread, so that a replay does not depend on how fast the computer is."""

    def submit(self, work: Callable[..., Result], /, *arguments: object, **keywords: object) -> Future[Result]:
        future: Future[Result] = Future()
        try:
            future.set_result(work(*arguments, **keywords))
        except ValueError as error:
            future.set_exception(error)
        return future


class BagReplay:
    """The bag is read twice: first for its clocks and its lidar, and then for the replay."""

    def __init__(self, bag: Bag, choices: Choices, pilot: Pilot) -> None:
        self._bag = bag
        self._pilot = pilot
        self.topics = topics_of(bag, choices, navigates=pilot.navigator is not None)
        self._tree = static_tree(bag, self.topics.static_transforms)
        self.relay = Relay(pilot, Frames(self._tree), AtOnce())
        self._odometry = Arrivals()
        self._scans = Arrivals()
        self._poses = array("d")
        self._lidar: LidarSurvey | None = None
        self._survey()
        self._clock = ReplayClock(self._odometry or self._scans, self._scans, pilot.max_age)

    def _survey(self) -> None:
        topics = self.topics
        if topics.scan is not None:
            from . import lidar_survey

            self._lidar = lidar_survey.LidarSurvey(self._bag.count([topics.scan]))
        for topic, received, message in self._bag.messages_with_progress((topics.odometry, topics.scan), "reading"):
            if topic == topics.odometry:
                self._odometry.add(received, stamp_of(message))
                self._poses.extend(Measured.of(message).pose)
            elif self._lidar is not None:
                self._scans.add(received, stamp_of(message))
                self._lidar.add(message)

    def steps(self) -> Iterator[Step]:
        """From the first odometry to the last sensor's message. Their times count from the first."""
        topics = self.topics
        wanted = [topics.odometry, topics.scan, *topics.transforms, *topics.localisation, *topics.map]
        metronome = Metronome(self._pilot.period)
        first = (self._odometry or self._scans).received.min()
        last = np.append(self._odometry.received, self._scans.received).max()
        start = float(self._clock.at(first))
        for received in self._bag.messages_with_progress(wanted, "replaying"):
            now = float(self._clock.at(received.time))
            if first <= received.time <= last:
                yield from self._steps_at(metronome.before(now), start)
            self._deliver(received, now)
        yield from self._steps_at(metronome.through(float(self._clock.at(last))), start)

    def _steps_at(self, beats: Iterator[float], start: float) -> Iterator[Step]:
        return (Step(now - start, self.relay.command(now)) for now in beats)

    def _deliver(self, received: Received, now: float) -> None:
        topic, _, message = received
        topics = self.topics
        if topic == topics.odometry:
            self.relay.add_odometry(Measured.of(message), now)
        elif topic == topics.scan:
            self.relay.add_scan(message, now)
            if topics.odometry is None:
                self.relay.add_odometry(_standing(message), now)
        elif topic in topics.transforms:
            self._tree.add(message)
        elif topic in topics.localisation:
            self.relay.add_localisation(message)
        else:
            self.relay.intake.add_map(message)

    def findings(self) -> list[Finding]:
        """Once the steps have been taken."""
        notes = [Finding("Note", note) for note in self._bag.notes]
        return [*notes, self._clock.finding(), self._odometry_finding(), *self._lidar_findings()]

    def _odometry_finding(self) -> Finding:
        if self.topics.odometry is None:
            fault = "the bag has no Odometry, and the node stands without it"
            return Finding("Odometry", "none, so the lidar is taken to stand still", fault)
        return Finding("Odometry", f"{self.topics.odometry}: {self._clock.describe(self._odometry)}")

    def _lidar_findings(self) -> Iterator[Finding]:
        navigator = self._pilot.navigator
        if navigator is None:
            return
        if self._lidar is None:
            yield Finding("Scans", "none, so the robot would see nothing that a map does not show")
            return
        yield Finding("Scans", f"{self.topics.scan}: {self._clock.describe(self._scans)}")
        if unused := ", ".join(self.topics.unused_scans):
            yield Finding("", f"The node takes one lidar, and {unused} is not used; --scan-topic chooses")
        poses = np.array(self._poses).reshape(-1, 3)
        yield from self._lidar.findings(navigator, self.relay, self._odometry.stamps, poses)


def _standing(scan: Message) -> Measured:
    """In place of odometry, for a bag that has only scans."""
    return Measured(stamp_of(scan), frame_of(scan), frame_of(scan), ORIGIN, (0.0, 0.0))
