"""Follows movers from scan to scan: begins, corrects and drops their tracks."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Indices, Mask
from ..exchange import Movers
from ..geometry import ORIGIN, Pose, placed
from ..rows import Row, Table
from ..sensing.segments import Segments
from ..sensing.sweep import Sweep
from .changes import LEAST_OF_WIDE, WIDE, Returns, ScanHistory
from .owners import GATE, NOBODY, owners
from .tracks import COAST, PERSON_RADIUS, Tracks

MOST_MOVERS = 10  # that the policy is told of: the most threatening
REPORTED = 2  # scans in which a track has moved, from which it counts as a mover
PROVEN = 4  # and from which it outlasts a pause or an occlusion
IDLE = 1.5  # seconds without a return that has moved, after which a proven track is an obstacle like any other
UNPROVEN_IDLE = 0.35  # the same, for any other track
PAUSE = 10.0  # seconds for which a proven mover that has come to rest may well move again
UNPROVEN_COAST = 0.25  # seconds out of sight
MISSING = 0.35  # seconds out of sight, after which a track is gone if the beams pass through it
SEEN_THROUGH = 1.0  # by so many metres
FASTEST = 3.5  # m/s
DOUBLE = 0.25  # metres within which two tracks are of one mover
WIDTH_FADING = 0.97  # at each scan
CENTRE_DEPTH = 0.39  # of a disc's width, from the mean of its returns to its centre


class Notes(Table[Array]):
    """What is noted of each track beside its filter."""

    width = Row()  # that its returns usually cover
    moves = Row()  # the scans in which it has moved
    moved_at = Row()  # the time of the last of those


class Sorted(NamedTuple):
    """A scan's returns [M]."""

    fixed: Mask  # those that are no mover's
    moved: Mask  # those that lie where they did not before


