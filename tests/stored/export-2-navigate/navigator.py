"""The control loop of navigate: it holds the map, the goal and the scans, and hands the policy the fields nearby."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import RobolearnError
from .movers import MOST_MOVERS, ROWS
from .occupancy import Floor, OccupancyMap
from .planner import Planner
from .route import RoutedFloor, Size
from .scans import Sweep, read_scan
from .tracker import Tracker
from .adaptation import Array, RobotEstimate
from .grids import Grid
from .loop import MAX_AGE, ControlLoop, Reply, Request, checked

SCAN_GRACE = 0.3  # seconds by which a scan may be older than a pose, as lidars are slower
SCAN_MARGIN = 0.02  # more clearance under a lidar, for the cell that a return falls into
HEMMED_IN = 0.15  # the share of beams on obstacles well within reach, after which a scan with no return is blind
WEDGED_WITHIN, WEDGED_AFTER = (
    0.7,
    6.0,
)  # metres and seconds: a robot that stays so near for so long avoids the gap ahead
PASSING = 0.5  # metres, and seconds at the present speed, within which a waypoint counts as passed
FAR = 1e3  # where the policy is told that the goal is, while it drives to a waypoint


class Goal(NamedTuple):
    points: Sequence[Sequence[float]]  # the waypoints still to pass, and last the goal
    yaw: float | None


class NavigationLoop(ControlLoop):
    def __init__(self, about: Mapping[str, Any], policy: Callable[[Request], Reply], max_age: float = MAX_AGE) -> None:
        self._given: RoutedFloor | None = None
        self._goal: Goal | None = None
        self._distances: Grid | None = None
        self._mounting, self._tolerance = (0.0, 0.0, 0.0), float(about["tolerance"])
        super().__init__(about, policy, max_age)
        self.time_limit, self._outline = math.inf, np.array(about["outline"])

    def reset(self, context: Sequence[float] | None = None) -> None:
        """Begin anew, with the same map and goal. What the scans have shown is forgotten."""
        super().reset(context)
        self._planner: Planner | None = None
        self._scanned_at: float | None = None
        self._sweep: Sweep | None = None
        self._blind, self.tracker, self._anchor = False, Tracker(), (np.zeros(2), 0)

    @property
    def _size(self) -> Size:
        return Size(self.about["half_width"] + self._clearance, self.about["radius"] + self._clearance)

    def set_clearance(self, metres: float) -> None:
        """Routes keep that clearance too, so gaps that are too narrow for it are closed."""
        before = self._clearance
        super().set_clearance(metres)
        if self._clearance != before and self._given is not None:
            try:
                self.set_map(*self._given.floor.occupancy)
            except RobolearnError:
                self._clearance = before
                raise
        elif self._planner is not None:
            self._planner.size = self._size

    def prepare_map(self, grid: Any, resolution: float, origin: Sequence[float]) -> RoutedFloor:
        """The slow half of `set_map`. It changes nothing, so another thread may call it while the robot drives."""
        occupancy, old = OccupancyMap.of(grid, resolution, origin), self._given
        if (
            old
            and old.size == self._size
            and occupancy[1:] == old.floor.occupancy[1:]
            and np.array_equal(occupancy.free, old.floor.occupancy.free)
        ):
            return old
        return RoutedFloor(Floor(occupancy, merge=True), self._size)

    def set_map(self, grid: Any, resolution: float, origin: Sequence[float]) -> None:
        """Navigate in another map from the next step on. The goal stays, unless the robot no longer fits there.

        `grid` [rows, columns] has row 0 at the bottom. Booleans say "free", and integers are an OccupancyGrid's.
        """
        self.use_map(self.prepare_map(grid, resolution, origin))

    def use_map(self, given: RoutedFloor) -> None:
        if given is self._given:
            return
        old, self._given, self._planner, self.tracker = self._planner, given, None, Tracker()
        if old is not None and old.live is not None:
            self._planner = old.moved_to(given, self._motion(0)[:2])
        goal, self._goal = self._goal, None
        if goal is not None:
            ended = self._ended
            with contextlib.suppress(RobolearnError):
                self.set_waypoints(*goal)
            self._ended = ended if ended == "at goal" else None  # a robot that has arrived does not set off again

    def set_goal(self, x: float, y: float, yaw: float | None = None) -> None:
        """Stop at a point, and with `yaw` at that heading. A goal that is refused leaves the old one in force."""
        self.set_waypoints([(x, y)], yaw)

    def set_waypoints(self, points: Sequence[Sequence[float]], yaw: float | None = None) -> None:
        """Pass `points` (x, y) in order without stopping, and stop at the last."""
        if not len(points) or not np.isfinite([*(each for point in points for each in point[:2]), yaw or 0]).all():
            raise RobolearnError("a goal must be finite numbers")
        if (given := self._given) is not None:
            for point in points[1:]:
                given.floor.checked(point, "goal", given.size.needed)
        self._head_for(Goal([(float(x), float(y)) for x, y, *_ in points], yaw))

    def _head_for(self, goal: Goal) -> None:
        self._distances = self._given.distances(goal.points[0]) if self._given else None
        self._goal, self._ended, self._fresh[1] = goal, None, 1
        if self._planner is not None:
            self._planner.goal = None

    def cancel(self) -> None:
        """Drop the goal, and so stop."""
        self._goal, self._ended = None, None

    def set_tolerance(self, metres: float) -> None:
        self._tolerance = checked(metres, "the goal tolerance", 0.05, 5)

    def set_lidar(self, x: float, y: float, yaw: float) -> None:
        """Where the lidar is mounted, from the axle's midpoint."""
        self._mounting = (checked(x, "x", -3, 3), checked(y, "y", -3, 3), checked(yaw, "yaw", -7, 7))

    def _local(self, motion: Array) -> tuple[Planner, Array]:
        """The planner, and a motion in its frame."""
        if self._planner is None:
            self._planner = Planner(self.about, self._size, self._given, motion[:2])
        frame = self._planner.frame
        return self._planner, np.array([*frame.local(motion[:2]), motion[2] - frame.origin[2], *motion[3:]])

    def _see(self, scan: Any, age: float) -> None:
        if (
            self._filter.jumped and self._scanned_at is not None
        ):  # the live map was drawn from poses that no longer hold
            self._planner, self._filter.jumped, self.tracker = None, False, Tracker()
        if scan is None:
            return
        self._scanned_at = self._steps - age / self.period
        if age > self.max_age + SCAN_GRACE:
            return
        planner, motion = self._local(self._motion(age / self.period))
        sweep = read_scan(scan, motion[:3].tolist(), self._mounting, self._outline)
        # A scan without a return is open space only if what was last seen could have passed out of reach.
        vanished = not sweep.infinite if self._sweep is None else self._hemmed_in
        self._blind = not sweep.hit.any() and (bool(vanished) or not sweep.free.any())
        if not self._blind:
            self._sweep = sweep
            fixed = self.tracker.update(sweep, self._scanned_at * self.period, self._doubt(motion, age))
            self._hemmed_in: bool = bool((fixed & (sweep.free < 0.7 * sweep.reach)).mean() > HEMMED_IN)
            planner.see(sweep, fixed, motion[:2].tolist())

    def _doubt(self, motion: Array, age: float) -> float:
        """By how much a return 3 m off may be misplaced, by noise in the pose and by predicting it."""
        assert self._robot is not None
        gap = abs((self._steps - self._measured_at) * self.period - age)
        return self._filter.margin(3.0) + gap * (0.05 + self._robot.caution) * (abs(motion[3]) + 3 * abs(motion[4]))

    def _surroundings(self, motion: Array) -> dict[str, Any] | str:
        if (
            self._scanned_at is not None
            and (self._steps - self._scanned_at) * self.period > self.max_age + SCAN_GRACE + 1e-6
        ):
            return "stale scan"
        if self._blind:
            return "blind"
        if self._goal is None:
            return "no goal"
        if self._given and (fault := self._given.floor.fault(motion[0].tolist())):
            return "off the map" if fault == "outside the map" else "in collision"
        planner, (*position, yaw, v, w) = self._local(motion[0])
        if planner.live is None and (self._scanned_at is not None or not self._given):
            return "no map" if self._scanned_at is None else "stale scan"
        here, points = np.array(position), self._goal.points
        while len(points) > 1 and math.dist(points[0], motion[0, :2]) < max(PASSING * max(1, abs(v)), self._tolerance):
            points = points[1:]
        if points is not self._goal.points:
            self._head_for(self._goal._replace(points=points))
        if planner.goal is None:
            planner.aim(planner.frame.local(points[0]), self._distances)
        before = None if planner.low is None else planner.distance_at(here) if planner.reachable(here) else None
        if planner.update(here):  # a new route is neither progress nor a setback
            self._carry[0] += self.about["progress_a_metre"] * (planner.distance_at(here) - (before or 0))
            self._fresh[1] = max(self._fresh[1], before is None)
        if not planner.reachable(here):
            return "unreachable"
        if self._is_wedged(here) and planner.close_gap(here):
            self._fresh[1], self._anchor = 1, (here, self._steps)
        middle, last = (planner.low[::-1] + planner.half + 0.5) * planner.cell, len(points) == 1
        heading = [0, 0] if self._goal.yaw is None else [self._goal.yaw - planner.frame.origin[2], 1]
        return {
            "motion": [[*here - middle, math.remainder(yaw, math.tau), v, w]],
            "context": [*(planner.goal - middle if last else (FAR, FAR)), 0, 0, self._tolerance, *heading, 0, 0],
            "movers": self._movers(here, middle),
            "clearance_grid": planner.clearance,
            "distance_grid": planner.distance if last else planner.distance + np.float32(4 * self.about["view"]),
            "room_grid": planner.room,
            "to_unit": np.eye(2, 3) / ((planner.half + 0.5) * planner.cell),
        }

    def _is_wedged(self, here: Array) -> bool:
        """Asked once a second. Waiting for people, or creeping under a speed limit, is not being wedged."""
        within = min(WEDGED_WITHIN, min(self._speed_limit, self.about["largest_command"][0]) * WEDGED_AFTER / 4)
        if self._fresh[1] or len(self.tracker.tracks.unseen) > 1 or math.dist(here, self._anchor[0]) > within:
            self._anchor = here, self._steps
        stayed = self._steps - self._anchor[1] - round(WEDGED_AFTER / self.period)
        return stayed >= 0 and stayed % max(round(1 / self.period), 1) == 0

    def _movers(self, here: Array, middle: Array) -> Array:
        """The most threatening movers [ROWS, MOST_MOVERS], as of the state that the policy is given."""
        assert self._robot is not None
        table = np.zeros((ROWS, MOST_MOVERS))
        if len(self.tracker.tracks.unseen):
            tracks = self.tracker.movers((self._steps + self._robot.delay - self._robot.model_delay) * self.period)
            rows = [
                tracks.position - middle[:, None],
                *tracks[1:3],
                np.sqrt(tracks.velocity_variance),
                1 + 0 * tracks.unseen,
            ]
            chosen = np.vstack(rows)[:, tracks.threat(here[:, None]).argsort()[:MOST_MOVERS]]
            table[:, : chosen.shape[1]] = chosen
        return table

    def _condition(self, robot: RobotEstimate) -> list[float]:
        rows = super()._condition(robot)
        if self._scanned_at is not None:
            rows[4] = self._clearance + max(rows[4] - self._clearance, SCAN_MARGIN)
        return rows

    def view(self) -> dict[str, Array]:
        """In the map's frame [N, 2]: the `route`, the latest `scan`'s returns, and the live map's `obstacles`; and
        the `movers` [N, 4] with their velocities."""
        planner, seen = self._planner, {}
        if planner is None:
            return {}
        if self._goal is not None and planner.goal is not None and planner.low is not None:
            here = self._local(self._motion(0))[1][:2]
            seen["route"] = planner.route(here) if planner.reachable(here) else np.zeros((0, 2))
        if planner.live is not None and self._sweep is not None:
            seen["scan"], seen["obstacles"] = self._sweep.ends()[self._sweep.hit], planner.live.obstacles()
        return {name: planner.frame.world(points) for name, points in seen.items()} | {"movers": self.movers()}

    def movers(self) -> Array:
        """The tracked movers [N, 4]: x, y and velocity in the map's frame."""
        if self._planner is None:
            return np.zeros((0, 4))
        tracks, frame = self.tracker.movers(self._steps * self.period), self._planner.frame
        return np.hstack([frame.world(tracks.position.T), tracks.velocity.T @ frame.turn])

    def prepare_goal(self, x: float, y: float, given: RoutedFloor | None = None) -> None:
        """The slow half of `set_goal`, in the `given` map or else the present one. Another thread may call it."""
        if (given := given or self._given) is not None:
            given.distances((x, y))
