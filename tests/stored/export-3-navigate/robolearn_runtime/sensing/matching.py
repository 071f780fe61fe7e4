"""How well a scan fits an earlier one, under each of several guesses at the robot's move between them."""

import numpy as np

from ..arrays import Array
from ..geometry import Axes
from .sweep import Sweep

BASELINE = 0.3  # seconds back to the scan that is compared
SAMPLED = 48  # returns
NEAR = 6.0  # metres within which they lie
ENOUGH = 2.0  # metres of returns, under which they may all be people
WORST_MISS = 0.12  # metres; a return that misses by more has moved, or was hidden
DOUBT = 2  # such returns that are added to every comparison, so that few returns prove little
FITS = 0.06  # the mean miss under which a move explains the scan


def sample_of(sweep: Sweep) -> Array | None:
    """Some returns [2, N], evenly spaced along what they hit, so that somebody close by counts for little."""
    covered = np.cumsum(sweep.widths * (sweep.ranges < NEAR))
    if not len(covered) or covered[-1] < ENOUGH:
        return None
    return sweep.points[:, covered.searchsorted((np.arange(SAMPLED) + 0.5) * (covered[-1] / SAMPLED))]


def baseline_among(stamps: list[float], stamp: float) -> int | None:
    """Which of some rising `stamps` is that of the scan to compare a later one with, if any is recent enough."""
    earlier = [number for number, each in enumerate(stamps) if 0 < stamp - each < 2 * BASELINE]
    within = [number for number in earlier if stamp - stamps[number] < BASELINE + 1e-3]
    return min(within, default=max(earlier, default=None))


def moves_between(then: Array, now: Array) -> Array:
    """The poses `now` [3, K], each as seen from its pose `then`."""
    dx, dy, turn = now - then
    _, _, yaw = then
    return np.array([*Axes(np.cos(yaw), np.sin(yaw)).inward(dx, dy), turn])


def misses_after(moves: Array, earlier: Sweep, points: Array) -> Array:
    """By how much returns [2, N] miss those of an `earlier` sweep on average, after each of the `moves` [3, K]."""
    x, y, yaw = moves[..., None]
    sectors, away = earlier.fan.locate(*Axes(np.cos(yaw), np.sin(yaw)).placed(x, y, *points))
    reach = earlier.fan.reach_in(sectors)
    in_view = reach > 0  # of the others it says nothing, for or against
    misses = (np.minimum(np.abs(reach - away), WORST_MISS) * in_view).sum(1, dtype=float)
    return (misses + DOUBT * WORST_MISS) / (in_view.sum(1) + DOUBT)
