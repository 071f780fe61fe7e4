"""Turns a lidar's beams into a sweep, and watches whether its scans still come and still show anything."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..arrays import Array, Mask
from ..body import Body
from ..geometry import ORIGIN, Pose, inverse, placed
from ..options import Options
from ..status import Status
from .openings import Openings
from .scans import Beams, Word
from .silence import Silence, long_runs
from .sweep import Rays, Sweep, sweep_of
from .walls import continued_walls

SCAN_GRACE = 0.3  # seconds by which a scan may be older than a pose, as lidars are slower
OWN_BODY = 0.01  # a return this close to the footprint is from the robot itself
SWAY = 0.08  # radians by which a return may have shifted between two scans
SURELY_GONE = ((0.5, 3), (0.9, 25))  # so many returns, from within this share of the reach, do not fade out at once
MOVER_GONE = 3.0  # seconds for which the lidar counts as blind after a mover has vanished, and with it all returns
AT_THE_LIMIT = 0.06  # metres beyond range_min, within which a thing may have passed out of sight
BESIDE = 0.25  # radians to either side of such a thing, in which it explains silence
PROBE_SPACING = 0.04  # metres between the points that stand for a thing that is too close to be located


class Reading(NamedTuple):
    """A scan in the robot's frame."""

    sweep: Sweep
    too_close: Array  # [2, N] the places at which something may stand that is nearer than range_min


