"""Searches for three moves that free a robot: along its heading, a turn on the spot, and ahead.

The controller keeps its distance by a grid, and by circles that cover the robot. This search has the exact footprint,
so it can leave places in which the controller may do nothing.
"""

from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Array, Mask
from ..geometry import Pose, ahead_of
from ..guard import MARGIN, NO_CLOSER, TURNING_MARGIN
from .course import Course
from .moves import Move

FIRST = np.array([0, 0.4, 1.15, -0.3, -0.7, -2.0])  # the first move's lengths, in radii of the robot
LAST = np.array([0, 0.5, 1.0, 1.5, 2.0])
ALONG = np.array([0.25, 0.5, 0.75, 1])  # the shares of the first move that are checked
ANGLES = np.array([0, 0.035, 0.07, 0.11, 0.15, *np.arange(0.2, 3.15, 0.1)])  # the headings that are checked
TURNS = np.array([0, 1, 2, 3, 4, 5, 6, 8, 11, 15, 19, 24, 29, 34])  # those of them at which a turn may end
SIDES = np.array([1, -1])
SPARE = 0.005  # metres beyond the guard's margin
ROOMY = 0.15  # metres around the footprint, from which the controller can take over

# Costs are in metres of route.
TIGHT_COST = 5.0  # for each metre that is lacking to `ROOMY`
TURNING_SHARE = 0.88  # of that, which goes by the room around the robot's middle
ROOM_FIRST = 2.0  # times that on top, among the moves that are worthwhile
HEADING_COST = 0.4  # for each radian off the route
TURN_COST = 0.05  # for each radian turned
CREEP_COST = 1.4  # for each metre ahead, which the controller would make sooner
EDGING_COST = 0.5  # for each metre before the turn
LEAST_ROOM_GAINED = 0.01  # metres
WORTHWHILE = 0.04


class Leeway(Protocol):
    """What is known around a robot that stands at `pose`. The guard is one."""

    pose: Pose

    def gaps(self, poses: Array, within: float) -> Array: ...
    def sees_behind(self) -> bool: ...
    def sees_straight(self, distances: Array) -> Mask: ...
    def sees_round(self, distances: Array) -> Mask: ...


class Choices(NamedTuple):
    """All the moves that are tried. Tables are [F, S, T, L]: by the first move, the turn's side and size, the last."""

    first: Array  # [F, 1, 1, 1] metres
    turn: Array  # [S, T, 1] radians
    last: Array  # [L] metres
    ends: Array  # [3, F, S, T, L] the poses after them
    is_clear: Mask  # whether they keep off everything that is known, and begin in space that has been seen
    room: Array  # around the footprint at their end


def shunt(leeway: Leeway, course: Course, radius: float, most_back: float, clearance: float) -> list[Move]:
    """The best moves, or none if none is worthwhile. To turn or back up without a view is the last resort.

    They keep a `clearance` beyond the guard's margins.
    """
    first, turn, last, ends, is_clear, room = _choices(leeway, radius, most_back, clearance)
    # A robot that leaves a wall first brings its tail nearer, so room to turn counts for more than room around it.
    lacks_room = np.maximum(ROOMY - room, 0)
    lacks_room_to_turn = np.maximum(radius + ROOMY - course.clearance(ends), 0)
    tightness = TIGHT_COST * (TURNING_SHARE * lacks_room_to_turn + (1 - TURNING_SHARE) * lacks_room)
    effort = EDGING_COST * np.abs(first) + TURN_COST * np.abs(turn) + CREEP_COST * last
    cost = course.distance(ends) + HEADING_COST * np.abs(course.turn_to_route(ends)) + tightness + effort
    cost_of_staying = cost.flat[0]
    cost = np.where(is_clear & course.permits(ends), cost, np.inf)

    sees_turn = leeway.sees_round(first.ravel()).reshape(first.shape) | (turn == 0)
    has_view = sees_turn & (leeway.sees_behind() | (first >= 0))
    gains_route = cost < cost_of_staying - WORTHWHILE
    gains_room = np.isfinite(cost) & (tightness < tightness.flat[0] - TIGHT_COST * LEAST_ROOM_GAINED)
    ranking = cost + ROOM_FIRST * tightness
    for worthwhile in (gains_route & has_view, gains_room & has_view, gains_route | gains_room):
        if worthwhile.any():
            best = np.where(worthwhile, ranking, np.inf).argmin()
            before, angle, after = (float(table.flat[best]) for table in np.broadcast_arrays(first, turn, last))
            return [Move(ahead=before), Move(turn=angle), Move(ahead=after)]
    return []


def _choices(leeway: Leeway, radius: float, most_back: float, clearance: float) -> Choices:
    first = np.maximum(radius * FIRST, -most_back)
    last = radius * LAST
    angles = np.outer(SIDES, ANGLES)
    straight = ahead_of(np.array(leeway.pose), np.outer(first, ALONG))
    turned = straight[..., -1, None, None] + np.multiply.outer((0, 0, 1), angles)[:, None]
    ends = ahead_of(turned[..., TURNS, None], last)

    groups = [np.array(leeway.pose), straight, turned, ends]
    gaps = leeway.gaps(np.hstack([poses.reshape(3, -1) for poses in groups]), ROOMY + clearance)
    now, *later = np.split(gaps, np.cumsum([poses.size // 3 for poses in groups[:-1]]))
    going, turning, leaving = (table.reshape(*poses.shape[1:], now.size) for table, poses in zip(later, groups[1:]))
    straight_is_clear = _keeps_off(going, now, MARGIN + clearance)
    turn_is_clear = _keeps_off(turning, turning[:, :, :1], TURNING_MARGIN + clearance)
    end_is_clear = _keeps_off(leaving, leaving[..., :1, :], MARGIN + clearance)

    may_begin = np.logical_and.reduce(straight_is_clear & leeway.sees_straight(np.outer(first, ALONG)), 1)
    may_turn = np.logical_and.accumulate(turn_is_clear, -1)[..., TURNS, None]
    is_clear = may_begin[:, None, None, None] & may_turn & np.logical_and.accumulate(end_is_clear, -1)
    is_clear[:, :, 0] &= leeway.sees_straight(first[:, None] + last)[:, None]  # without a turn, the view stays the same
    room = leaving.min(-1, initial=ROOMY)
    return Choices(first[:, None, None, None], angles[:, TURNS, None], last, ends, is_clear, room)


def _keeps_off(gaps: Array, at_first: Array, margin: float) -> Mask:
    """Which poses keep the margin from all N points, or come no closer than `at_first`. `gaps` are [..., N]."""
    return np.asarray((gaps >= np.minimum(at_first - NO_CLOSER, margin + SPARE)).all(-1))
