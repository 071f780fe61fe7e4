"""All that the robot knows of the floor: the given map and the live map, in one frame."""

import math

import numpy as np

from ..arrays import Array, Grid, Indices, Mask
from ..mapping.grids import Place, cells_at, clearance_of, crop
from ..mapping.live_map import SIGHT, LiveMap
from ..mapping.occupancy import Frame
from ..mapping.scans import Sweep
from .blocks import Blocks, coarsened
from .floor import RoutedFloor
from .size import Size

CELL = 0.05  # metres, without a given map
CHANGING = SIGHT + 1  # metres from the robot within which scans may have changed the blocks
REMEMBERED = 2.0  # metres within which obstacles are never forgotten
UNSET = -1


class Chart:
    """It is made with the robot at a `position` in the world. All later positions are along the axes of `frame`."""

    def __init__(self, given: RoutedFloor | None, size: Size, position: Array) -> None:
        x, y = position
        self.given = given
        self.size = size
        self.frame = given.floor.frame if given else Frame(CELL, (round(x), round(y), 0.0))
        self.block = given.block if given else size.block(CELL)
        self.live: LiveMap | None = None
        """None until the first scan."""
        self.scans = 0
        self.blocks: Grid = np.zeros((Blocks.size, 0, 0), np.float32)
        """The `Blocks` of the live map's square."""
        self.blocks_low: Indices = np.zeros(2, int)

    @property
    def cell(self) -> float:
        return self.frame.cell

    @property
    def block_side(self) -> float:
        return self.block * self.cell

    def with_map(self, given: RoutedFloor, position: Array) -> "Chart":
        """A chart of another map, with what the scans have shown around the robot's `position` in the world."""
        other = Chart(given, given.size, position)
        if self.live is not None:
            other.live = self.live.redrawn(self.frame, other.frame, other.block, other.frame.local(position))
            other._lay_blocks(other.live)
        return other

    def see(self, sweep: Sweep, fixed: Mask, position: Array) -> None:
        """Take in a scan from the robot at `position`, of whose returns those that are `fixed` become obstacles."""
        if self.live is None:
            self.live = LiveMap(self.cell, self.block, position)
            self._lay_blocks(self.live)
        elif self.live.follow(position):
            self._move_blocks(self.live)
        self.live.stand_at(position, self.size.radius + 2 * self.cell)
        self.live.add(sweep, fixed)
        self.scans += 1

    def forget_far_obstacles(self, position: Array) -> None:
        if self.live is not None:
            self.live.forget_beyond(position, REMEMBERED)
            self._lay_blocks(self.live)

    def free(self, low: Indices, shape: Place) -> Mask:
        """Where routes may lead: unseen space too, but never the given map's walls and unknown cells."""
        free = crop(self.given.floor.free, low, shape, False) if self.given else np.ones(shape, bool)
        return free if self.live is None else free & ~self.live.occupied(low, shape)

    def refresh_blocks(self, position: Array, size: Size) -> None:
        """Bring the blocks around a position up to date with the live map, for a robot of this `size`."""
        middle = cells_at(position, self.block_side)
        changing = math.ceil(CHANGING / self.block_side)
        rim = math.ceil(size.reach / self.block_side)  # whose obstacles bear on the clearance within
        cells = (2 * (changing + rim) + 1) * self.block
        free = self.free((middle - changing - rim) * self.block, (cells, cells))
        fresh = coarsened(clearance_of(free, self.cell, size.reach, depth=0), self.block, size)
        rows, columns = (slice(index - changing, index + changing + 1) for index in middle - self.blocks_low)
        self.blocks[:, rows, columns] = fresh[:, rim:-rim, rim:-rim]

    def _lay_blocks(self, live: LiveMap) -> None:
        """The live map's blocks begin as the given map's, or as open floor."""
        count = live.size // self.block
        self.blocks_low = live.low // self.block
        if self.given:
            self.blocks = crop(self.given.blocks, self.blocks_low, (count, count), 0)
        else:
            self.blocks = np.ones((Blocks.size, count, count), np.float32)

    def _move_blocks(self, live: LiveMap) -> None:
        """Lay the blocks of a square that has moved, keeping those that it still covers."""
        old = self.blocks
        old_low = self.blocks_low
        self._lay_blocks(live)
        kept = crop(old, self.blocks_low - old_low, Blocks(old).weight.shape, UNSET)
        self.blocks = np.where(kept == UNSET, self.blocks, kept)
