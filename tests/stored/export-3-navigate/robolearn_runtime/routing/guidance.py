"""The route of a robot that navigates: its given map, its goal, and the chart and planner that follow from them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Numbers
from ..episode import RecoveryState
from ..errors import RobolearnError
from ..mapping.occupancy import OccupancyMap
from ..motion import POSITION, V
from ..spec import NavigationSpec, Spec
from .chart import Chart
from .floor import RoutedFloor
from .planner import Planner
from .size import Size

PASSING = 0.5  # metres, and seconds at the present speed, within which a waypoint counts as passed
SHUT_AFTER = 3.5  # seconds without a route, after which the way that the map shows counts as shut


class Goal(NamedTuple):
    points: Sequence[tuple[float, float]]  # the waypoints still to pass, and last the goal
    yaw: float | None

    @property
    def next_point(self) -> tuple[float, float]:
        return self.points[0]

    @property
    def has_waypoints(self) -> bool:
        return len(self.points) > 1


class Guidance:
    """Positions are in the localiser's frame."""

    def __init__(self, spec: Spec, navigation: NavigationSpec) -> None:
        self._spec = spec
        self._navigation = navigation
        self._size = self._size_with(0.0)
        self.given: RoutedFloor | None = None
        self.goal: Goal | None = None
        self.tolerance = navigation.tolerance
        self._explores = False
        self._has_known_way = False
        self._known_way_is_shut = False
        self.forget_scans()

    def forget_scans(self) -> None:
        self.chart: Chart | None = None
        self.planner: Planner | None = None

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
        if self.chart is not None:
            self.chart.size = size
        return prepared

    def prepare_map(self, grid: ArrayLike, resolution: float, origin: Numbers) -> RoutedFloor:
        """With the way to the present goal. It changes nothing."""
        occupancy = OccupancyMap.of(grid, resolution, origin)
        given = self.given
        if given is not None and given.size == self._size and occupancy.equals(given.floor.occupancy):
            return given
        prepared = RoutedFloor.of(occupancy, self._size)
        if (goal := self.goal) is not None:
            prepared.distances(goal.next_point)
            if self._explores and occupancy.unknown is not None:
                prepared.explorable(goal.next_point).distances(goal.next_point)
        return prepared

    def use_map(self, given: RoutedFloor) -> None:
        """The goal stays, whatever this map shows there. The next one may differ again."""
        self.given = given
        self._has_known_way = False

    def set_waypoints(self, points: Sequence[Numbers], yaw: float | None) -> None:
        positions = [(float(x), float(y)) for x, y, *_ in points]
        if not (positions and np.isfinite(positions).all() and math.isfinite(yaw or 0)):
            raise RobolearnError("a goal must be finite numbers")
        if self.given is not None:
            for position in positions:
                self.given.check_goal(position)
            self.given.distances(positions[0])
        self.head_for(Goal(positions, yaw))

    def head_for(self, goal: Goal | None) -> None:
        self.goal = goal
        self.planner = None
        self._has_known_way = False
        self._known_way_is_shut = False

    # At each step

    def pass_waypoints(self, motion: Array) -> None:
        """Drop those that a robot with this `motion` has passed."""
        if (goal := self.goal) is None:
            return
        within = max(PASSING * max(1, abs(motion[V])), self.tolerance)
        *waypoints, _ = goal.points
        passed = 0
        while passed < len(waypoints) and math.dist(waypoints[passed], motion[POSITION]) < within:
            passed += 1
        if passed:
            self.head_for(goal._replace(points=goal.points[passed:]))

    def chart_at(self, position: Array, has_lidar: bool) -> Chart:
        """The chart of the map that now holds. What the scans have shown carries over from any other."""
        floor = self._floor_from(position, has_lidar)
        self._explores = floor is not self.given
        if self.chart is None:
            self.chart = Chart(floor, self._size, position)
        elif floor is not None and floor is not self.chart.given:
            self.chart = self.chart.with_map(floor, position)
        return self.chart

    def _floor_from(self, position: Array, has_lidar: bool) -> RoutedFloor | None:
        """A robot with a lidar goes into unknown space, but only for as long as it knows no other way."""
        given = self.given
        if given is None or self.goal is None or not has_lidar:
            return given
        point = self.goal.next_point
        return given.explorable(point) if self._must_explore(given, position, point) else given

    def _must_explore(self, given: RoutedFloor, position: Array, point: tuple[float, float]) -> bool:
        """Whether the way to a `point` leads through what the `given` map does not know, within or beyond its edge."""
        if not given.floor.contains(point):
            return True
        if given.floor.occupancy.unknown is None:
            return False
        self._known_way_is_shut |= self.planner is not None and self.planner.lost_for > SHUT_AFTER
        if self._known_way_is_shut:
            return True
        self._has_known_way = self._has_known_way or given.has_known_way(position, point)
        return not self._has_known_way

    def plan(self, chart: Chart, goal: Goal, position: Array, recovery: RecoveryState) -> Planner:
        """The planner, brought up to date. To recovery, a new route is neither progress nor a setback."""
        local = chart.frame.local(position)
        if (planner := self.planner) is None:
            self.planner = Planner(self._navigation, self._spec.period, chart, goal.next_point, local)
            recovery.restart()
            return self.planner

        before = planner.window
        local_before = planner.chart.frame.local(position)
        if planner.chart is chart:
            planner.update(local)
        else:
            planner.move_to(chart, local)
        if planner.window is not before:
            if before.has_way_from(local_before):
                longer = planner.window.distance_at(local) - before.distance_at(local_before)
                recovery.shift(self._navigation.progress_a_metre * longer)
            else:
                recovery.restart()
        return planner
