"""The control loop of navigate: it holds the map and the goal, and hands the policy the fields around the robot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robolearn.errors import RobolearnError
from robolearn.navigation.route import FloorPlan, OccupancyMap
from robolearn.runtime.loop import ControlLoop

WINDOW = 4.0  # metres from the robot to each edge of the fields that the policy gets


class NavigationLoop(ControlLoop):
    _plan: FloorPlan | None = None
    _goal: Sequence[float] | None = None

    def set_map(self, grid: Any, resolution: float, origin: Sequence[float]) -> None:
        """Navigate in another map. `grid` [rows, columns] is true where free, and has row 0 at the bottom."""
        occupancy, old = OccupancyMap(np.asarray(grid, bool), resolution, tuple(origin)), self._plan
        if old is None or occupancy[1:] != old.occupancy[1:] or not np.array_equal(grid, old.occupancy.free):
            self.set_plan(FloorPlan(occupancy, self.about["radius"]))

    def set_plan(self, plan: FloorPlan) -> None:
        plan.prepare()
        self._plan, self._goal = plan, None

    def set_goal(self, x: float, y: float) -> None:
        """Head for another goal. One that is refused raises `ValueError` and leaves the old goal in force."""
        if self._plan is None:
            raise RobolearnError("a goal needs a map")
        self._fields = self._plan.fields((x, y))
        self._goal, self._ended, self._fresh[1] = (x, y), None, 1

    def _surroundings(self, motion: NDArray[np.float64]) -> dict[str, Any] | str:
        plan = self._plan
        if plan is None or self._goal is None:
            return "no goal"
        if self._fresh[1] and not plan.leads_to(motion[0], self._goal):
            return "unreachable"
        (row, column), half = plan.cell_of(motion[0]), round(WINDOW / plan.cell)
        span, centre = np.arange(-half, half + 1), plan.points(np.array(row), np.array(column))
        clearance, distance = self._fields.take(row + span, 1, mode="clip").take(column + span, 2, mode="clip")
        return {
            "motion": motion - [*centre, 0, 0, 0],
            "context": [*(self._goal - centre), 0, 0, 0],
            "clearance_grid": clearance,
            "distance_grid": distance,
            "to_unit": np.pad(plan.turn / ((half + 0.5) * plan.cell), ((0, 0), (0, 1))),
        }