class Tracker:
    """Positions are in the trail's frame, and time is in seconds."""

    def __init__(self) -> None:
        self.tracks: Tracks[Array] = Tracks.begun(np.zeros((2, 0)))
        self.begun = 0
        """How many tracks have lasted long enough to be reported."""
        self._time = -math.inf
        self._notes = Notes(np.zeros((Notes.size, 0)))
        self._history = ScanHistory()
        self.paused: Array = np.zeros((2, 0))
        """Where proven movers have lately come to rest [2, N]."""
        self._paused_at: Array = np.zeros(0)

    @property
    def has_movers(self) -> bool:
        return bool((self._notes.moves >= REPORTED).any())

    def forget_scans(self) -> None:
        """The earlier scans no longer fit the coming ones."""
        self._history = ScanHistory()

    def drop_tracks(self) -> None:
        self.tracks = Tracks.begun(np.zeros((2, 0)))
        self._notes = Notes(np.zeros((Notes.size, 0)))

    def movers(self, time: float, origin: Pose = ORIGIN) -> Tracks[Array]:
        """The tracks that have been seen to move more than once, and lately, as predicted for a time.

        They are given in a frame in which the trail's lies at `origin`.
        """
        ahead = max(time - self._time, 0) if len(self.tracks) else 0
        tracks = self.tracks.where((self._notes.moves >= REPORTED) & (ahead < COAST)).predicted(ahead)
        turned = ORIGIN._replace(yaw=origin.yaw)
        return replace(
            tracks,
            position=placed(origin, tracks.position),
            velocity=placed(turned, tracks.velocity),
            acceleration=placed(turned, tracks.acceleration),
        )

    def untracked(self, places: Array) -> Array:
        """Those of some places [2, N] at which there is no track."""
        if not (len(self.tracks) and places.size):
            return places
        return places[:, np.hypot(*(places[..., None] - self.tracks.position[:, None])).min(1) > GATE]

    def threats(self, time: float, origin: Pose, position: Array, pace: float) -> Movers[Array]:
        """The `MOST_MOVERS` that matter most to a robot at `position`, per nominal second. Spare columns are zero."""
        table = np.zeros((Movers.size, MOST_MOVERS))
        if len(self.tracks):
            movers = self.movers(time, origin)
            movers = replace(movers, velocity=pace * movers.velocity)
            chosen = movers.where(movers.threat(position[:, None]).argsort()[:MOST_MOVERS])
            chosen.write_into(Movers(table[:, : len(chosen)]), present=1)
        return Movers(table)

    def update(self, sweep: Sweep, segments: Segments, time: float, doubt: float) -> Sorted:
        """Take in a scan whose pose may be `doubt` metres off."""
        self.tracks = self.tracks.predicted(min(max(time - self._time, 0), COAST))
        self._time = time
        returns = self._history.compare(sweep, segments, time, doubt)
        if len(self._paused_at):
            lasts = (time - self._paused_at < PAUSE) & (sweep.fan.spare(*self.paused) < SEEN_THROUGH)
            self.paused = self.paused[:, lasts]
            self._paused_at = self._paused_at[lasts]
        moved = np.zeros(len(sweep.ranges), bool)
        moved[returns.numbers] = returns.moved
        if not (len(self.tracks) or moved.any()):
            return Sorted(~moved, moved)

        owner, new = owners(returns, self.tracks)
        self._notes = Notes(np.concatenate([self._notes.rows, np.zeros((Notes.size, new))], 1))
        self._measure(sweep, returns, owner, doubt)
        self._note_moves(returns, owner)
        self._drop_lost(sweep)

        owned = np.zeros(len(sweep.ranges), bool)
        owned[returns.numbers[owner != NOBODY]] = True
        outreaches_tracks = segments.moving_with(owned, sweep, LEAST_OF_WIDE) & (segments.extent > WIDE)
        return Sorted(~owned & ~outreaches_tracks[segments.of_return], moved)

    def _measure(self, sweep: Sweep, returns: Returns, owner: Indices, doubt: float) -> None:
        """Correct each old track by the centre of its returns, and begin each new one there."""
        notes = self._notes
        owned = owner != NOBODY

        def each_tracks_sum(values: Array) -> Array:
            return np.bincount(owner[owned], values[owned], len(notes.width)).astype(float)

        widths = returns.widths.astype(float)
        width = each_tracks_sum(widths)
        middle = np.array([each_tracks_sum(widths * axis) for axis in returns.points]) / np.maximum(width, 1e-9)
        old = slice(len(self.tracks))
        new = slice(len(self.tracks), None)
        notes.width[new] = width[new]
        notes.width = np.maximum(WIDTH_FADING * notes.width, width.clip(max=2 * PERSON_RADIUS))
        outward = middle - np.array(sweep.position)[:, None]
        centres = middle + outward * (CENTRE_DEPTH * notes.width / np.maximum(np.hypot(*outward), 1e-6))

        # Part of a person, or one leg, tells less of where the centre is.
        noise = 0.02 + 0.25 * np.abs(2 * PERSON_RADIUS - width).clip(max=0.5) + doubt / 3
        corrected = self.tracks.corrected(centres[:, old], noise[old], (width[old] > 0).astype(float))
        self.tracks = corrected.combined(Tracks.begun(centres[:, new]), lambda *both: np.concatenate(both, -1))

    def _note_moves(self, returns: Returns, owner: Indices) -> None:
        """A proven track has moved if one of its returns has. Any other needs two."""
        notes = self._notes
        moved_returns = np.bincount(owner[(owner != NOBODY) & returns.moved], minlength=len(self.tracks))
        moved = moved_returns >= np.where(notes.moves >= PROVEN, 1, 2)
        notes.moves += moved
        notes.moved_at[moved] = self._time
        self.begun += int((moved & (notes.moves == REPORTED)).sum())

    def _drop_lost(self, sweep: Sweep) -> None:
        tracks = self.tracks
        proven = self._notes.moves >= PROVEN
        in_sight = tracks.unseen < np.where(proven, COAST, UNPROVEN_COAST)
        gone = (tracks.unseen > MISSING) & (sweep.fan.spare(*tracks.position) > SEEN_THROUGH)
        moving = self._time - self._notes.moved_at < np.where(proven, IDLE, UNPROVEN_IDLE)
        plausible = np.hypot(*tracks.velocity) < FASTEST
        apart = np.hypot(*(tracks.position[:, None] - tracks.position[..., None]))
        doubles_an_older = np.tril(apart <= DOUBLE, -1).any(1)
        pauses = proven & in_sight & ~gone & ~moving
        self.paused = np.hstack([self.paused, tracks.position[:, pauses]])
        self._paused_at = np.append(self._paused_at, np.full(pauses.sum(), self._time))
        kept = in_sight & ~gone & moving & plausible & ~doubles_an_older
        self.tracks = tracks.where(kept)
        self._notes = Notes(self._notes.rows[:, kept])
