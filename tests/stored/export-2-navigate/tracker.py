"""Finds and follows movers in the scans. A mover shows by standing where space was seen free, or by receding from
where it stood. All returns near a track count as its own, so two legs are one person, as is one disc."""

import math
from collections import deque
from typing import Any

import numpy as np

from .movers import COAST, PERSON_RADIUS, Tracks
from .scans import Sweep
from .grids import Mask

COMPARED = (0.2, 0.5, 1.0)  # seconds back to the scans that a new one is compared with
FARTHEST = 8.0  # metres within which movers are looked for
MOVED, STILL = 0.1, 0.05  # metres from an earlier scan beyond which a return has moved, and within which it stood
GATE = 0.5  # metres from a track's centre within which returns are its own
LEAST_WIDTH = 0.07  # of the returns that have moved, to begin a track
SWAY = 0.02  # radians by which the poses of two scans may disagree
IDLE = 1.5  # seconds without a return that has moved, after which a track is an obstacle like any other
SURE_POSE, SHAKEN = 0.02, 0.05  # metres of doubt, beyond which no more than this share of the returns may have moved
FASTEST = 3.5  # m/s
PROVEN = 4  # scans in which a track has moved, after which it outlasts a pause or an occlusion
SURE_REACH = 0.6  # the share of a lidar's reach beyond which returns come and go
WALL = 1.3  # metres across, beyond which an unbroken line of returns is no person, nor two


