"""Keeps the route to one goal up to date.

Three levels give the path distance, each taking its values at its edge from the one before: the given map in blocks,
once for each goal; with a lidar, the live map in blocks; and a window around the robot, cell by cell. Replanning
follows the count of steps, and the two lower levels take turns, so that no step pays for both.
"""

import math

import numpy as np

from ..arrays import Array, Indices, Numbers
from ..mapping.grids import cells_at, centre_of, clearance_of
from ..spec import NavigationSpec
from .aim import Aim
from .chart import Chart
from .coarse import CoarseRoute, through_given_map, through_live_map
from .graph import downhill
from .window import Window, planned_window

DRIFT = 0.8  # metres from the window's middle at which it is laid anew
FINE_EVERY = 0.5  # seconds between two plans of the window, with a lidar
COARSE_EVERY = 1.5  # and of the blocks
DETOUR = 0.4  # metres by which the route may grow, before the blocks are planned out of turn
WEDGE_AHEAD = 0.8  # metres along the route within which a gap that stops the robot lies
FORGET_AFTER = 4.0  # seconds without a route, after which obstacles out of sight are forgotten
FORGET_AGAIN_AFTER = 10.0  # further seconds


class Planner:
    """Plans at once from the robot's `position` to a `goal` in the world.

    All other positions are in metres along the axes of the chart's frame.
    """

    def __init__(self, spec: NavigationSpec, period: float, chart: Chart, goal: Numbers, position: Array) -> None:
        self._spec = spec
        self._period = period
        self._goal = goal
        self.lost_for = 0.0
        """Seconds without a route."""
        self._forget_after = FORGET_AFTER
        self._plan_in(chart, Aim(chart.frame.local(goal)), position)

    def move_to(self, chart: Chart, position: Array) -> None:
        """Go on in the chart of another map, with all that has been learned of the way."""
        gaps = tuple(chart.frame.local(self.chart.frame.world(gap)) for gap in self.aim.gaps)
        self._plan_in(chart, self.aim._replace(goal=chart.frame.local(self._goal), gaps=gaps), position)

    def _plan_in(self, chart: Chart, aim: Aim, position: Array) -> None:
        self.chart = chart
        self.aim = aim
        self._given_distance = chart.given.distances(self._goal) if chart.given else None
        self._half = math.ceil((self._spec.view + DRIFT) / chart.cell)  # cells from the window's middle to its edge
        self._fine_due_in = FINE_EVERY  # seconds
        self._coarse_due_in = COARSE_EVERY
        self._must_replan = False  # the blocks, at the next step
        if chart.live is None and self._given_distance is not None:
            self._coarse = CoarseRoute(self._given_distance)
        else:
            self._coarse = through_live_map(chart, aim, position, self._given_distance, None)
        self.window = self._planned_window(self._low_around(position))
        self._survey_room()
        self._watch_way(position)

    @property
    def middle(self) -> Array:
        """Of the window."""
        return centre_of(self.window.low + self._half, self.chart.cell)

    @property
    def half_side(self) -> float:
        """Metres from the window's middle to its edge."""
        return (self._half + 0.5) * self.chart.cell

    def update(self, position: Array) -> None:
        """Bring the window up to date for one more step."""
        self._fine_due_in -= self._period
        self._coarse_due_in -= self._period
        scanning = self.chart.live is not None
        low = self._low_around(position)
        drifted = np.abs(low - self.window.low).max() * self.chart.cell > DRIFT
        fine_due = drifted or (scanning and self._fine_due_in < 1e-6)
        coarse_due = self._coarse_due_in < 1e-6 and not fine_due

        if scanning and (self._must_replan or self._coarse.blocks is None):
            self._plan_coarse(position, None)
        elif scanning and coarse_due:
            self._plan_coarse(position, self._coarse)
        before = self.window
        if drifted:
            self.window = self._planned_window(low)
        elif fine_due:
            self._refresh_window()
        if scanning and self.window is not before:
            self._watch_for_detour(before, position)
        if drifted or self._surveyed != self.chart.scans:
            self._survey_room()
        self._watch_way(position)

    def close_gap(self, position: Array) -> bool:
        """Route round the tightest place just ahead, at which the robot is wedged. False if there is no other way."""
        cell = self.chart.cell
        ahead = self.window.way_from(position)[: round(WEDGE_AHEAD / cell)]
        clearances = self.window.clearance[tuple(ahead.T)]
        if clearances.min() >= self.chart.size.roomy + cell:
            return False
        gap = centre_of(ahead[clearances.argmin()] + self.window.low, cell)
        before = self.aim
        self._aim_anew(before._replace(gaps=(*before.gaps, gap)), position)
        if self.window.has_way_from(position):
            return True
        self._aim_anew(before, position)
        return False

    def route(self, position: Array) -> Array:
        """The way downhill from a position [N, 2], through the window and on through the blocks."""
        side = self.chart.block_side
        fine = centre_of(self.window.way_from(position) + self.window.low, self.chart.cell)
        if math.dist(fine[-1], self.aim.goal) <= 2 * side:
            return fine
        blocks = downhill(self._coarse.distance, cells_at(fine[-1], side) - self._coarse.low)
        return np.concatenate([fine, centre_of(blocks[1:] + self._coarse.low, side)])

    def _low_around(self, position: Array) -> Indices:
        return cells_at(position, self.chart.cell) - self._half

    def _aim_anew(self, aim: Aim, position: Array) -> None:
        self.aim = aim
        if self.chart.live is not None:
            self._plan_coarse(position, None if self._must_replan else self._coarse)
        elif self.chart.given is not None:
            self._coarse = through_given_map(self.chart.given, aim)
        self.window = self._planned_window(self.window.low)

    def _plan_coarse(self, position: Array, last: CoarseRoute | None) -> None:
        self._coarse = through_live_map(self.chart, self.aim, position, self._given_distance, last)
        self._coarse_due_in = COARSE_EVERY
        self._must_replan = False

    def _planned_window(self, low: Indices) -> Window:
        self._fine_due_in = FINE_EVERY
        cells = 2 * self._half + 1
        free = self.chart.free(low, (cells, cells), wary=self.aim.roomy)
        return planned_window(self._spec, self.chart, self.aim, self._coarse, low, free)

    def _refresh_window(self) -> None:
        """Plan the window again where it is, unless all that it was planned from is the same."""
        window = self.window
        self._fine_due_in = FINE_EVERY
        free = self.chart.free(window.low, window.free.shape, wary=self.aim.roomy)
        if window.onward is not self._coarse or not np.array_equal(free, window.free):
            self.window = planned_window(self._spec, self.chart, self.aim, self._coarse, window.low, free)

    def _survey_room(self) -> None:
        """Work out `room`, the clearance within the space known to be free. Without scans the map is trusted."""
        chart = self.chart
        window = self.window
        self._surveyed = chart.scans
        if chart.live is None:
            self.room = window.clearance
        else:
            known = chart.free(window.low, window.free.shape) & chart.live.known(window.low, window.free.shape)
            self.room = clearance_of(known, chart.cell, self._spec.braking_reach, depth=2)

    def _watch_for_detour(self, before: Window, position: Array) -> None:
        """Where the window has found the way shut, the blocks may know of a better one. The window follows at once."""
        is_news = self.window.onward is before.onward
        if is_news and self.window.distance_at(position) > before.distance_at(position) + DETOUR:
            self._coarse_due_in = self._period
            self._fine_due_in = 2 * self._period

    def _watch_way(self, position: Array) -> None:
        """Without a route under a lidar, first take any gap that fits, and then doubt what is out of sight."""
        self.lost_for = 0.0 if self.window.has_way_from(position) else self.lost_for + self._period
        if not self.lost_for:
            self._forget_after = FORGET_AFTER
        if self.chart.live is None:
            return
        if self.lost_for > FINE_EVERY and self.aim.is_choosy:
            self.aim = Aim(self.aim.goal, roomy=False)
            self._must_replan = True
        if self.lost_for > self._forget_after:
            self.chart.forget_unseen_obstacles()
            self._forget_after += FORGET_AGAIN_AFTER
            self._must_replan = True
