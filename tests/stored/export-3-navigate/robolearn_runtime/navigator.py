"""The surroundings of a robot that navigates: its map, goal, scans, route and tracks."""

import contextlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Grid, Numbers
from .episode import RecoveryState
from .errors import RobolearnError
from .estimation.state import StateEstimate
from .exchange import Destination, Fields
from .mapping.lidar import Lidar, oldest_scan
from .mapping.occupancy import OccupancyMap
from .motion import OURS, POSE, POSITION, SPEED, VELOCITY, YAW, V
from .options import Options
from .routing.chart import Chart
from .routing.floor import RoutedFloor
from .routing.planner import Planner
from .routing.size import Size
from .routing.wedge import WedgeWatch
from .spec import NavigationSpec, Spec
from .status import Status
from .surroundings import Scan, Scene, Surroundings
from .tracking.tracker import Tracker

SCAN_MARGIN = 0.02  # the least extra clearance under a lidar, for the cell that a return falls into
TYPICAL_RANGE = 3.0  # metres to a return, at which the doubt in a scan's pose is judged
PREDICTION_ERROR = 0.05  # the share by which a settled robot's predicted motion may be off
PASSING = 0.5  # metres, and seconds at the present speed, within which a waypoint counts as passed
FAR = 1e3  # where the policy is told that the goal is, while the robot drives to a waypoint
VIEWS_BEYOND = 4  # and how many times its view are added to the route, so that it does not slow down


class Goal(NamedTuple):
    points: Sequence[tuple[float, float]]  # the waypoints still to pass, and last the goal
    yaw: float | None
    given_distance: Grid | None  # to the first of the points, through the blocks of the given map

    @property
    def next_point(self) -> tuple[float, float]:
        return self.points[0]

    @property
    def has_waypoints(self) -> bool:
        return len(self.points) > 1


