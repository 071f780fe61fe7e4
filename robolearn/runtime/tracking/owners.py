"""Shares out a scan's returns among the tracks. All returns near a track are its own, so two legs are one person."""

import numpy as np

from ..arrays import Array, Indices
from .changes import Returns
from .tracks import PERSON_RADIUS, Tracks

NOBODY = -1
GATE = 0.5  # metres from a track's centre within which moving returns are its own
AT_HAND = 0.32  # the same, for returns that have not been seen to move
WIDEST_DOUBT = 0.3  # metres by which the gate of an uncertain track may grow
LEAST_WIDTH = 0.07  # metres of returns that must have moved, to begin a track
LEAST_SHARE = 0.3  # and their share of the group's width
MOST_NEW = 40  # tracks that one scan may begin


def owners(returns: Returns, tracks: Tracks[Array]) -> tuple[Indices, int]:
    """Each return's track [N] or `NOBODY`, and how many new tracks are numbered on from the old ones."""
    owner = np.full(len(returns.numbers), NOBODY)
    if len(tracks):
        away = np.hypot(*(returns.points[:, None] - tracks.position[..., None]))
        gate = GATE + np.sqrt(tracks.position_variance).clip(max=WIDEST_DOUBT)
        within_a_gate = (away < gate[:, None]).any(0)
        nearest = away.argmin(0)
        owner = np.where(within_a_gate & returns.moving, nearest, NOBODY)
        # What has not been seen to move may be a wall that the mover had hidden, so it must lie much nearer.
        is_at_hand = (away.min(0) < AT_HAND) & ~returns.background & ~returns.moving
        owner[is_at_hand] = nearest[is_at_hand]

    points = returns.points
    unclaimed = returns.moving & (owner == NOBODY)
    unexplained = returns.moved & (owner == NOBODY)
    new = 0
    while unexplained.any() and new < MOST_NEW:
        near = np.hypot(*(points - points[:, [unexplained.argmax()]])) < 2 * PERSON_RADIUS
        middle = points[:, near & unexplained].mean(1, keepdims=True)
        group = unclaimed & (np.hypot(*(points - middle)) < GATE)
        moved = group & unexplained
        needed_width = max(LEAST_WIDTH, LEAST_SHARE * returns.widths[group].sum())
        if moved.sum() >= 2 and returns.widths[moved].sum() > needed_width:
            owner[group] = len(tracks) + new
            unclaimed &= ~group
            new += 1
        unexplained &= ~near & unclaimed
    return owner, new
