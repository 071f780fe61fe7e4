"""All that the scans show, in the trail's frame: no localiser and no map has a part in it."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Mask
from ..body import Body
from ..estimation.state import StateEstimate
from ..geometry import Pose, inverse, placed
from ..options import Options
from ..surroundings import Scan
from ..tracking.tracker import Tracker
from .carts import Carts
from .company import Company
from .hazards import NO_HAZARDS, Hazards
from .legs import NO_LEGS, NOWHERE, legs_in
from .lidar import Lidar, oldest_scan
from .people import People
from .returns import KeptReturns
from .scans import Beams, beams_of
from .segments import Segments
from .shadows import shadow_edges
from .sightings import Sightings
from .slip import Slip
from .stamps import Stamps
from .sweep import Sweep

TYPICAL_RANGE = 3.0  # metres to a return, at which the doubt in a scan's pose is judged
TIMING_ERROR = 0.01  # seconds by which a scan's time may be off
PREDICTION_ERROR = 0.05  # the share by which a settled robot's predicted motion may be off
MISLEADING = 0.04  # seconds by which stamps are off, from which things have seemed to move
PARALLAX = 0.3  # the share of the lidar's travel during a scan, by which seeing it from one place may be off
STANDING_EVERY = 0.15  # seconds between two searches for legs, while nothing moves
WATCHED = 1.5  # metres within which a lone leg is looked at in every scan
STILL = 0.003  # metres and radians of motion during a scan, that need no correction


class View(NamedTuple):
    """What the latest scan has shown."""

    sweep: Sweep
    fixed: Mask  # [M] which of its returns are not a mover's
    people: Array  # [2, N] who stand, by their legs
    posts: Array  # [2, N] things that may be somebody's legs or may not
    in_a_thicket: bool  # of such things

    def placed(self, origin: Pose) -> "View":
        """This view in a frame in which the origin of its own lies at `origin`."""
        people, posts = (placed(origin, places) for places in (self.people, self.posts))
        return self._replace(sweep=self.sweep.placed(origin), people=people, posts=posts)


class Senses:
    def __init__(self, body: Body) -> None:
        self._body = body
        self.lidar = Lidar(body)
        self.stamps = Stamps()
        self.reset()

    def reset(self) -> None:
        """Forget what the scans have shown, but not what they have shown of the lidar."""
        self.lidar.reset()
        self.stamps.forget_scans()
        self._slip = Slip()
        self.sightings = Sightings(self._body)
        self.hazards = NO_HAZARDS
        self._returns = KeptReturns(self._body)
        self._carts = Carts()
        self._company = Company(self._body.radius)
        self.tracker = Tracker()
        self.people = People()
        self._legs = NO_LEGS
        self._legs_at = -math.inf
        self.view: View | None = None

    def see(self, scan: Scan, age: float, estimate: StateEstimate, options: Options) -> View | None:
        """Take in a scan whose first beam is `age` seconds old. Returns what it shows, if anything."""
        stamp = estimate.time - age
        if (beams := beams_of(scan)) is None:
            self.lidar.scanned_at = stamp
            self.lidar.note_nothing()
            return None
        middle = 0.0 if beams.delays is None else float(beams.delays.mean())
        self.lidar.scanned_at = min(stamp + middle, estimate.time)
        if estimate.time - self.lidar.scanned_at > oldest_scan(options):
            return None

        time = stamp + middle - self.stamps.lateness
        pose = Pose(*estimate.outlook().at(np.array(time)).tolist())
        motion = _motion_during(beams, time - middle, pose, estimate)
        if (reading := self.lidar.read(beams, motion, pose, self._returns.still, time)) is None:
            return None
        pose = self._aligned(reading.sweep, stamp + middle, pose, estimate)
        time = stamp + middle - self.stamps.lateness
        sweep = reading.sweep.placed(pose)
        segments = Segments.of(sweep)
        fixed, moved = self.tracker.update(sweep, segments, time, _doubt(time, 2 * middle, estimate))
        self.lidar.note_returns(sweep.points, fixed)
        company = self._company.update(sweep, moved, self.tracker.has_movers, pose, time)
        self._look_for_movers(sweep, segments, moved, time)

        bridged = sweep._replace(fan=sweep.fan.bridged())
        self.sightings.add(bridged, pose, stamp)
        self._returns.add(bridged, moved, pose, stamp, beams.nearest)
        self.hazards = Hazards(
            returns=self._returns.points,
            too_close=placed(pose, reading.too_close),
            people=self.people.places,
            shadows=NOWHERE if self.people.in_a_thicket else shadow_edges(bridged.fan),
            lone_legs=self._lone_legs,
            carts=self._carts.points,
            company=company,
        )
        self.view = self._view_of(sweep, fixed)
        return self.view

    def _look_for_movers(self, sweep: Sweep, segments: Segments, moved: Mask, time: float) -> None:
        self._carts.update(sweep, segments, moved, time)
        if moved.any() or time - self._legs_at > STANDING_EVERY or self._is_near_a_lone_leg(sweep):
            self._legs = legs_in(sweep, segments, moved)
            self._legs_at = time
            self.people.update(sweep, self._legs, time)

    @property
    def _lone_legs(self) -> Array:
        """Things [2, N] that may each be a leg that hides the other."""
        return NOWHERE if self.people.in_a_thicket else self._legs.posts

    def _is_near_a_lone_leg(self, sweep: Sweep) -> bool:
        return any(math.dist(leg, sweep.position) < WATCHED for leg in self._lone_legs.T.tolist())

    def _view_of(self, sweep: Sweep, fixed: Mask) -> View:
        legs = self._legs
        in_a_thicket = self.people.in_a_thicket
        posts = np.hstack([legs.posts, legs.pairs]) if in_a_thicket else legs.posts
        standing = self.tracker.untracked(self.hazards.people)
        return View(sweep, fixed, standing, self.tracker.untracked(posts), in_a_thicket)

    def _aligned(self, sweep: Sweep, stamp: float, pose: Pose, estimate: StateEstimate) -> Pose:
        """The robot's `pose` at a `sweep` in its own frame, put right by what the earlier scans show."""
        believed = self.stamps.lateness
        self.stamps.check(sweep, stamp, estimate.outlook(), estimate.time - estimate.age)
        if change := self.stamps.lateness - believed:
            pose = Pose(*estimate.outlook().at(np.array(stamp - self.stamps.lateness)).tolist())
            self.tracker.forget_scans()
            self._slip = Slip()
        if abs(change) > MISLEADING:
            self.tracker.drop_tracks()
            self.people.forget_walking()
            self._carts = Carts()
        corrected = self._slip.corrected(sweep, stamp, pose)
        if corrected != pose:
            estimate.correct_trail(pose, corrected)
        return corrected


def _motion_during(beams: Beams, stamp: float, middle: Pose, estimate: StateEstimate) -> Array | None:
    """The robot's pose [3, N] at each beam, from its pose at the scan's `middle`. None if it did not move."""
    if beams.delays is None:
        return None
    x, y, yaw = estimate.outlook().at(stamp + beams.delays)
    motion = np.array([*placed(inverse(middle), np.array([x, y])), yaw - middle.yaw])
    return motion if np.abs(motion).max() > STILL else None


def _doubt(time: float, duration: float, estimate: StateEstimate) -> float:
    """By how much a return of a scan of this `time` and `duration` may be misplaced."""
    v, w = estimate.outlook().velocity.tolist()
    predicted_for = max(time - (estimate.time - estimate.age), 0)
    seconds = TIMING_ERROR + predicted_for * (PREDICTION_ERROR + estimate.robot.caution)
    return seconds * (abs(v) + TYPICAL_RANGE * abs(w)) + PARALLAX * abs(v * duration)