class Navigator(Surroundings):
    """Hands the policy a window of fields around the robot, with the movers that matter most."""

    def __init__(self, spec: Spec, navigation: NavigationSpec) -> None:
        self._spec = spec
        self._navigation = navigation
        self._size = self._size_with(0.0)
        self._goal: Goal | None = None
        self.given: RoutedFloor | None = None
        self.tolerance = navigation.tolerance
        self.lidar = Lidar(navigation)
        self.reset(None)

    def reset(self, context: Sequence[float] | None) -> None:
        """Begin anew, with the same map and goal. What the scans have shown is forgotten."""
        if context is not None:
            raise RobolearnError(f"a {self._spec.task} controller takes a goal, and no context")
        self.lidar.reset()
        self._wedge = WedgeWatch(self._spec.period)
        self._begin_chart(None)

    def _begin_chart(self, chart: Chart | None) -> None:
        """Routes and tracks lie in the chart's frame, so they begin anew with it."""
        self._chart = chart
        self._planner: Planner | None = None
        self.tracker = Tracker()

    def _chart_around(self, motion: Array) -> Chart:
        if self._chart is None:
            self._chart = Chart(self.given, self._size, motion[POSITION])
        return self._chart

    # The map and the goal

    def _size_with(self, clearance: float) -> Size:
        return Size(self._navigation.half_width + clearance, self._spec.radius + clearance)

    def set_clearance(self, metres: float) -> RoutedFloor | None:
        """Keep this much more room on routes. Returns the given map prepared for that, if it has to be replaced."""
        size = self._size_with(metres)
        prepared = None
        if self.given is not None and size != self._size:
            prepared = RoutedFloor.of(self.given.floor.occupancy, size)
        self._size = size
        if self._chart is not None:
            self._chart.size = size
        return prepared

    def prepare_map(self, grid: ArrayLike, resolution: float, origin: Numbers) -> RoutedFloor:
        occupancy = OccupancyMap.of(grid, resolution, origin)
        given = self.given
        if given is not None and given.size == self._size and occupancy.equals(given.floor.occupancy):
            return given
        return RoutedFloor.of(occupancy, self._size)

    def use_map(self, given: RoutedFloor, estimate: StateEstimate | None) -> None:
        """Keep what the scans have shown nearby, and the goal if the robot still fits there."""
        self.given = given
        chart = self._chart
        if chart is not None and chart.live is not None and estimate is not None:
            self._begin_chart(chart.with_map(given, estimate.motion()[POSITION]))
        else:
            self._begin_chart(None)
        if (goal := self._goal) is not None:
            self.cancel()
            with contextlib.suppress(RobolearnError):
                self.set_waypoints(goal.points, goal.yaw)

    def set_waypoints(self, points: Sequence[Numbers], yaw: float | None) -> None:
        positions = [(float(x), float(y)) for x, y, *_ in points]
        if not (positions and np.isfinite(positions).all() and math.isfinite(yaw or 0)):
            raise RobolearnError("a goal must be finite numbers")
        if self.given is not None:
            for position in positions:
                self.given.floor.checked(position, "goal", self.given.size.needed)
        self._head_for(positions, yaw)

    def _head_for(self, points: Sequence[tuple[float, float]], yaw: float | None) -> Goal:
        first, *_ = points
        self._goal = Goal(points, yaw, self.given.distances(first) if self.given else None)
        self._planner = None
        return self._goal

    def cancel(self) -> None:
        self._goal = None
        self._planner = None

    # At each step

    def see(self, scan: Scan | None, age: float, estimate: StateEstimate, options: Options) -> None:
        if self.lidar.in_use and estimate.pose.take_jump():  # the live map was drawn from poses that no longer hold
            self._begin_chart(None)
        if scan is None:
            return
        ago = age / self._spec.period
        time = (estimate.steps - ago) * self._spec.period
        self.lidar.scanned_at = time
        if age > oldest_scan(options):
            return

        in_world = estimate.motion(ago)
        chart = self._chart_around(in_world)
        motion = chart.frame.local_motion(in_world)
        if (sweep := self.lidar.read(scan, motion[POSE].tolist())) is None:
            return
        fixed = self.tracker.update(sweep, time, _doubt(motion, age, estimate))
        self.lidar.note_obstacles(sweep, fixed)
        chart.see(sweep, fixed, motion[POSITION])

    def scene(
        self, motions: Array, estimate: StateEstimate, options: Options, recovery: RecoveryState
    ) -> Scene | Status:
        in_world = motions[OURS]
        if fault := self.lidar.fault(estimate.time, options):
            return fault
        if self._goal is None:
            return Status.NO_GOAL
        if self.given is not None and not self.given.floor.contains(in_world):
            return Status.OFF_THE_MAP
        if self.given is not None and not self.given.floor.is_free(in_world):
            return Status.IN_COLLISION
        chart = self._chart_around(in_world)
        if chart.live is None and self.lidar.in_use:
            return Status.STALE_SCAN
        if chart.live is None and self.given is None:
            return Status.NO_MAP

        motion = chart.frame.local_motion(in_world)
        position = motion[POSITION]
        goal = self._past_waypoints(self._goal, in_world)
        planner = self._planned(chart, goal, position, recovery)
        if not planner.window.has_way_from(position):
            return Status.UNREACHABLE
        if self._is_wedged(position, estimate, options, recovery) and planner.close_gap(position):
            recovery.restart()
            self._wedge.restart(position, estimate.steps)
        return self._scene_in(chart, planner, goal, motion, estimate.policy_time)

    def _past_waypoints(self, goal: Goal, motion: Array) -> Goal:
        """The goal less the waypoints that a robot with this `motion` has passed."""
        within = max(PASSING * max(1, abs(motion[V])), self.tolerance)
        *waypoints, _ = goal.points
        passed = 0
        while passed < len(waypoints) and math.dist(waypoints[passed], motion[POSITION]) < within:
            passed += 1
        return self._head_for(goal.points[passed:], goal.yaw) if passed else goal

    def _planned(self, chart: Chart, goal: Goal, position: Array, recovery: RecoveryState) -> Planner:
        """The planner, brought up to date. To recovery, a new route is neither progress nor a setback."""
        planner = self._planner
        if planner is None:
            point = chart.frame.local(goal.next_point)
            self._planner = Planner(self._navigation, self._spec.period, chart, point, goal.given_distance, position)
            recovery.restart()
            return self._planner

        before = planner.window
        if planner.update(position):
            if before.has_way_from(position):
                longer = planner.window.distance_at(position) - before.distance_at(position)
                recovery.shift(self._navigation.progress_a_metre * longer)
            else:
                recovery.restart()
        return planner

    def _is_wedged(self, position: Array, estimate: StateEstimate, options: Options, recovery: RecoveryState) -> bool:
        """Waiting for people, or creeping under a speed limit, is not being wedged."""
        if recovery.is_fresh or len(self.tracker.tracks) > 1:
            self._wedge.restart(position, estimate.steps)
        speed = min(options.speed_limit, self._spec.largest_action[SPEED])
        return self._wedge.is_wedged(position, estimate.steps, speed)

    def _scene_in(self, chart: Chart, planner: Planner, goal: Goal, motion: Array, time: float) -> Scene:
        """Positions are given from the window's middle, so that single precision is enough."""
        middle = planner.middle
        centred = np.array([[*motion[POSITION] - middle, math.remainder(motion[YAW], math.tau), *motion[VELOCITY]]])
        movers = self.tracker.threats(time, motion[POSITION])
        movers.position -= middle[:, None] * movers.present

        distance = planner.window.distance
        destination = Destination(np.zeros(Destination.size))
        destination.position = planner.aim.goal - middle
        destination.tolerance = self.tolerance
        if goal.has_waypoints:
            destination.position = FAR
            distance = distance + np.float32(VIEWS_BEYOND * self._navigation.view)
        if goal.yaw is not None:
            destination.yaw = goal.yaw - chart.frame.origin.yaw
            destination.has_yaw = True

        fields = Fields(
            clearance_grid=planner.window.clearance,
            distance_grid=distance,
            room_grid=planner.room,
            to_unit=(np.eye(2, 3) / planner.half_side).astype(np.float32),
            movers=movers.rows.astype(np.float32),
        )
        return Scene(centred, destination.rows, fields, SCAN_MARGIN if self.lidar.in_use else 0.0)

    # For display

    def view(self, estimate: StateEstimate) -> dict[str, Array]:
        """See `Pilot.view`."""
        chart = self._chart
        if chart is None:
            return {}
        seen = {}
        if (planner := self._planner) is not None:
            position = chart.frame.local(estimate.motion()[POSITION])
            seen["route"] = planner.route(position) if planner.window.has_way_from(position) else np.zeros((0, 2))
        if chart.live is not None and (sweep := self.lidar.sweep) is not None:
            seen["scan"] = sweep.ends()[sweep.hit]
            seen["obstacles"] = chart.live.obstacles()
        return {name: chart.frame.world(points) for name, points in seen.items()} | {"movers": self.movers(estimate)}

    def movers(self, estimate: StateEstimate) -> Array:
        """See `Pilot.movers`."""
        if self._chart is None:
            return np.zeros((0, 4))
        frame = self._chart.frame
        tracks = self.tracker.movers(estimate.time)
        return np.hstack([frame.world(tracks.position.T), tracks.velocity.T @ frame.turn])


def _doubt(motion: Array, age: float, estimate: StateEstimate) -> float:
    """By how much a return of a scan of this `age` may be misplaced, by noise in the pose and by predicting it."""
    v, w = motion[VELOCITY]
    predicted_for = abs(estimate.age - age)
    sweeping = abs(v) + TYPICAL_RANGE * abs(w)
    return estimate.pose.margin(TYPICAL_RANGE) + predicted_for * (PREDICTION_ERROR + estimate.robot.caution) * sweeping
