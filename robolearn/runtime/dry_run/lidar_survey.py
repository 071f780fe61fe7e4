"""What a bag's scans show of the lidar itself: its conventions, its masks, and any part of the robot that it sees."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ..arrays import Array, Mask
from ..body import Body
from ..navigator import Navigator
from ..ros.messages import Message, frame_of, stamp_of
from ..ros.relay import Relay
from ..ros.transforms import Transform
from ..sensing.lidar import OWN_BODY
from ..sensing.scans import SILENT_WORDS, Beams, Word, beams_of
from ..sensing.senses import MISLEADING, Senses
from ..sensing.silence import DEGREES, degrees_of
from ..sensing.sweep import Rays
from .findings import Finding, duration
from .mounting import ScanPairs, mounting_finding

WORDS = {
    Word.RETURN: "returns",
    Word.FAR: "inf or beyond range_max",
    Word.ZERO: "zero",
    Word.NAN: "NaN",
    Word.TOO_CLOSE: "-inf or under range_min",
}
LEAST_MASK = 5  # degrees
CARRIED_WITHIN = 0.3  # metres from the footprint, in which a lasting return is taken for a part of the robot
CARRIED_SHARE = 0.9  # of a bearing's beams that must then have a return
CARRIED_SPREAD = 0.03  # metres, the standard deviation of those returns
TRAVELLED = 1.0  # metres and radians by which the robot must have moved and turned, to tell such a part from a wall


class LidarSurvey:
    """Of about `count` scans. Sums are by degree of bearing, in the lidar's own frame."""

    def __init__(self, count: int) -> None:
        self._pairs = ScanPairs(count)
        self._frame = ""
        self._latest: Beams | None = None
        self._turns_clockwise = False
        self._words = np.zeros(len(Word))
        self._beams = np.zeros(DEGREES)
        self._returns = np.zeros(DEGREES)
        self._ranges = np.zeros(DEGREES)
        self._squared_ranges = np.zeros(DEGREES)

    def add(self, scan: Message) -> None:
        self._frame = frame_of(scan)
        if (beams := beams_of(scan)) is None:
            return
        self._latest = beams
        self._turns_clockwise = scan.angle_increment < 0
        self._words += np.bincount(beams.words, minlength=len(Word))
        degrees = degrees_of(beams.bearings)
        self._beams += np.bincount(degrees, minlength=DEGREES)
        self._returns += np.bincount(degrees, beams.hit, DEGREES)
        self._ranges += np.bincount(degrees, beams.ranges, DEGREES)
        self._squared_ranges += np.bincount(degrees, beams.ranges**2, DEGREES)
        self._pairs.add(beams, stamp_of(scan))

    def findings(self, navigator: Navigator, relay: Relay, stamps: Array, poses: Array) -> Iterator[Finding]:
        """After the replay. The odometry had these `stamps` [N] and `poses` [N, 3]."""
        if (beams := self._latest) is None:
            yield Finding("Lidar", "no scan has ranges, an angle_increment, and a range_max above its range_min")
            return
        yield Finding("Lidar", self._layout(beams))
        yield Finding("Beams", self._vocabulary(navigator.senses))
        lateness = navigator.senses.stamps.lateness
        if abs(lateness) > MISLEADING:
            direction = "before" if lateness > 0 else "after"
            yield Finding(
                "", f"Scans fit best as if taken {duration(lateness)} {direction} their stamps; that is allowed for"
            )
        if (mounting := relay.mounting) is None:
            yield Finding("Mounting", f"unknown, as no scan of frame '{self._frame}' was taken in")
            return
        source = "--lidar" if relay.given_mounting else f"frame '{self._frame}'"
        yield mounting_finding(mounting, source, self._pairs.moving(stamps + lateness, poses))
        yield Finding("Masks", self._masks(beams, mounting))
        if _has_travelled(poses) and (own := self._own_parts(beams, mounting, navigator.body)):
            yield own

    def _layout(self, beams: Beams) -> str:
        count = len(beams.ranges)
        sense = "clockwise" if self._turns_clockwise else "anticlockwise"
        swept = "no time_increment" if beams.delays is None else f"swept in {duration(np.ptp(beams.delays))}"
        span = math.degrees(count * beams.increment)
        return f"{count} beams over {span:.0f}°, {sense}, from {beams.nearest:.2f} to {beams.reach:.3g} m, {swept}"

    def _vocabulary(self, senses: Senses) -> str:
        """Each word's share of the beams, and whether its silence has come to count as open space."""
        shares = self._words / self._words.sum()
        names = dict(WORDS)
        for word in SILENT_WORDS:
            names[word] += " (may show open space)" if senses.lidar.means_open_space(word) else " (shows nothing)"
        return ", ".join(f"{shares[word]:.1%} {name}" for word, name in names.items() if shares[word])

    def _masks(self, beams: Beams, mounting: Transform) -> str:
        has_beams = _bridged(self._beams > 0, beams)
        has_returns = _bridged(self._returns > 0, beams)
        kinds = {"no beams": ~has_beams, "never a return": has_beams & ~has_returns}
        found = [f"{kind} {_sectors(marked, mounting)}" for kind, marked in kinds.items() if marked.any()]
        return f"{'; '.join(found)} (0° is ahead, 90° left)" if found else "none: every bearing has had a return"

    def _own_parts(self, beams: Beams, mounting: Transform, body: Body) -> Finding | None:
        """Returns that stay where they are while the robot moves."""
        returns = self._returns.clip(1)
        mean = self._ranges / returns
        is_steady = self._squared_ranges / returns - mean**2 < CARRIED_SPREAD**2
        bearings = np.radians(np.arange(DEGREES) + 0.5) * (-1 if mounting.upside_down else 1)
        gap = body.gap(*Rays.of(bearings, mounting.pose).ends(mean))
        is_carried = (self._returns > CARRIED_SHARE * self._beams) & is_steady & (gap < CARRIED_WITHIN)
        sticks_out = is_carried & (gap > OWN_BODY)

        def where(marked: Mask) -> str:
            return _sectors(_bridged(marked, beams), mounting)

        if sticks_out.any():
            fault = (
                "the lidar sees a part of the robot outside its footprint, which counts as an obstacle. "
                "Train for the true footprint, correct the mounting, or mask those beams"
            )
            return Finding("Own body", f"seen {where(sticks_out)}, up to {gap[sticks_out].max():.2f} m outside", fault)
        return Finding("Own body", f"seen {where(is_carried)}, and passed over") if is_carried.any() else None


