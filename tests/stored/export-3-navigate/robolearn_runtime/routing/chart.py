"""All that the robot knows of the floor: the given map and the live map, in one frame."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Grid, Indices, Mask
from ..body import Body
from ..geometry import Pose
from ..mapping.grids import Place, block_disc, cells_at, clearance_of, corner_of, crop
from ..mapping.live_map import SIGHT, LiveMap
from ..mapping.occupancy import Frame
from ..sensing.people import BODY_RADIUS
from ..sensing.senses import View
from .blocks import Blocks, coarsened
from .floor import RoutedFloor
from .size import Size

CELL = 0.05  # metres, without a given map
CHANGING = SIGHT + 1  # metres from the robot within which scans may have changed the blocks
CARRIED_OVER = 14.0  # metres within which routes allow at once for the obstacles seen under another map
MAP_ERROR = 3  # cells by which a given map may misplace a thing
POST_BERTH = 0.22  # metres around a thing that may be a leg
UNSET = -1


class StandingRoom(NamedTuple):
    """The room that is kept for somebody who stands."""

    centre: Array
    radius: float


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
        self._view: View | None = None
        self._people: list[StandingRoom] = []
        self._posts: list[StandingRoom] = []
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
            other.refresh_blocks(other.frame.local(position), given.size, wary=False, within=CARRIED_OVER)
        return other

    def see(self, view: View, pose: Pose, body: Body) -> None:
        """Take in a scan from the robot at `pose`."""
        position = pose.position
        if self.live is None:
            self.live = LiveMap(self.cell, self.block, position)
            self._lay_blocks(self.live)
        elif self.live.follow(position):
            self._move_blocks(self.live)
        self.live.stand_at(position, self.size.radius + 2 * self.cell)
        self.live.add(view.sweep, view.fixed)
        self._note_people(self.live, view, pose, body)
        self._view = view
        self.scans += 1

    def _note_people(self, live: LiveMap, view: View, pose: Pose, body: Body) -> None:
        """What may be legs is taken for a person if a given map shows nothing there, and is in doubt without one."""
        posts = view.posts
        self._people = _rooms(view.people, BODY_RADIUS, pose, body)
        if self.given is None:
            stands_alone = [] if view.in_a_thicket else [not live.is_part_of_a_wall(post) for post in posts.T]
            self._posts = _rooms(posts[:, np.flatnonzero(stands_alone)], POST_BERTH, pose, body)
        elif posts.size:
            side = 2 * MAP_ERROR + 1
            corners = cells_at(posts.T, self.cell) - MAP_ERROR
            is_new = [crop(self.given.floor.free, corner, (side, side), False).all() for corner in corners]
            self._people += _rooms(posts[:, is_new], BODY_RADIUS, pose, body)

    def forget_unseen_obstacles(self) -> None:
        """Keep only those of the latest scan, as the others may have gone while out of sight."""
        if self.live is not None and self._view is not None:
            self.live.forget_obstacles()
            self.live.add(self._view.sweep, self._view.fixed)
            self._lay_blocks(self.live)

    def free(self, low: Indices, shape: Place, wary: bool = False) -> Mask:
        """Where routes may lead: unseen space too, but never the given map's walls, nor close to somebody.

        A `wary` route keeps off what may be somebody, too.
        """
        free = crop(self.given.floor.free, low, shape, False) if self.given else np.ones(shape, bool)
        if self.live is not None:
            free &= ~self.live.occupied(low, shape)
        for centre, radius in [*self._people, *self._posts] if wary else self._people:
            block_disc(free, centre - corner_of(low, self.cell), radius, self.cell)
        return free

    def refresh_blocks(self, position: Array, size: Size, wary: bool, within: float = CHANGING) -> None:
        """Bring the blocks around a position up to date with the live map, for a robot of this `size`."""
        middle = cells_at(position, self.block_side)
        changing = math.ceil(within / self.block_side)
        rim = math.ceil(size.reach / self.block_side)  # whose obstacles bear on the clearance within
        cells = (2 * (changing + rim) + 1) * self.block
        free = self.free((middle - changing - rim) * self.block, (cells, cells), wary)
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


def _rooms(places: Array, radius: float, pose: Pose, body: Body) -> list[StandingRoom]:
    """Around `places` [2, N]. None reaches into the robot at `pose`, which must be able to leave."""
    if not places.size:
        return []
    return list(map(StandingRoom, places.T, body.distance_from(np.array(pose), places).clip(0, radius).tolist()))
