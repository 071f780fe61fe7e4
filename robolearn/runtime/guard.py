"""The last stage. It limits each command so that the robot can stop short of the latest returns, and of all space
for which it has no evidence.

It knows only the recent scans and the trail. So it holds when the localiser, the map, a track or V is wrong.
Velocities are per nominal second, and ways are in the trail's frame.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Array, Mask
from .berths import CART, LONE_LEG, OVERHANG
from .body import Body, ring
from .estimation.state import StateEstimate
from .geometry import ahead_of, placed
from .motion import SPEED, TURN
from .sensing.hazards import Hazards
from .sensing.people import BODY_RADIUS
from .sensing.sightings import MEMORY, Sightings
from .status import Status
from .stopping import Brakes, speeds_down_to

MARGIN = 0.03  # metres that the robot keeps from a return
TURNING_MARGIN = 0.015  # the same, in a slow turn on the spot
SLOW_TURN = 0.1  # m/s of the robot's farthest corner
FRESH = 1.5  # seconds for which a sighting frees space
FRESH_BESIDE = 6.0  # the same, beside a robot that has kept moving: nobody steps that close then
FRESH_BEHIND = 0.25  # the same, for backing up, as people follow robots; and beside one in close company
LEAST_VIEW = 0.01  # metres beyond the place where the robot would stop
NO_CLOSER = 1e-4  # metres by which two gaps may differ and count as equal
TURN_SHARES = np.array([1, 0.33, 0])  # of the wanted turn rate, that are tried
SHARP = 0.5  # rad/s from which the robot means to leave its present heading
STANDING = 0.01  # m/s and rad/s, under which a command is no motion
CREEPING = np.array([(0.1, 0), (0.1, 0.5), (0.1, -0.5)])  # straight on, and to either side
LOOK_BEHIND = 0.15  # metres that must be in view for the robot to back up at all


class Guarded(NamedTuple):
    command: Array  # [2]
    held_by: Status | None = None  # why the command is zero, if that is the guard's doing


class Guard:
    """For one step, with the free space and the hazards that the scans show, and the robot as it is estimated."""

    def __init__(self, body: Body, sightings: Sightings, hazards: Hazards, estimate: StateEstimate) -> None:
        self._body = body
        self._sightings = sightings
        self._hazards = hazards
        self._estimate = estimate
        self._presumed: Array = np.zeros((2, 0))
        self.pose = estimate.outlook().end
        """From which on this step's command acts."""

    def limit(self, wanted: Array) -> Guarded:
        """The `wanted` command [2], or the nearest slower one after which the robot can still stop."""
        if wanted[SPEED] == 0:
            return self._limit(wanted, self._fresh_beside)
        if wanted[SPEED] < 0:
            return self._limit(wanted, FRESH_BEHIND)
        wanted = OVERHANG.slowed(wanted, self._hazards.shadows, self._brakes, self._body)
        wanted = LONE_LEG.slowed(wanted, self._hazards.lone_legs, self._brakes, self._body)
        wanted = CART.slowed(wanted, self._hazards.carts, self._brakes, self._body)
        return self._limit(wanted, self._fresh_ahead)

    @cached_property
    def _brakes(self) -> Brakes:
        return Brakes(self._estimate, self._body.radius)

    @property
    def _fresh_ahead(self) -> Array:
        """For each point of the outline [P]."""
        return np.where(self._body.leads, FRESH, self._fresh_beside)

    @property
    def _fresh_beside(self) -> float:
        if self._hazards.company.is_close and not self._body.is_round:  # a round robot has no tail to swing
            return FRESH_BEHIND
        return min(FRESH + self._sightings.moving_for, FRESH_BESIDE)

    def limit_retracing(self, wanted: Array) -> Guarded:
        """The same for creeping back a little over ground that the robot has just left."""
        return self._limit(wanted, FRESH_BEHIND if self._hazards.company.is_close else MEMORY)

    def limit_blind_turn(self, turn_rate: float) -> Guarded:
        """The same for a slow turn on the spot, which has to keep off returns but needs no evidence."""
        self.expect_walls_to_go_on()
        return self._limit(np.array([0.0, turn_rate]), None)

    def expect_walls_to_go_on(self) -> None:
        """For this step, keep off the continuation of each wall that runs out of view."""
        self._presumed = self._sightings.walls_out_of_view(self.pose)

    def _limit(self, wanted: Array, evidence_within: Array | float | None) -> Guarded:
        if not wanted.any():
            return Guarded(wanted)
        brakes = self._brakes
        way = brakes.ways(wanted[None])
        margin = TURNING_MARGIN if wanted[SPEED] == 0 and abs(wanted[TURN]) * self._body.radius <= SLOW_TURN else MARGIN
        if self.gaps(way, margin).min(initial=margin) >= margin and self._sees_way(way, wanted, evidence_within):
            return Guarded(wanted)

        options = _slower(wanted, brakes.slowest_speed(wanted[SPEED]))
        if self._hazards.company.is_close and abs(wanted[TURN]) > SHARP:
            # Driving straight past people, in place of a turn that is refused, would take the robot off its route.
            options = options[options[:, TURN] != 0]
        ways = brakes.ways(np.vstack([options, np.zeros(2)]))
        gaps = self.gaps(ways, margin).min(1)
        # Where even braking comes closer than the margin, whatever comes no closer than that is allowed.
        keeps_off = (gaps[:-1] >= np.minimum(gaps[-1] - NO_CLOSER, margin)).all(1)
        for option in np.flatnonzero(keeps_off & (np.abs(options).max(1) > STANDING)):
            if self._sees_way(ways[:, option], options[option], evidence_within):
                return Guarded(options[option])
        return Guarded(np.zeros(2), Status.NO_VIEW if keeps_off[0] else Status.TOO_CLOSE)

    def gaps(self, poses: Array, within: float) -> Array:
        """From robots at `poses` [3, ...] to each of the N things that may lie `within` reach of any [..., N]."""
        hazards = self._hazards
        x, y, _ = poses
        low = np.array([[x.min()], [y.min()]]) - (self._body.radius + within)
        high = np.array([[x.max()], [y.max()]]) + (self._body.radius + within)
        points = np.hstack([hazards.returns, hazards.too_close, self._presumed])
        gaps = self._body.gap_from(poses, points[:, ((points > low) & (points < high)).all(0)])
        if not hazards.people.size:
            return gaps
        return np.concatenate([gaps, self._body.distance_from(poses, hazards.people) - BODY_RADIUS], -1)

    def _sees_way(self, way: Array, command: Array, within: Array | float | None) -> bool:
        """It must be seen a little beyond its end, or the robot could inch into the dark."""
        if within is None:
            return True
        way = way.reshape(3, -1).copy()
        way[:, -1] = ahead_of(way[:, -1], np.sign(command[SPEED]) * LEAST_VIEW)
        return bool(self._is_seen(way, within).all())

    def _is_seen(self, poses: Array, within: Array | float) -> Mask:
        """Whether robots at `poses` [3, ...] stand wholly in space for which there is evidence [...]."""
        return np.asarray(self._sightings.are_free(self._body.outline_at(poses), self.pose, within).all(-1))

    # What the robot may do from a standstill

    @property
    def has_company(self) -> bool:
        """Whether somebody may have followed the robot."""
        return self._hazards.company.is_near

    def holds_still(self) -> Status | None:
        """Why the robot may not even creep, if it may not: neither ahead, nor back from something that is too close."""
        straight, *veering = CREEPING
        if (cause := self.limit(straight).held_by) is None or any(self.limit(each).held_by is None for each in veering):
            return None
        may_back_off = cause is Status.TOO_CLOSE and self.limit_retracing(-straight).held_by is None
        return None if may_back_off else cause

    def sees_behind(self) -> bool:
        """Whether the space just behind the robot is in view."""
        behind = np.array([np.full(3, self._body.back - LOOK_BEHIND), self._body.radius * np.array([-0.5, 0, 0.5])])
        return bool(self._sightings.is_in_view(placed(self.pose, behind)).all())

    def sees_straight(self, distances: Array) -> Mask:
        """Whether there is evidence for the robot after each of these `distances` [...] ahead, or retracing behind."""
        poses = ahead_of(np.array(self.pose), distances)
        return np.where(distances >= 0, self._is_seen(poses, self._fresh_ahead), self._is_seen(poses, MEMORY))

    def sees_front(self, distances: Array) -> Mask:
        """The same for the robot's front alone, after each of these `distances` [N] ahead."""
        front = self._body.outline_at(ahead_of(np.array(self.pose), distances))[..., self._body.leads]
        return np.asarray(self._sightings.are_free(front, self.pose, FRESH).all(-1))

    def sees_round(self, distances: Array) -> Mask:
        """Whether there is evidence for a full turn on the spot after each of these `distances` ahead.

        Space in which returns show something is not in doubt, so it counts here.
        """
        if self._body.is_round:
            return np.ones(len(distances), bool)
        circle = ring(self._body.radius)
        points = placed(self.pose, (circle[:, None] + np.outer((1, 0), distances)[..., None]).reshape(2, -1))
        known = self._sightings.are_free(points, self.pose, self._fresh_beside) | self._sightings.is_in_view(points)
        return np.asarray(known.reshape(len(distances), -1).all(1))


def _slower(wanted: Array, slowest: float) -> Array:
    """Commands [N, 2] from the `wanted` one down to braking. Those that keep the steering come first."""
    speeds = speeds_down_to(slowest, wanted[SPEED]) if wanted[SPEED] else np.zeros(1)
    turn_rates = TURN_SHARES * wanted[TURN] if wanted[TURN] else np.zeros(1)
    # A slower turn on the spot would only creep into the same place.
    return np.array([(v, w) for w in turn_rates for v in speeds if v or w == wanted[TURN]])