def _has_travelled(poses: Array) -> bool:
    x, y, yaw = poses[np.isfinite(poses).all(1)].T
    return len(x) > 1 and math.hypot(np.ptp(x), np.ptp(y)) > TRAVELLED and np.ptp(np.unwrap(yaw)) > TRAVELLED


def _bridged(marked: Mask, beams: Beams) -> Mask:
    """The marked degrees, and the gaps between them that are too narrow for a mask or lie between two beams."""
    widest = max(LEAST_MASK, math.ceil(math.degrees(beams.increment)) + 1)
    return np.asarray(ndimage.grey_closing(marked, widest, mode="wrap"))


def _sectors(marked: Mask, mounting: Transform) -> str:
    """Marked degrees of the lidar's frame, as bearings on the robot."""
    if marked.all():
        return "all round"
    on_robot = np.roll(marked[::-1] if mounting.upside_down else marked, round(math.degrees(mounting.pose.yaw)))
    starts = np.flatnonzero(on_robot & ~np.roll(on_robot, 1))
    ends = np.flatnonzero(~on_robot & np.roll(on_robot, 1))
    if ends[0] < starts[0]:  # the last sector goes on past straight ahead
        ends = np.roll(ends, -1)
    return "from " + ", ".join(
        f"{math.remainder(start, DEGREES):.0f}° to {math.remainder(end, DEGREES):.0f}°"
        for start, end in zip(starts, ends)
    )
