"""What a robot may try where its lidar shows nothing: ahead, or behind."""

import math

import numpy as np

from ..geometry import Pose, ahead_of, inverse, mounted
from ..guard import MARGIN, Guard
from .course import Course
from .moves import Move

AHEAD = np.array([0.25, 0.5])  # radii of the robot, at which the way ahead is tried
ON_ROUTE = 1.0  # radians
LOOKS = ((0.6, 0.0), (2.0, 0.4), (math.tau, 0.0))  # radians and metres of each further try to get a view ahead
GLANCE = 0.9  # radians to either side, for a lidar that is mounted too far ahead to see beside the robot
PEEK = 0.055  # metres by which the corners swing in the first tries, if a thing may be hidden beside the tail
PEEKS = 2  # such tries
CRAMPED = 0.75  # metres from the robot, within which a thing calls for such tries
SAME_PLACE = 0.6  # metres, beyond which the tries and the backing are counted anew
MOST_BACK = 0.25  # metres that the robot may back up out of view, before it has gone ahead as far again
MOST_BACK_IN_COMPANY = 0.05  # less than anybody keeps from a robot


class Lookout:
    """Of a robot with this `radius`. Poses are on the trail."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._looked_from: Pose | None = None
        self._looks = 0
        self._side = 1
        self._asked_from: Pose | None = None
        self._backed = 0.0

    def look_ahead(self, guard: Guard, course: Course) -> list[Move]:
        """The next try, if the route leads ahead where the lidar shows neither a thing nor free space.

        Turning shows the way to beams that work, and of the others whether they do. A step aside shows more.
        """
        pose = np.array(guard.pose)
        leads_ahead = abs(course.turn_to_route(pose)) < ON_ROUTE
        is_clear = guard.gaps(ahead_of(pose, self._radius * AHEAD), MARGIN).min(initial=MARGIN) >= MARGIN
        if not (leads_ahead and is_clear) or guard.sees_straight(self._radius * AHEAD).all():
            return []
        self._looks = self._looks + 1 if _is_near(guard.pose, self._looked_from) else 0
        self._looked_from = guard.pose
        self._side *= -1
        if self._looks == 0 and guard.sees_front(self._radius * AHEAD).all():
            return [*_to_both_sides(GLANCE), Move(ahead=self._radius)]
        if self._looks < PEEKS and _may_hit_its_tail(guard):
            return [*_to_both_sides(self._side * PEEK / self._radius), Move(ahead=self._radius)]
        turn, ahead = LOOKS[self._looks % len(LOOKS)]
        return [Move(turn=self._side * turn), Move(ahead=ahead)]

    def most_back(self, guard: Guard) -> float:
        """How many metres the robot may back up now."""
        if guard.sees_behind():
            return math.inf
        if self._asked_from is not None and _is_near(guard.pose, self._asked_from):
            self._backed = max(self._backed - mounted(inverse(self._asked_from), guard.pose).x, 0.0)
        else:
            self._backed = 0.0
        self._asked_from = guard.pose
        return max((MOST_BACK_IN_COMPANY if guard.has_company else MOST_BACK) - self._backed, 0.0)


def _may_hit_its_tail(guard: Guard) -> bool:
    """Whether a turn would swing it out of view, with things so near that they may go on there."""
    is_cramped = guard.gaps(np.array(guard.pose), CRAMPED).min(initial=CRAMPED) < CRAMPED
    return bool(is_cramped and not guard.sees_round(np.zeros(1)).all())


def _to_both_sides(angle: float) -> list[Move]:
    return [Move(turn=angle), Move(turn=-2 * angle), Move(turn=angle)]


def _is_near(pose: Pose, other: Pose | None) -> bool:
    return other is not None and math.dist(pose.position, other.position) < SAME_PLACE
