"""A given map, prepared for routes to any goal."""

import numpy as np

from ..arrays import Grid, Numbers
from ..errors import RobolearnError
from ..mapping.grids import clearance_of, crop
from ..mapping.occupancy import MOST_CELLS, Floor, OccupancyMap
from ..motion import POSITION
from .blocks import Blocks, block_graph, block_seeds, coarsened
from .graph import TIGHT
from .size import Size

RECENT_GOALS = 8  # whose distances are kept
HUGE = MOST_CELLS / 4  # cells, from which clearance is worked out only as far as tight places need it


class RoutedFloor:
    """A map in blocks, for a robot of this `size`. Its unknown cells count as walls."""

    def __init__(self, floor: Floor, size: Size) -> None:
        self.floor = floor
        self.size = size
        self.block = size.block(floor.cell, floor.free.size)
        reach = size.reach if floor.free.size < HUGE else size.roomy + TIGHT
        self.blocks = coarsened(clearance_of(floor.free, floor.cell, reach, depth=0), self.block, size)
        if not Blocks(self.blocks).weight.any() and floor.occupancy.unknown is None:
            raise RobolearnError("the robot fits nowhere in the map")
        self._graph = block_graph(self.blocks, self.block * floor.cell)
        self._recent: dict[tuple[float, ...], Grid] = {}
        self._explorable: dict[tuple[float, ...], RoutedFloor] = {}

    @classmethod
    def of(cls, occupancy: OccupancyMap, size: Size) -> "RoutedFloor":
        return cls(Floor(occupancy, merge=True), size)

    def block_of(self, point: Numbers) -> tuple[int, int]:
        """The row and column of the block in which a point of the world lies."""
        row, column = self.floor.frame.cell_of(point)
        return row // self.block, column // self.block

    def distances(self, goal: Numbers) -> Grid:
        """The path distance from each block to a goal. It is infinite everywhere if the robot fits nowhere near."""
        point = tuple(goal[POSITION])
        if (found := self._recent.get(point)) is None:
            found = self._graph.distances(block_seeds(self._graph, self.floor.frame.local(point), self.size))
            # The dict is replaced and never changed, as another thread may be preparing a goal.
            self._recent = dict([*self._recent.items(), (point, found)][-RECENT_GOALS:])
        return found

    def distance_between(self, start: Numbers, goal: Numbers) -> float:
        """The cost of the way between two points, through blocks; infinite if there is none."""
        row, column = self.block_of(start)
        return float(crop(self.distances(goal), (row - 1, column - 1), (3, 3), np.inf).min())

    def check_goal(self, goal: Numbers) -> None:
        """Raise `RobolearnError` unless the robot fits at a goal, or may turn out to once it has seen the place."""
        occupancy = self.floor.occupancy
        is_in_doubt = self.floor.contains(goal) and occupancy.is_unknown_near(goal, self.size.roomy)
        floor = self.explorable(goal).floor if is_in_doubt else self.floor
        floor.checked(goal, "goal", self.size.needed)

    def has_known_way(self, start: Numbers, goal: Numbers) -> bool:
        """Whether the robot gets from one point to another without entering unknown space."""
        ends_are_known = not any(self.floor.occupancy.is_unknown_near(end, self.size.roomy) for end in (start, goal))
        return ends_are_known and self.distance_between(start, goal) < np.inf

    def explorable(self, goal: Numbers) -> "RoutedFloor":
        """This map with its unknown space taken as free, as far out as a way to the goal may lead."""
        point = tuple(goal[POSITION])
        if (found := self._explorable.get(point)) is None:
            try:
                found = RoutedFloor.of(self.floor.occupancy.with_unknown_free(point), self.size)
            except RobolearnError:  # the goal is too far out
                found = self
            self._explorable = {point: found}
        return found