class Tracker:
    """Positions are in the planner's frame, and time is in seconds."""

    def __init__(self) -> None:
        self.tracks, self.time = Tracks.begun(np.zeros((2, 0))), -math.inf
        self._notes = np.zeros(
            (3, 0)
        )  # of each track: its usual width, the scans in which it moved, and when it last moved
        self._sweeps: deque[tuple[float, Sweep]] = deque(maxlen=60)
        self.begun = 0
        """How many tracks have lasted long enough to be reported."""

    def movers(self, time: float) -> Tracks:
        """The tracks that have been seen to move more than once, and lately, as predicted for a time."""
        ahead = max(time - self.time, 0) if self._sweeps else 0
        shown = (self._notes[1] > 1) & (ahead < COAST)
        return Tracks(*(each[..., shown] for each in self.tracks)).predicted(ahead)

    def update(self, sweep: Sweep, time: float, doubt: float) -> Mask:
        """Take in a scan whose pose may be `doubt` metres off. Returns which of its returns are not a mover's."""
        tracks = self.tracks.predicted(min(max(time - self.time, 0), COAST))
        beams = np.flatnonzero(sweep.hit & (sweep.free < FARTHEST))
        points, ranges = sweep.ends()[beams].T, sweep.free[beams]
        moved, stood = self._changes(sweep, beams, points, time, doubt)
        # Where walls seem to move, or much does under a doubtful pose, the robot is not where it thinks.
        wall = _walls(points, ranges * sweep.increment)
        if (moved & wall).sum() > SHAKEN * wall.sum() or (doubt > SURE_POSE and moved.sum() > SHAKEN * len(beams)):
            moved[:] = False
        moved &= ~wall
        widths, owner = ranges * sweep.increment, np.full(len(beams), -1)
        if count := len(tracks.unseen):
            away = np.hypot(*(points[:, None] - tracks.position[..., None]))
            gate = GATE + np.sqrt(tracks.position_variance).clip(max=0.3)
            owner = np.where((away < gate[:, None]).any(0) & ~stood, away.argmin(0), -1)
        new = self._groups(points, widths, moved & (owner < 0), ~stood & (owner < 0), owner, count)

        owned, total = owner >= 0, count + new
        width = np.bincount(owner[owned], widths[owned], total)
        middle = np.array([np.bincount(owner[owned], (widths * axis)[owned], total) for axis in points]) / np.maximum(
            width, 1e-9
        )
        outward = middle - np.array(sweep.pose[:2])[:, None]
        notes = np.concatenate([self._notes, np.vstack([width[count:], np.zeros((2, new))])], 1)
        notes[0] = np.maximum(0.97 * notes[0], width.clip(max=2 * PERSON_RADIUS))
        centres = middle + outward * (0.39 * notes[0] / np.maximum(np.hypot(*outward), 1e-6))  # behind the surface
        # Part of a person, or one leg, tells less of where the centre is.
        noise = 0.02 + 0.25 * np.abs(2 * PERSON_RADIUS - width).clip(max=0.5) + doubt / 3
        tracks = tracks.corrected(centres[:, :count], noise[:count], width[:count] > 0)
        tracks = Tracks(*(np.concatenate(pair, -1) for pair in zip(tracks, Tracks.begun(centres[:, count:]))))
        shown = np.bincount(owner[owned & moved], minlength=total) > (notes[1] < PROVEN)
        notes[1], notes[2, shown] = notes[1] + shown, time
        self.begun += int(((notes[1] == 2) & shown).sum())
        self._keep(tracks, notes, sweep, time)
        self._sweeps.append((time, _surely_free(sweep)))
        fixed = sweep.hit.copy()
        fixed[beams[owned]] = False
        return fixed

    def _changes(self, sweep: Sweep, beams: Any, points: Any, time: float, doubt: float) -> tuple[Mask, Mask]:
        """Which returns have moved, and which stood where they are in the earlier scans too."""
        moved, stood = np.zeros(len(beams), bool), np.full(len(beams), bool(self._sweeps))
        earlier = {
            min(range(len(self._sweeps)), key=lambda index: abs(time - back - self._sweeps[index][0]))
            for back in COMPARED
            if self._sweeps
        }
        sway, least = SWAY + doubt / 2, MOVED + doubt
        for old in (self._sweeps[index][1] for index in earlier):
            moved |= old.narrowed(sway).spare(*points) > least
            stood &= np.abs(old.spare(*points) + 0.01) < STILL + doubt
        if len(self._sweeps) > 1:  # one that walks away only ever stands in its own shadow
            old = self._sweeps[max(earlier)][1]
            were = old.ends()[old.hit & (old.free < FARTHEST)].T
            gone = (_surely_free(sweep).narrowed(sway).spare(*were) > least) & (sweep.spare(*were) < GATE)
            receded = np.zeros(len(sweep.free) + 1, bool)
            receded[np.minimum(sweep.beam_towards(*were[:, gone]), len(sweep.free))] = True
            moved |= receded[beams] & receded[beams - 1]
        return moved, stood

    def _groups(self, points: Any, widths: Any, moved: Mask, free: Mask, owner: Any, first: int) -> int:
        """Give each group of returns that have moved a new number in `owner`. Returns how many groups there are."""
        number = first
        while moved.any() and number < first + 40:
            near = np.hypot(*(points - points[:, [moved.argmax()]])) < 2 * PERSON_RADIUS
            middle = points[:, near & moved].mean(1, keepdims=True)
            group = free & (np.hypot(*(points - middle)) < GATE)
            shown = group & moved
            if shown.sum() >= 2 and widths[shown].sum() > max(LEAST_WIDTH, 0.3 * widths[group].sum()):
                owner[group], number, free = number, number + 1, free & ~group
            moved = moved & ~near & free
        return number - first

    def _keep(self, tracks: Tracks, notes: Any, sweep: Sweep, time: float) -> None:
        """Drop the tracks that are long out of sight, seen to be gone, going nowhere, or another's double."""
        gone = (tracks.unseen > 0.35) & (sweep.spare(*tracks.position) > 1.0)
        apart = np.hypot(*(tracks.position[:, None] - tracks.position[..., None])) + np.triu(np.ones((len(gone),) * 2))
        proven = notes[1] >= PROVEN
        kept = (
            (tracks.unseen < np.where(proven, COAST, 0.25))
            & ~gone
            & (time - notes[2] < np.where(proven, IDLE, 0.35))
            & (np.hypot(*tracks.velocity) < FASTEST)
            & (apart > 0.25).all(1)
        )
        self.tracks, self._notes, self.time = Tracks(*(each[..., kept] for each in tracks)), notes[:, kept], time


def _walls(points: Any, widths: Any) -> Mask:
    """Which of a scan's returns [2, N], each of a beam's width, lie in a long unbroken line."""
    begins = np.hypot(*np.diff(points, prepend=np.inf)) > 0.06 + 3 * widths
    first = np.flatnonzero(begins)
    across = np.hypot(*(np.maximum.reduceat(points, first, 1) - np.minimum.reduceat(points, first, 1)))
    return (across > WALL)[np.cumsum(begins) - 1]


def _surely_free(sweep: Sweep) -> Sweep:
    """A beam without a return proves little far out, where a dark or slanting surface sends nothing back."""
    return sweep._replace(free=np.where(sweep.hit, sweep.free, sweep.free.clip(max=SURE_REACH * sweep.reach)))
