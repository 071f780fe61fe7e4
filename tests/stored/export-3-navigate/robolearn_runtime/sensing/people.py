"""Where people are, by their legs. A lidar sees nothing of the body above them, and that needs room too."""

import numpy as np

from ..arrays import Array, Mask
from ..rows import Row, Span, Table
from .legs import WITHIN_THE_LEGS, Legs
from .sweep import Sweep

BODY_RADIUS = 0.3  # metres around the middle between the legs
SAME = 0.3  # metres by which a person may shift between two scans
CONFIRMED = 2  # the score from which somebody is there
SURE = 12  # the highest score, and that of legs that have moved
REFUTED = -3  # the lowest
DISPROOF = 3  # what a scan with a larger thing in the place takes off
THICKET = 9  # things as small as a leg in one scan, that are nobody's
FADING = 0.99  # of that count, at each search
STANCE = 0.1  # metres from that middle to a leg
MISSED = 0.6  # seconds in view without legs, after which a person has gone
CLOSE = 0.6  # metres from the lidar, within which a walker who passes out of view may have stopped
HIDDEN = 10.0  # seconds out of view, likewise, for somebody who stood


class Sighted(Table[Array]):
    """The places at which legs have lately been seen, one to a column."""

    x = Row()
    y = Row()
    seen_at = Row()
    score = Row()  # rises with each scan that shows two legs
    walked = Row()  # 1 if they were moving when last seen
    has_walked = Row()  # 1 if they ever were

    position = Span(x, y)


class People:
    """Positions are in the trail's frame, and times are in seconds."""

    def __init__(self) -> None:
        self._sighted = Sighted(np.zeros((Sighted.size, 0)))
        self._strays = 0.0

    @property
    def in_a_thicket(self) -> bool:
        """Whether so many posts stand about that two of them side by side are nothing special."""
        return self._strays > THICKET

    @property
    def places(self) -> Array:
        """The middles [2, N] of those who have been seen often enough. In a thicket they must have moved."""
        sighted = self._sighted
        return sighted.position[:, (sighted.score >= CONFIRMED) & ((sighted.has_walked > 0) | (not self.in_a_thicket))]

    def forget_walking(self) -> None:
        """What seemed to walk may have stood. It stays a person if it goes on showing two legs."""
        sighted = self._sighted
        sighted.score = np.where(sighted.has_walked > 0, CONFIRMED - 1, sighted.score)
        sighted.walked = 0
        sighted.has_walked = 0

    def update(self, sweep: Sweep, legs: Legs, time: float) -> None:
        """A pair of legs is a person. So is a single one that moves, or that stands where a person was."""
        self._strays = max(FADING * self._strays, legs.strays)
        old = self._sighted
        found = np.hstack([legs.pairs, legs.walkers])
        if not (old.rows.size or found.size):
            return
        is_same = _near(old.position, found, SAME)
        new = Sighted(np.zeros((Sighted.size, *found.shape[1:])))
        new.position = found
        new.seen_at = time
        new.walked[legs.pairs.size // 2 :] = 1
        new.has_walked = np.maximum(new.walked, old.has_walked @ is_same > 0)
        new.score = np.where(new.walked, SURE, (1 + old.score @ is_same).clip(REFUTED, SURE))

        own_legs = (old.score >= CONFIRMED)[:, None] & _near(old.position, legs.singles, BODY_RADIUS)
        stays = own_legs.any(1)
        astray = (legs.singles @ own_legs[stays].T) / own_legs[stays].sum(1) - old.position[:, stays]
        old.position[:, stays] += astray * (1 - STANCE / np.hypot(*astray).clip(STANCE))
        old.seen_at[stays] = time
        old.walked[stays] = 0
        is_disproved = _near(old.position, legs.larger, WITHIN_THE_LEGS).any(1)
        old.score = np.maximum(old.score - DISPROOF * is_disproved, REFUTED)
        sectors, away = sweep.fan.locate(*old.position)
        in_view = sweep.fan.reach_in(sectors) > away - BODY_RADIUS
        is_empty = in_view & ~_near(old.position, sweep.points, BODY_RADIUS).any(1)
        is_missed = (in_view | ((old.walked > 0) & (away > CLOSE))) & (old.score > 0)
        is_recent = time - old.seen_at < np.where(is_missed, MISSED, HIDDEN)
        self._sighted = Sighted(np.hstack([old.rows[:, is_recent & ~is_empty & ~is_same.any(1)], new.rows]))


def _near(places: Array, others: Array, distance: float) -> Mask:
    """Which of `places` [2, N] lie within a distance of which `others` [2, M]: a table [N, M]."""
    return np.square(places[..., None] - others[:, None]).sum(0) < distance**2
