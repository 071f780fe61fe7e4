"""The runtime's calls, as docs/runtime.md lists them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Numbers
from .errors import RobolearnError, checked
from .estimation.opponent import Estimated
from .estimation.robot import RobotReport
from .exchange import PolicyFunction
from .geometry import Pose
from .loop import ControlLoop
from .options import MAX_AGE
from .spec import Spec
from .status import Command, Status
from .surroundings import Scan, TaskArea

if TYPE_CHECKING:  # navigation needs scipy, which other exports do without
    from .navigator import Navigator
    from .routing.floor import RoutedFloor


class Pilot:
    """A control loop in the surroundings that its task needs. Call `step` every `period`, and send what it returns."""

    def __init__(self, spec: Spec, policy: PolicyFunction, max_age: float = MAX_AGE, adapts: bool = True) -> None:
        self.spec = spec
        self.policy = policy
        self.navigator: Navigator | None = None
        if spec.navigation is not None:
            from . import navigator

            self.navigator = navigator.Navigator(spec, spec.navigation)
        self.loop = ControlLoop(spec, policy, self.navigator or TaskArea(spec), adapts)
        self.max_age = max_age

    # For every task

    def step(
        self,
        state: ArrayLike,
        age: float = 0.0,
        scan: Scan | None = None,
        scan_age: float = 0.0,
        now: float | None = None,
    ) -> Command:
        """The command for a measurement that is `age` seconds old, and any new laser scan.

        `state` is (x, y, yaw, v, w), or one such row for each robot of the task, ours first.
        `now` is the caller's time in seconds, on any clock. Without it each step is taken to last one period.
        """
        return self.loop.step(state, age, scan, scan_age, now)

    def stop(self, status: str) -> Command:
        """Command zero for this step, in place of `step`."""
        return self.loop.stop(status)

    def reset(self, context: Sequence[float] | None = None) -> None:
        """Begin a new episode, with the task's `context` if that changes. The map and the goal stay.

        A hidden context is estimated, until one is given here.
        """
        self.loop.reset(context)

    @property
    def period(self) -> float:
        return self.spec.period

    @property
    def time_limit(self) -> float:
        """Seconds of driving after which the status is "out of time"."""
        return self.loop.time_limit

    @time_limit.setter
    def time_limit(self, seconds: float) -> None:
        self.loop.time_limit = seconds

    @property
    def max_age(self) -> float:
        """Seconds after which a measurement is stale."""
        return self.loop.options.max_age

    @max_age.setter
    def max_age(self, seconds: float) -> None:
        self.loop.options = replace(self.loop.options, max_age=seconds)

    @property
    def estimate(self) -> RobotReport | None:
        """What has been found out about the robot so far, or None before the first measurement."""
        if self.loop.estimate is None:
            return None
        report = self.loop.estimate.report()
        if self.navigator is not None:
            report["scan_lateness"] = self.navigator.senses.stamps.lateness
        return report

    @property
    def opponent(self) -> dict[str, Estimated] | None:
        """What this episode has shown of the task's hidden context, by name. None if the task has none."""
        opponent = self.loop.episode.opponent
        return None if opponent is None else opponent.report()

    def set_speed_limit(self, speed: float | None) -> None:
        """Command no more than this many metres a second. None lifts the limit."""
        limit = math.inf if speed is None else checked(speed, "the speed limit", 0, math.inf)
        self.loop.options = replace(self.loop.options, speed_limit=limit)

    def set_clearance(self, metres: float) -> None:
        """Keep this much more room from obstacles. Routes keep it too, so gaps that are too narrow are closed."""
        clearance = checked(metres, "the extra clearance", 0, 1)
        if self.navigator is not None and (prepared := self.navigator.guidance.set_clearance(clearance)):
            self.use_map(prepared)
        self.loop.options = replace(self.loop.options, clearance=clearance)

    # For navigate

    def _navigator_for(self, what: str) -> "Navigator":
        if self.navigator is None:
            raise RobolearnError(f"a {self.spec.task} controller takes no {what}")
        return self.navigator

    def set_map(self, grid: ArrayLike, resolution: float, origin: Numbers) -> None:
        """Navigate in another map from the next step on. The goal and the tracks stay.

        `grid` [rows, columns] has row 0 at the bottom. Booleans say "free", and integers are an OccupancyGrid's.
        """
        self.use_map(self.prepare_map(grid, resolution, origin))

    def prepare_map(self, grid: ArrayLike, resolution: float, origin: Numbers) -> "RoutedFloor":
        """The slow half of `set_map`. It changes nothing, so another thread may call it while the robot drives."""
        return self._navigator_for("map").guidance.prepare_map(grid, resolution, origin)

    def use_map(self, given: "RoutedFloor") -> None:
        """The quick half of `set_map`."""
        self._navigator_for("map").guidance.use_map(given)

    def set_goal(self, x: float, y: float, yaw: float | None = None) -> None:
        """Stop at a point, and with `yaw` at that heading. A goal that is refused leaves the old one in force."""
        self.set_waypoints([(x, y)], yaw)

    def set_waypoints(self, points: Sequence[Numbers], yaw: float | None = None) -> None:
        """Pass `points` (x, y) in order without stopping, and stop at the last."""
        navigator = self._navigator_for("goal")
        navigator.guidance.set_waypoints(points, yaw)
        navigator.set_off()
        self.loop.episode.set_off()

    def prepare_goal(self, x: float, y: float, given: "RoutedFloor | None" = None) -> None:
        """The slow half of `set_goal`, in the `given` map or else the present one. Another thread may call it."""
        if floor := given or self._navigator_for("goal").guidance.given:
            floor.check_goal((x, y))
            floor.distances((x, y))

    def cancel(self) -> None:
        """Drop the goal, and so stop."""
        self._navigator_for("goal").guidance.head_for(None)
        self.loop.episode.ended = None

    def set_tolerance(self, metres: float) -> None:
        """How near the goal the robot must stop."""
        self._navigator_for("goal").guidance.tolerance = checked(metres, "the goal tolerance", 0.05, 5)

    def set_lidar(self, x: float, y: float, yaw: float) -> None:
        """Where the lidar is mounted, from the axle's midpoint."""
        mounting = Pose(
            checked(x, "the lidar's x", -3, 3),
            checked(y, "the lidar's y", -3, 3),
            checked(yaw, "the lidar's yaw", -7, 7),
        )
        self._navigator_for("scans").senses.lidar.mounting = mounting

    def hindrance(self) -> Status | None:
        """What would have kept a navigating robot from driving at the latest step, whatever its goal. For dry runs."""
        if self.navigator is None or self.loop.estimate is None:
            return None
        return self.navigator.hindrance(self.loop.estimate, self.loop.options)

    def view(self) -> dict[str, Array]:
        """What the runtime knows of its surroundings, in the map's frame.

        The `route`, the latest `scan`'s returns and the live map's `obstacles` are points [N, 2], and the `movers` are
        as `movers` gives them. What it does not know is left out.
        """
        if self.navigator is None or self.loop.estimate is None:
            return {}
        return self.navigator.view(self.loop.estimate)

    def movers(self) -> Array:
        """The tracked movers [N, 4]: x, y and velocity in the map's frame."""
        if self.navigator is None or self.loop.estimate is None:
            return np.zeros((0, 4))
        return self.navigator.movers(self.loop.estimate)
