"""Decides which beams without a return show open space. All the others show nothing.

Two things have to hold. The driver's word must be the one that it uses for "out of reach", and the beam must be known
to work: a masked or covered beam is silent too.
"""

import math

import numpy as np
from scipy import ndimage

from ..arrays import Array, Indices, Mask
from .scans import SILENT_WORDS, Beams, Word

DEGREES = 360  # bearings that are told apart
OPEN_RUN = 5  # so many silent beams in a row may look into open space; fewer were dropped
FADING = 0.8  # of the reach, beyond which a return beside silence shows where the lidar gives out
SURE_REACH = 8.0  # metres; many drivers state a longer range_max than their lidar reaches
AT_THE_LIMIT = 0.9  # of the stated reach: the same, for a beam that has yet to show that it works
STRAIGHT_AHEAD = math.radians(20)  # to either side, where no sensible lidar is masked
AHEAD = math.radians(80)  # and where it has no wide mask
WIDE_OPEN = math.radians(120)
MASK_EDGE = 1  # degrees within which a beam that works and a masked one are not told apart
MOSTLY = 0.5  # of the beams
AROUND_A_FAILURE = 30  # degrees to either side, in which silent beams lose their credit too


class Silence:
    """What a lidar's history has shown of its driver and of each bearing. It outlasts an episode."""

    def __init__(self) -> None:
        self._returned = np.zeros(DEGREES, bool)
        self._trusted = np.zeros(DEGREES, bool)
        self._failed = np.zeros(DEGREES, bool)
        self._out_of_reach: set[Word] = set()
        """The words that have been seen to mean so."""

    def note_returns(self, beams: Beams, hit: Mask) -> None:
        degrees = degrees_of(beams.bearings[hit])
        self._returned[degrees] = True
        self._trusted[degrees] = True
        self._failed[degrees] = False

    def note_failure(self, beams: Beams, bearings: Array) -> None:
        """The beams at these `bearings` are silent where something stood. They are believed again once they return."""
        near = np.zeros(DEGREES, bool)
        near[degrees_of(bearings)] = True
        near = ndimage.maximum_filter1d(near, 2 * AROUND_A_FAILURE + 1, mode="wrap")
        silent = degrees_of(beams.bearings[long_runs(beams.silent)])
        self._failed[silent] |= near[silent]
        self._trusted &= ~self._failed

    def note_opening(self, word: Word) -> None:
        """This `word` has been written for beams that went through an opening."""
        self._out_of_reach.add(word)

    def means_open_space(self, word: Word) -> bool:
        """Whether beams that work show open space by this silent `word`.

        A driver that has been seen to follow REP 117 means something else by zero or NaN.
        """
        return word is Word.FAR or (word in self._out_of_reach and Word.FAR not in self._out_of_reach)

    def in_doubt(self, beams: Beams, silent: Mask) -> Indices:
        """The `silent` beams that work, while nothing is known of the driver's words."""
        if self._out_of_reach:
            return np.zeros(0, int)
        return np.flatnonzero(silent & self._trusted[degrees_of(beams.bearings)] & (beams.words != Word.FAR.value))

    def has_worked(self, beams: Beams) -> Mask:
        """Which beams have ever had a return, and so are not masked."""
        return self._returned[degrees_of(beams.bearings)]

    def open_beams(self, beams: Beams, silent: Mask, yaw: float) -> Mask:
        """Which of the `silent` beams show open space, for a lidar that is mounted at this `yaw`."""
        bearings = beams.bearings
        degrees = degrees_of(bearings)
        if Word.FAR in self._out_of_reach and (self._trusted[degrees] & (beams.words == Word.FAR.value))[silent].all():
            return silent
        forwardness = np.where(self._failed[degrees], -1, np.cos(bearings + yaw))
        ahead = forwardness > math.cos(AHEAD)
        works = self._trusted[degrees]
        at_the_limit = silent & _beside(beams.ranges > AT_THE_LIMIT * beams.reach)
        surely_works = ndimage.minimum_filter1d(self._trusted, 2 * MASK_EDGE + 1, mode="wrap")[degrees]
        gives_out = silent & surely_works & _beside(beams.ranges > FADING * min(beams.reach, SURE_REACH))
        self._learn_words(beams, gives_out | (at_the_limit & ahead), silent & works)

        says_far = silent & self._says_far(beams)
        if (untried := says_far & ahead & ~works).any():
            straight_ahead = forwardness > math.cos(STRAIGHT_AHEAD)
            self._trusted[degrees[untried & (straight_ahead | _in_the_open(silent, at_the_limit, beams.increment))]] = (
                True
            )
        among_such = silent & _beside(says_far)  # a dropped beam has another word
        return long_runs(among_such & self._trusted[degrees])

    def _learn_words(self, beams: Beams, gives_out: Mask, trusted_silence: Mask) -> None:
        """A word means "out of reach" if it stands where the lidar gives out, or in most beams that work."""
        for word in set(SILENT_WORDS) - self._out_of_reach:
            says = beams.words == word.value
            if says.sum() < OPEN_RUN:
                continue
            if (long_runs(says) & gives_out).any() or (says & trusted_silence).mean() > MOSTLY:
                self._out_of_reach.add(word)

    def _says_far(self, beams: Beams) -> Mask:
        says = np.zeros(len(beams.words), bool)
        for word in filter(self.means_open_space, SILENT_WORDS):
            says |= beams.words == word.value
        return says


def long_runs(marked: Mask) -> Mask:
    """The marked beams that lie in a run of at least `OPEN_RUN`."""
    return np.asarray(ndimage.maximum_filter1d(ndimage.minimum_filter1d(marked, OPEN_RUN), OPEN_RUN))


def _beside(marked: Mask) -> Mask:
    """The marked beams and their neighbours."""
    return np.asarray(ndimage.maximum_filter1d(marked, 3))


def _in_the_open(silent: Mask, at_the_limit: Mask, increment: float) -> Mask:
    """The silent beams whose run is too wide for a mask ahead, or ends at the limit of the reach on both sides."""
    run, _ = ndimage.label(silent)
    is_wide = np.bincount(run) * increment > WIDE_OPEN
    return silent & (is_wide | (np.bincount(run, at_the_limit) > 1))[run]


def degrees_of(bearings: Array) -> Indices:
    """The whole degree, from 0 to 359, in which each bearing lies."""
    return np.floor(bearings * (DEGREES / math.tau) + 1e-6).astype(int) % DEGREES