class Lidar:
    """Times are seconds since the episode began."""

    def __init__(self, body: Body) -> None:
        self.mounting = ORIGIN
        self._body = body
        self._silence = Silence()
        self._blind = False
        self._covered = False
        """Whether things that stand still vanished together with all returns."""
        self.scanned_at: float | None = None
        """When the latest scan was taken, whatever it showed. None until the first."""
        self.reset()

    def reset(self) -> None:
        """Forget the scans, but not that there were any."""
        self.scanned_at = None if self.scanned_at is None else -math.inf
        self._covered_until = -math.inf
        self._openings = Openings()
        self._last_points: Array = np.zeros((2, 0))
        self._last_fixed: Mask = np.zeros(0, bool)

    @property
    def in_use(self) -> bool:
        return self.scanned_at is not None

    def fault(self, time: float, options: Options) -> Status | None:
        """Why the robot must stop at this `time`, if it must."""
        if self.scanned_at is not None and time - self.scanned_at > oldest_scan(options) + 1e-6:
            return Status.STALE_SCAN
        return Status.BLIND if self._blind else None

    def means_open_space(self, word: Word) -> bool:
        """See `Silence.means_open_space`."""
        return self._silence.means_open_space(word)

    def note_nothing(self) -> None:
        """Take in a scan without beams."""
        self._blind = True

    def note_returns(self, points: Array, fixed: Mask) -> None:
        """Take in the latest returns [2, M] in the trail's frame, and which of them cannot walk away."""
        self._last_points = points
        self._last_fixed = fixed

    def read(self, beams: Beams, motion: Array | None, pose: Pose, near: Array, time: float) -> Reading | None:
        """What a scan shows, or None if the lidar is blind.

        The robot was at `pose`, and moved by `motion` as for `Rays`. `near` [2, N] are the earlier returns around it.
        """
        on_robot, hides_things = _layout(
            self._body, self.mounting, beams.first, beams.increment, len(beams.ranges), beams.nearest
        )
        rays = on_robot if motion is None else Rays.of(beams.bearings, self.mounting, motion)
        hit = beams.hit & (self._body.gap(*on_robot.ends(beams.ranges)) > OWN_BODY)
        self._silence.note_returns(beams, hit)
        if hit.any():
            self._covered = False
            self._covered_until = -math.inf

        explained = np.zeros_like(hit)
        if hides_things.any():
            explained = self._towards_near_things(beams, placed(inverse(pose), near))
        silent = long_runs(beams.silent)
        sweep = sweep_of(beams, rays, self.mounting, hit, silent)
        is_open = silent
        if silent.any():
            self._watch_for_failure(sweep, beams, pose, time)
            self._watch_for_opening(sweep, beams, silent, pose)
            is_open = self._silence.open_beams(beams, silent, self.mounting.yaw)
            is_open = is_open & ~(hides_things & explained & (beams.words != Word.FAR.value))
        if not np.array_equal(is_open, silent):
            sweep = sweep_of(beams, rays, self.mounting, hit, is_open)

        self._blind = self._covered or time < self._covered_until or not (hit.any() or is_open.any())
        if self._blind:
            return None
        suspect = hides_things & ~explained & ~beams.hit & ~is_open
        if not (suspect.any() and long_runs(suspect).any()):
            return Reading(sweep, np.zeros((2, 0)))
        walls = self._walls_too_close(sweep, beams.nearest)
        suspect &= ~self._towards_near_things(beams, walls)
        return Reading(sweep, np.hstack([walls, self._unlocated(beams, on_robot, suspect)]))

    def _watch_for_failure(self, if_open: Sweep, beams: Beams, pose: Pose, time: float) -> None:
        """Things do not vanish. Where they would have, if silence showed open space, the lidar has failed."""
        sectors, away = if_open.fan.locate(*placed(inverse(pose), self._last_points))
        if not (if_open.fan.reach_in(sectors) >= np.float32(beams.reach)).any():
            return
        in_silence = if_open.fan.narrowed(SWAY).reach_in(sectors) >= np.float32(beams.reach)
        vanished = in_silence & (away > beams.nearest + AT_THE_LIMIT)
        if not vanished.any():
            return

        def are_surely_gone(returns: Mask) -> bool:
            return any((returns & (away < share * beams.reach)).sum() >= count for share, count in SURELY_GONE)

        fixed = vanished & self._last_fixed
        if not len(if_open.ranges):
            self._covered |= are_surely_gone(fixed)
            self._covered_until = time + MOVER_GONE if are_surely_gone(vanished) else self._covered_until
            self.note_returns(np.zeros((2, 0)), np.zeros(0, bool))
        elif are_surely_gone(fixed):
            self._silence.note_failure(beams, beams.first + beams.increment * sectors[fixed])

    def _watch_for_opening(self, sweep: Sweep, beams: Beams, silent: Mask, pose: Pose) -> None:
        """In a small room, a door may be all that shows what the driver writes for "out of reach"."""
        if len(doubtful := self._silence.in_doubt(beams, silent)):
            middle = int(doubtful[len(doubtful) // 2])
            if self._openings.is_opening(sweep.placed(pose), middle):
                self._silence.note_opening(Word(beams.words[middle]))

    def _towards_near_things(self, beams: Beams, near: Array) -> Mask:
        """Which beams point at earlier returns [2, N] that are now about as near as range_min, or nearer."""
        ahead, left = placed(inverse(self.mounting), near)
        hidden = np.hypot(ahead, left) < beams.nearest + AT_THE_LIMIT
        sectors = (np.arctan2(left, ahead)[hidden] - beams.first) % math.tau // beams.increment
        marked = np.zeros(math.ceil(math.tau / beams.increment) + 1, bool)
        marked[sectors.astype(int)] = True
        around = ndimage.maximum_filter1d(marked, 2 * round(BESIDE / beams.increment) + 1, mode="wrap")
        return around[: len(beams.ranges)]

    def _walls_too_close(self, sweep: Sweep, nearest: float) -> Array:
        """Points [2, N] that continue each wall which runs into range_min, as beside a robot that is parked."""
        at_the_lidar = Pose(*sweep.position, 0.0)
        walls = continued_walls(sweep.points, sweep.fan, at_the_lidar, nearest + AT_THE_LIMIT, 2 * nearest)
        sectors, away = sweep.fan.locate(*walls)
        walls = walls[:, (sweep.fan.reach_in(sectors) == 0) & (away < nearest + AT_THE_LIMIT)]
        has_ended = (self._body.gap(*walls) < 0).any()  # as the robot stands there
        return np.zeros((2, 0)) if has_ended else walls

    def _unlocated(self, beams: Beams, rays: Rays, suspect: Mask) -> Array:
        """Points [2, N] between the body and range_min, along the `suspect` beams that something may be blocking.

        A beam that has never had a return is taken to be masked, unless it says outright that something is too close.
        """
        says_so = beams.words == Word.TOO_CLOSE.value
        may_say_so = self._silence.has_worked(beams) & (beams.words != Word.FAR.value)
        blocked = np.flatnonzero(long_runs(suspect & (says_so | may_say_so)))
        some = blocked[:: max(int(PROBE_SPACING / beams.nearest / beams.increment), 1)]
        along = np.arange(beams.nearest, 0, -PROBE_SPACING)
        points = (rays.origins[..., None] + rays.directions[:, some, None] * along).reshape(2, -1)
        return points[:, self._body.gap(*points) > 0]


@lru_cache(maxsize=4)
def _layout(
    body: Body, mounting: Pose, first: float, increment: float, count: int, nearest: float
) -> tuple[Rays, Mask]:
    """A lidar's rays on the robot, and along which of them range_min reaches beyond the body."""
    rays = Rays.of(first + increment * np.arange(count), mounting)
    return rays, body.gap(*rays.ends(nearest)) > OWN_BODY


def oldest_scan(options: Options) -> float:
    """The age in seconds beyond which a scan is stale."""
    return options.max_age + SCAN_GRACE
