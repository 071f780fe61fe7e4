"""A given map, prepared for routes to any goal."""

from ..arrays import Grid, Numbers
from ..errors import RobolearnError
from ..mapping.grids import clearance_of
from ..mapping.occupancy import MOST_CELLS, Floor, OccupancyMap
from ..motion import POSITION
from .blocks import Blocks, block_graph, block_seeds, coarsened
from .graph import TIGHT
from .size import Size

RECENT_GOALS = 8  # whose distances are kept
HUGE = MOST_CELLS / 4  # cells, from which clearance is worked out only as far as tight places need it


class RoutedFloor:
    """A map in blocks, for a robot of this `size`."""

    def __init__(self, floor: Floor, size: Size) -> None:
        self.floor = floor
        self.size = size
        self.block = size.block(floor.cell, floor.free.size)
        reach = size.reach if floor.free.size < HUGE else size.roomy + TIGHT
        self.blocks = coarsened(clearance_of(floor.free, floor.cell, reach, depth=0), self.block, size)
        if not Blocks(self.blocks).weight.any():
            raise RobolearnError("the robot fits nowhere in the map")
        self._graph = block_graph(self.blocks, self.block * floor.cell)
        self._recent: dict[tuple[float, ...], Grid] = {}

    @classmethod
    def of(cls, occupancy: OccupancyMap, size: Size) -> "RoutedFloor":
        return cls(Floor(occupancy, merge=True), size)

    def block_of(self, point: Numbers) -> tuple[int, int]:
        """The row and column of the block in which a point of the world lies."""
        row, column = self.floor.frame.cell_of(point)
        return row // self.block, column // self.block

    def distances(self, goal: Numbers) -> Grid:
        """The path distance from each block to a goal. Raises `RobolearnError` if the robot does not fit there."""
        point = tuple(goal[POSITION])
        if (found := self._recent.get(point)) is None:
            self.floor.checked(point, "goal", self.size.needed)
            found = self._graph.distances(block_seeds(self._graph, self.floor.frame.local(point), self.size))
            # The dict is replaced and never changed, as another thread may be preparing a goal.
            self._recent = dict([*self._recent.items(), (point, found)][-RECENT_GOALS:])
        return found
