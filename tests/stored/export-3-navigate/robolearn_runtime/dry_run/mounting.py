"""Checks a lidar's mounting against its scans. Under the right one, odometry carries each scan onto the next."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..geometry import ORIGIN, Pose, inverse, mounted
from ..ros.transforms import Transform
from ..sensing.matching import misses_after, sample_of
from ..sensing.scans import Beams
from ..sensing.sweep import Rays, Sweep, sweep_of
from .findings import Finding

MOST_PAIRS = 400
APART = 0.6  # seconds between the two scans of a pair
MOVED = 0.04  # metres and radians between them, from which a pair says anything
FEWEST_PAIRS = 8  # that must have moved
TURNS = np.radians(np.arange(0, 360, 15))  # that are tried on top of the stated yaw
CLEARLY = 0.8  # of the stated mounting's miss, under which another one must come
FITS = 0.085  # metres; the mean miss between scans that have nothing in common is about 0.11
LEVEL = math.radians(2)


class Timed(NamedTuple):
    time: float  # of the scan's middle
    beams: Beams

    def sweep(self) -> Sweep:
        """In the lidar's frame."""
        beams = self.beams
        return sweep_of(beams, Rays.of(beams.bearings, ORIGIN), ORIGIN, beams.hit, np.zeros_like(beams.hit))


class Pair(NamedTuple):
    earlier: Sweep
    later: Array  # [2, N] some of its returns
    move: Pose  # the robot's between them


class ScanPairs:
    """Keeps pairs of scans, spread evenly over about `count` of them."""

    def __init__(self, count: int) -> None:
        self._every = 1 + count // MOST_PAIRS
        self._seen = 0
        self._waiting: list[Timed] = []
        self._pairs: list[tuple[Timed, Timed]] = []

    def add(self, beams: Beams, stamp: float) -> None:
        scan = Timed(stamp + (0.0 if beams.delays is None else float(beams.delays.mean())), beams)
        self._pairs += [(first, scan) for first in self._waiting if APART <= scan.time - first.time < 2 * APART]
        self._waiting = [first for first in self._waiting if 0 < scan.time - first.time < APART]
        if self._seen % self._every == 0:
            self._waiting.append(scan)
        self._seen += 1

    def moving(self, stamps: Array, poses: Array) -> list[Pair]:
        """Those between which the robot moved, by odometry with these `stamps` [N] and `poses` [N, 3]."""
        rows = [row for row in stamps.argsort() if np.isfinite(poses[row]).all()]
        if not rows:
            return []
        x, y, yaw = poses[rows].T
        times = [scan.time for pair in self._pairs for scan in pair]
        located = np.column_stack([np.interp(times, stamps[rows], values) for values in (x, y, np.unwrap(yaw))])
        pairs = []
        for (earlier, later), (then, now) in zip(self._pairs, located.reshape(-1, 2, 3).tolist()):
            move = mounted(inverse(then), now)
            if math.hypot(*move) > MOVED and (points := sample_of(later.sweep())) is not None:
                pairs.append(Pair(earlier.sweep(), points, move))
        return pairs


def mounting_finding(stated: Transform, source: str, pairs: list[Pair]) -> Finding:
    x, y, _ = stated.pose
    text = f"x {x:.2f} m, y {y:.2f} m, {_attitude(stated)}, by {source}"
    if stated.tilt > LEVEL:
        text += f"; it is {math.degrees(stated.tilt):.0f}° out of level, which is not allowed for"
    if len(pairs) < FEWEST_PAIRS:
        return Finding("Mounting", f"{text}. Not checked: the robot moved too little within sight of anything")

    rivals = [
        Transform(mounted(stated.pose, (0, 0, turn)), upside_down)
        for upside_down in (stated.upside_down, not stated.upside_down)
        for turn in TURNS
    ]
    misses = np.mean([_misses(pair, rivals) for pair in pairs], 0)
    own, *_ = misses
    if misses.min() < CLEARLY * own:
        best = rivals[int(misses.argmin())]
        fault = f"the scans fit the odometry far better with the lidar at {_attitude(best)}. Correct its mounting"
        return Finding("Mounting", f"{text}. The scans contradict it", fault)
    if own > FITS:
        fault = "the scans do not fit the odometry under any mounting. Check their stamps, and whether the wheels slip"
        return Finding("Mounting", f"{text}. The scans do not fit it", fault)
    return Finding("Mounting", f"{text}. The scans show no gross error in it")


def _attitude(mounting: Transform) -> str:
    yaw = round(math.degrees(math.remainder(mounting.pose.yaw, math.tau)))
    return f"yaw {180 if yaw == -180 else yaw}°, {'upside down' if mounting.upside_down else 'upright'}"


def _misses(pair: Pair, mountings: list[Transform]) -> Array:
    """By how much the two scans miss each other under each mounting."""
    moves = []
    for pose, upside_down, _ in mountings:
        ahead, left, turn = mounted(inverse(pose), mounted(pair.move, pose))
        moves.append((ahead, -left, -turn) if upside_down else (ahead, left, turn))
    return misses_after(np.array(moves).T, pair.earlier, pair.later)
