"""Finds legs in a sweep."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Indices, Mask
from ..geometry import off_the_line
from .segments import Segments
from .sweep import Sweep

NEAR = 5.0  # metres within which legs are looked for
LEG_WIDTHS = (0.075, 0.2)
USUAL_LEG = 0.1  # metres that one leg of a pair must show
TOUCHING_LEGS = 0.36  # metres across two legs that show as one
LEG_DEPTH = 0.055  # from the mean of a leg's returns to its centre
STRIDES = (0.15, 0.48)  # metres between the centres of two legs
ALONE = 0.3  # metres around a person's middle in which there is no third thing as small as a leg
WITHIN_THE_LEGS = 0.12  # and no larger thing. Somebody who leans on a wall is a little farther from it
WALL_STEP = 0.3  # metres to the next return, along a wall that is seen so slantingly that it breaks into pieces
IN_LINE = 0.02  # metres by which such a piece may lie off the line between its neighbours
IN_FRONT = 0.05  # metres by which a leg's neighbouring beams must go past it


class Legs(NamedTuple):
    """What one sweep shows. Places are points [2, N]."""

    pairs: Array  # the middles between two legs that stand
    walkers: Array  # the same for legs that have moved, or the one leg that shows
    singles: Array  # all things that stand, and are as small as a leg
    posts: Array  # those of them that stand alone: each is a post, or a leg that hides the other
    larger: Array  # the returns from things that are too wide for two legs
    strays: int  # how many things stand that are as small as a leg, and are nobody's


NOWHERE = np.zeros((2, 0))
NO_LEGS = Legs(NOWHERE, NOWHERE, NOWHERE, NOWHERE, NOWHERE, strays=0)


def legs_in(sweep: Sweep, segments: Segments, moved: Mask) -> Legs:
    """`moved` [M] marks the returns that lie where they did not before."""
    counts = segments.counts
    ranges = segments.mean(sweep.ranges)
    is_larger = segments.extent + ranges * sweep.fan.increment >= TOUCHING_LEGS
    larger = sweep.points[:, is_larger[segments.of_return]]
    small = np.flatnonzero(~is_larger & (counts > 1) & (ranges < NEAR))  # one return alone is an edge
    if not len(small):
        return NO_LEGS._replace(larger=larger)

    first = segments.first[small]
    last = first + counts[small] - 1
    free_right = _goes_past(sweep, first, -1)
    free_left = _goes_past(sweep, last, 1)
    widths = (sweep.beams[last] - sweep.beams[first] + 1) * sweep.fan.increment * ranges[small]
    is_whole = free_right & free_left & (widths > min(LEG_WIDTHS))
    has_moved = (segments.mean(moved.astype(float))[small] > 0.5) & (widths > min(LEG_WIDTHS))
    means = segments.mean(sweep.points)[:, small]
    outward = means - np.array(sweep.position)[:, None]
    centres = means + outward * (LEG_DEPTH / np.hypot(*outward))

    apart = _distances(centres, centres)
    may_pair = (free_right | free_left) & (widths < max(LEG_WIDTHS))
    apart[~(may_pair & may_pair[:, None]) | (apart < min(STRIDES))] = np.inf
    other = apart.argmin(1)
    is_paired = apart.min(1) < max(STRIDES)
    middles = np.where(is_paired, (centres + centres[:, other]) / 2, centres)
    is_repeat = is_paired & (other[other] == np.arange(len(small))) & (other < np.arange(len(small)))

    walks = has_moved | (is_paired & has_moved[other])
    stands = is_paired & (np.maximum(widths, widths[other]) > USUAL_LEG) & ~walks & ~is_repeat
    is_single = is_whole & ~walks
    is_alone = np.zeros(len(small), bool)
    if (asked := stands | is_single).any():
        others = (_distances(middles[:, asked], centres) < ALONE).sum(1) - 1 - is_paired[asked]
        to_larger = _distances(middles[:, asked], larger).min(1, initial=np.inf)
        is_alone[asked] = (others <= 0) & (to_larger > WITHIN_THE_LEGS)
    pairs = middles[:, stands & is_alone]
    singles = (widths > min(LEG_WIDTHS)) & ~walks
    is_fragment = _lie_along_a_wall(sweep, first, last)
    return Legs(
        pairs=pairs,
        walkers=middles[:, walks & ~is_repeat],
        singles=centres[:, singles],
        posts=centres[:, is_single & is_alone & ~is_paired],
        larger=larger,
        strays=int((singles & ~is_fragment).sum()) - pairs.size,
    )


def _distances(places: Array, others: Array) -> Array:
    return np.sqrt(np.square(places[..., None] - others[:, None]).sum(0))


def _lie_along_a_wall(sweep: Sweep, first: Indices, last: Indices) -> Mask:
    """Whether each run of returns from `first` to `last` lies in one line with the returns before and after it."""
    before, start, end, after = (sweep.points.take(at, 1, mode="wrap") for at in (first - 1, first, last, last + 1))
    has_neighbours = np.maximum(np.hypot(*(start - before)), np.hypot(*(after - end))) < WALL_STEP
    off_line = np.maximum(off_the_line(start, before, after), off_the_line(end, before, after))
    return has_neighbours & (off_line < IN_LINE)


def _goes_past(sweep: Sweep, returns: Indices, side: int) -> Mask:
    """Whether the beams to this `side` of each return show nothing in front of it."""
    sectors, away = sweep.fan.locate(*sweep.points[:, returns])
    beside = sweep.fan.free.take(sectors + side * np.array([[1], [2], [3]]), mode="wrap").max(0)
    return (beside > away + IN_FRONT) | (beside == 0)
