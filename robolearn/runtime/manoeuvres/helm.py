"""Passes each of the controller's commands through the guard, and manoeuvres when the robot is held."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body import Body
from ..estimation.state import StateEstimate
from ..guard import SLOW_TURN, Guard, Guarded
from ..motion import SPEED, TURN, VELOCITY
from ..options import Options
from ..spec import Spec
from ..status import Status
from ..surroundings import Steering
from .course import Course, TrustedMap
from .holds import HELD, Holds
from .lookout import Lookout
from .moves import Manoeuvre, Pace
from .shunt import shunt

CREEP = 0.35  # m/s
CREEP_BACK = 0.15  # m/s, where the lidar does not see
TURN_RATE = 1.5  # rad/s
BLIND_SWING = 0.15  # m/s of the robot's farthest corner, in a turn without a view
ON_THE_SPOT = 0.25  # m/s, under which a turn is more of a swing than a swerve
AT_REST = np.array([0.1, 0.35])
RETRY = 1.0  # seconds after a search that has come to nothing


class Situation(NamedTuple):
    """What the navigator tells the helm at each step."""

    course: Course
    guard: Guard | None  # None without a lidar
    at_goal: bool  # whether only the goal's heading is left to be reached
    among_people: bool
    stalled: bool
    top_turn_rate: float  # on the spot, or nearly so


class Helm:
    def __init__(self, spec: Spec, body: Body) -> None:
        self._spec = spec
        self._body = body
        self._lookout = Lookout(body.radius)
        self.let_go()

    def let_go(self) -> None:
        """Drop any manoeuvre."""
        self._manoeuvre: Manoeuvre | None = None
        self._holds = Holds()
        self._next_search = -math.inf

    def steer(self, chosen: Steering, situation: Situation, estimate: StateEstimate, options: Options) -> Steering:
        """What to send in place of what the controller has `chosen`."""
        pace = self._pace(options, situation)
        speed, turn_rate = chosen.command
        if abs(speed) < ON_THE_SPOT:
            chosen = chosen._replace(command=np.array([speed, _slowed(turn_rate, situation.top_turn_rate)]))
        is_eager = speed > pace.forward
        if is_eager and self._manoeuvre is not None and self._manoeuvre.may_hand_over(estimate.outlook().end):
            self.let_go()
        if onward := self._go_on(situation, estimate, pace):
            return onward

        guard = situation.guard
        steering = chosen if guard is None else _steering(guard.limit(chosen.command), chosen.status)
        if guard is not None and steering.status is Status.NO_VIEW and situation.at_goal:
            turn_rate = _slowed(chosen.command[TURN], pace.turning_blind)
            return _steering(guard.limit_blind_turn(turn_rate), Status.LOOKING)

        self._holds.note(steering, estimate.clock.step_seconds, situation.among_people, situation.at_goal)
        is_held = self._holds.is_held and (np.abs(estimate.pose.motion[VELOCITY]) < AT_REST).all()
        if (is_held or situation.stalled) and estimate.time >= self._next_search:
            self._next_search = estimate.time + RETRY
            self._manoeuvre = self._plan(steering.status, situation, estimate, options.clearance)
        return self._go_on(situation, estimate, pace) or steering

    def _pace(self, options: Options, situation: Situation) -> Pace:
        speed, turn_rate = self._spec.largest_action
        speed = max(min(speed, options.speed_limit), 1e-6)
        turning = min(TURN_RATE, turn_rate, situation.top_turn_rate)
        blind, close = (min(swing / self._body.radius, turning) for swing in (BLIND_SWING, 0.99 * SLOW_TURN))
        is_backing = self._manoeuvre is not None and self._manoeuvre.move.ahead < 0
        sees_way_back = is_backing and situation.guard is not None and situation.guard.sees_behind()
        backward = CREEP if sees_way_back else CREEP_BACK
        return Pace(min(CREEP, speed), min(backward, speed), turning, blind, close)

    def _plan(
        self, status: Status, situation: Situation, estimate: StateEstimate, clearance: float
    ) -> Manoeuvre | None:
        pose = estimate.outlook().end
        radius = self._body.radius
        course = situation.course
        most_back = math.inf if self._spec.least_command[SPEED] < 0 else 0.0
        if (guard := situation.guard) is None:
            trusted = TrustedMap(course, pose, self._body, estimate.pose.margin(radius))
            moves = shunt(trusted, course, radius, most_back, clearance)
            return Manoeuvre(moves, Status.ESCAPING, pose, estimate.time) if moves else None

        guard.expect_walls_to_go_on()
        if moves := self._lookout.look_ahead(guard, course):
            return Manoeuvre(moves, Status.LOOKING, pose, estimate.time)
        if not (moves := shunt(guard, course, radius, min(most_back, self._lookout.most_back(guard)), clearance)):
            return None
        if status is not Status.NO_VIEW or situation.stalled:
            return Manoeuvre(moves, Status.ESCAPING, pose, estimate.time)
        first, turn, _ = moves  # the controller can go on as soon as it has a view
        return Manoeuvre([first] if first.ahead > 0 else [first, turn], Status.LOOKING, pose, estimate.time)

    def _go_on(self, situation: Situation, estimate: StateEstimate, pace: Pace) -> Steering | None:
        """The manoeuvre's next command. None if there is none, if it has ended, or if the guard has ended it."""
        if (manoeuvre := self._manoeuvre) is None:
            return None
        velocity = manoeuvre.command(estimate.outlook().end, estimate.time, pace)
        if velocity is not None:
            command = velocity / np.maximum(estimate.robot.gain, 1)
            command = command.clip(self._spec.least_command, self._spec.most_command)
            guarded = Guarded(command) if situation.guard is None else _guarded(situation.guard, command, pace)
            if guarded.held_by is None:
                return Steering(guarded.command, manoeuvre.status)
        self.let_go()
        self._next_search = estimate.time + (HELD if velocity is None else RETRY)
        return None


def _guarded(guard: Guard, command: Array, pace: Pace) -> Guarded:
    """A manoeuvre's command. A turn that the guard refuses is tried more slowly, and without a view."""
    if command[SPEED] < 0:
        return guard.limit_retracing(command)
    guarded = guard.limit(command)
    if command[SPEED] == 0 and guarded.held_by is Status.NO_VIEW:
        guarded = guard.limit_blind_turn(_slowed(command[TURN], pace.turning_blind))
    if command[SPEED] == 0 and guarded.held_by is Status.TOO_CLOSE:
        guarded = guard.limit_blind_turn(_slowed(command[TURN], pace.turning_close))
    return guarded


def _slowed(turn_rate: float, most: float) -> float:
    return min(max(turn_rate, -most), most)


def _steering(guarded: Guarded, status: Status) -> Steering:
    return Steering(guarded.command, guarded.held_by or status)
