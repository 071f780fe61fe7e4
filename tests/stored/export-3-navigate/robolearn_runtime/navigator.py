"""The surroundings of a robot that navigates: what its scans show, its route, and the helm that guards its commands."""

import math
from collections.abc import Sequence

import numpy as np

from .arrays import Array
from .body import Body
from .episode import STUCK_AFTER, RecoveryState
from .errors import RobolearnError
from .estimation.robot import RobotEstimate
from .estimation.state import StateEstimate
from .exchange import Destination, Fields, Movers
from .geometry import Pose, inverse, mounted, placed
from .guard import Guard
from .manoeuvres.course import Course
from .manoeuvres.headway import Headway
from .manoeuvres.helm import Helm, Situation
from .motion import OURS, POSE, POSITION, SPEED, VELOCITY, YAW
from .options import Options
from .routing.chart import Chart
from .routing.guidance import Goal, Guidance
from .routing.planner import Planner
from .sensing.senses import MISLEADING, Senses
from .separation import speed_among_people, speed_within_reach, turn_rate_among_people
from .spec import NavigationSpec, Spec
from .status import Status
from .surroundings import Scan, Scene, Steering, Surroundings

SCAN_MARGIN = 0.02  # the least extra clearance under a lidar, for the cell that a return falls into
FAR = 1e3  # where the policy is told that the goal is, while the robot drives to a waypoint
VIEWS_BEYOND = 4  # and how many times its view are added to the route, so that it does not slow down
PATIENT = 0.5  # the share of the time among people that counts towards being stalled
AMONG_PEOPLE = 2.0  # metres beyond the robot's radius, within which a mover may be what it waits for


class Navigator(Surroundings):
    """Hands the policy a window of fields around the robot, with the movers that matter most."""

    def __init__(self, spec: Spec, navigation: NavigationSpec) -> None:
        self._spec = spec
        self._navigation = navigation
        self.body = Body(navigation.corners, spec.radius)
        self.senses = Senses(self.body)
        self.guidance = Guidance(spec, navigation)
        self._stalled = Headway(metres=0.1, patience=1.5, angle=0.5)
        """Calls for a manoeuvre. It begins anew after any stop, and runs more slowly among people."""
        self._standing = Headway(metres=0.1, patience=2.0, angle=0.5)
        """Calls for a status that says that the robot stands. Nothing excuses it."""
        self._wedged = Headway(metres=0.7, patience=6.0)
        """Calls for another route."""
        self._stuck = Headway(metres=0.5, patience=STUCK_AFTER)
        """Ends the episode."""
        self.reset(None)

    def reset(self, context: Sequence[float] | None) -> None:
        """Begin anew, with the same map and goal. What the scans have shown is forgotten."""
        if context is not None:
            raise RobolearnError(f"a {self._spec.task} controller takes a goal, and no context")
        self.senses.reset()
        self.guidance.forget_scans()
        self._helm = Helm(self._spec, self.body)
        self._situation: Situation | None = None
        self.set_off()

    def set_off(self) -> None:
        """Forget for how long the robot has stayed where it is."""
        self._helm.let_go()
        for watch in (self._stalled, self._standing, self._wedged, self._stuck):
            watch.restart()

    def see(self, scan: Scan | None, age: float, estimate: StateEstimate, options: Options) -> None:
        if self._situation is None:  # the robot was stopped at the last step
            self._helm.let_go()
            self._stalled.restart()
        self._situation = None
        if self.senses.lidar.in_use and estimate.pose.take_jump():  # the live map was drawn from poses that are gone
            self.guidance.forget_scans()
        lateness = self.senses.stamps.lateness
        if scan is None or (view := self.senses.see(scan, age, estimate, options)) is None:
            return
        position = estimate.pose.motion[POSITION]
        chart = self.guidance.chart_at(position, has_lidar=True)
        origin = _trail_origin(chart, estimate)
        chart.see(view.placed(origin), mounted(origin, estimate.trail.latest), self.body)
        if abs(self.senses.stamps.lateness - lateness) > MISLEADING:  # the earlier scans were drawn in wrong places
            chart.forget_unseen_obstacles()

    def scene(
        self, motions: Array, estimate: StateEstimate, options: Options, recovery: RecoveryState
    ) -> Scene | Status:
        in_world = motions[OURS]
        lidar = self.senses.lidar
        if fault := lidar.fault(estimate.time, options):
            return fault
        self.guidance.pass_waypoints(in_world)
        if (goal := self.guidance.goal) is None:
            return Status.NO_GOAL
        chart = self.guidance.chart_at(in_world[POSITION], lidar.in_use)
        if fault := _fault_of(chart, in_world, lidar.in_use):
            return fault

        planner = self.guidance.plan(chart, goal, in_world[POSITION], recovery)
        motion = chart.frame.local_motion(in_world)
        position = motion[POSITION]
        if not planner.window.has_way_from(position):
            return Status.UNREACHABLE
        origin = _trail_origin(chart, estimate)
        movers = self.senses.tracker.threats(estimate.policy_time, origin, position, estimate.clock.pace)
        among_people = self._is_among(movers, position)
        self._watch_headway(among_people, estimate, options, recovery)
        if self._wedged.is_overdue:
            self._route_round(planner, position, recovery)

        body = self.body
        guard = Guard(body, self.senses.sightings, self.senses.hazards, estimate) if lidar.in_use else None
        top_speed = self._top_speed(movers, origin, motion, estimate.robot) if lidar.in_use else math.inf
        self._situation = Situation(
            course=Course(planner.window, origin, estimate, body),
            guard=guard,
            at_goal=not goal.has_waypoints and math.dist(position, planner.aim.goal) < self.guidance.tolerance,
            among_people=among_people,
            stalled=self._stalled.is_overdue,
            top_turn_rate=math.inf if body.is_round else turn_rate_among_people(movers, position, body.radius),
        )
        scene = self._scene_in(planner, goal, motion, movers)
        if guard is None:
            return scene
        return scene._replace(least_margin=SCAN_MARGIN, may_reverse=guard.sees_behind(), top_speed=top_speed)

    def steer(self, chosen: Steering, estimate: StateEstimate, options: Options) -> Steering:
        situation = self._situation
        assert situation is not None, "a command follows a scene"
        if self._stuck.is_overdue:
            return Steering(np.zeros(2), Status.STUCK)
        steering = self._helm.steer(chosen, situation, estimate, options)
        if (situation.stalled or self._standing.is_overdue) and steering.status in (Status.DRIVING, Status.ESCAPING):
            return steering._replace(status=Status.WAITING if situation.among_people else Status.STALLED)
        return steering

    def hindrance(self, estimate: StateEstimate, options: Options) -> Status | None:
        """See `Pilot.hindrance`."""
        lidar = self.senses.lidar
        motion = estimate.pose.motion
        latest_step = estimate.time - estimate.clock.step_seconds
        chart = self.guidance.chart_at(motion[POSITION], lidar.in_use)
        if fault := lidar.fault(latest_step, options) or _fault_of(chart, motion, lidar.in_use):
            return fault
        if not lidar.in_use:
            return None
        return Guard(self.body, self.senses.sightings, self.senses.hazards, estimate).holds_still()

    def _top_speed(self, movers: Movers[Array], origin: Pose, motion: Array, robot: RobotEstimate) -> float:
        """For a robot with a `motion` in the chart's frame, in which the trail's lies at `origin`."""
        spec = self._spec
        hazards = self.senses.hazards
        standing = placed(origin, np.hstack([hazards.people, hazards.carts, self.senses.tracker.paused]))
        reach = 0.0 if self.senses.view is None else self.senses.view.sweep.reach
        return min(
            speed_among_people(movers, standing, motion, robot, spec.radius, spec.period),
            speed_within_reach(reach, robot, spec.radius, spec.period),
        )

    def _is_among(self, movers: Movers[Array], position: Array) -> bool:
        if not movers.present.any():
            return False
        is_near = np.hypot(*(movers.position - position[:, None])) < self._spec.radius + AMONG_PEOPLE
        return bool((is_near & (movers.present > 0)).any())

    def _watch_headway(
        self, among_people: bool, estimate: StateEstimate, options: Options, recovery: RecoveryState
    ) -> None:
        """Waiting for people, or creeping under a speed limit, is not being stuck."""
        pose = Pose(*estimate.pose.motion[POSE])
        seconds = estimate.clock.step_seconds
        speed = min(options.speed_limit, self._spec.largest_action[SPEED])
        self._stalled.note(pose, seconds * (PATIENT if among_people else 1), speed)
        self._standing.note(pose, seconds, speed)
        self._wedged.note(pose, seconds * (not among_people), speed)
        self._stuck.note(pose, seconds * (not among_people), speed)
        if among_people:
            recovery.excuse()

    def _route_round(self, planner: Planner, position: Array, recovery: RecoveryState) -> None:
        """Avoid the gap at which the robot is wedged. If there is no other way, try again in a second."""
        if planner.close_gap(position):
            recovery.restart()
            self._wedged.restart()
            self._helm.let_go()
        else:
            self._wedged.seconds -= 1.0

    def _scene_in(self, planner: Planner, goal: Goal, motion: Array, movers: Movers[Array]) -> Scene:
        """Positions are given from the window's middle, so that single precision is enough."""
        middle = planner.middle
        centred = np.array([[*motion[POSITION] - middle, math.remainder(motion[YAW], math.tau), *motion[VELOCITY]]])
        movers.position -= middle[:, None] * movers.present

        distance = planner.window.distance
        destination = Destination(np.zeros(Destination.size))
        destination.position = planner.aim.goal - middle
        destination.tolerance = self.guidance.tolerance
        if goal.has_waypoints:
            destination.position = FAR
            distance = distance + np.float32(VIEWS_BEYOND * self._navigation.view)
        if goal.yaw is not None:
            destination.yaw = goal.yaw - planner.chart.frame.origin.yaw
            destination.has_yaw = True

        fields = Fields(
            clearance_grid=planner.window.clearance,
            distance_grid=distance,
            room_grid=planner.room,
            to_unit=(np.eye(2, 3) / planner.half_side).astype(np.float32),
            movers=movers.rows.astype(np.float32),
        )
        return Scene(centred, destination.rows, fields)

    # For display

    def view(self, estimate: StateEstimate) -> dict[str, Array]:
        """See `Pilot.view`."""
        if (chart := self.guidance.chart) is None:
            return {}
        seen = {"movers": self.movers(estimate)}
        if (planner := self.guidance.planner) is not None:
            frame = planner.chart.frame
            position = frame.local(estimate.motion()[POSITION])
            has_way = planner.window.has_way_from(position)
            seen["route"] = frame.world(planner.route(position) if has_way else np.zeros((0, 2)))
        if chart.live is not None and (view := self.senses.view) is not None:
            seen["scan"] = placed(estimate.trail_origin, view.sweep.points).T
            seen["obstacles"] = chart.frame.world(chart.live.obstacles())
        return seen

    def movers(self, estimate: StateEstimate) -> Array:
        """See `Pilot.movers`."""
        if not len(self.senses.tracker.tracks):
            return np.zeros((0, 4))
        tracks = self.senses.tracker.movers(estimate.time, estimate.trail_origin)
        return np.vstack([tracks.position, tracks.velocity]).T


def _trail_origin(chart: Chart, estimate: StateEstimate) -> Pose:
    """Where the trail's frame lies in the chart's."""
    return mounted(inverse(chart.frame.origin), estimate.trail_origin)


def _fault_of(chart: Chart, motion: Array, has_lidar: bool) -> Status | None:
    """Why a robot with this `motion` in the world cannot plan in a chart, if it cannot."""
    if chart.given is not None and not chart.given.floor.contains(motion):
        return Status.OFF_THE_MAP
    if chart.given is not None and not chart.given.floor.is_free(motion):
        return Status.IN_COLLISION
    if chart.live is None and has_lidar:
        return Status.STALE_SCAN
    return Status.NO_MAP if chart.live is None and chart.given is None else None
