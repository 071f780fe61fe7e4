"""What the lidar has shown: obstacles, and the space known to be free. It covers a square that follows the robot."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..arrays import Array, Indices, Mask, Numbers
from ..sensing.sweep import Sweep
from .grids import Place, cells_at, centre_of, crop
from .occupancy import Frame

SIDE = 100.0  # metres
EDGE = 25.0  # metres from the square's edge at which it is moved
SIGHT = 6.0  # metres within which scans are mapped
NEAR = 3.0  # metres within which every scan frees space
FAR_EVERY = 5  # scans that share out the rows beyond that
PERSISTENCE = 3  # scans that must see through an obstacle for it to go
WALL = 0.35  # metres for which an obstacle must go on unbroken, to be no post
DEPTH = 0.3  # of a cell, by which a return is taken deeper: the obstacle lies behind its surface


class Patch(NamedTuple):
    """A square of a live map's cells."""

    cells: tuple[slice, slice]
    x: Array  # [columns] of their centres
    y: Array  # [rows, 1]

    def some_rows(self, remainder: int, every: int) -> "Patch":
        """Those whose number leaves this `remainder`."""
        rows, columns = self.cells
        skipped = (remainder - rows.start) % every
        return Patch((slice(rows.start + skipped, rows.stop, every), columns), self.x, self.y[skipped::every])


class LiveMap:
    """Positions are in metres along the axes of the chart's frame. The square moves by whole blocks of cells."""

    def __init__(self, cell: float, block: int, position: Numbers) -> None:
        self.cell = cell
        self.block = block
        self.size = block * math.ceil(SIDE / cell / block)
        self.low = self._corner_around(position)
        """The row and column of the square's first cell."""
        self.evidence = np.zeros((self.size, self.size), np.uint8)
        """How many more scans must see through each cell for it to count as free."""
        self.seen = np.zeros((self.size, self.size), bool)
        self._scans = 0
        self.lower_left = np.array(position, float)
        self.upper_right = np.array(position, float)
        """With `lower_left`, the bounds of where the robot has been."""

    def _corner_around(self, position: Numbers) -> Indices:
        corner = (np.asarray(position)[::-1] / self.cell - self.size / 2).astype(int)
        return corner // self.block * self.block

    def _around(self, position: Numbers, radius: float) -> Patch:
        """The cells within `radius` of a position along each axis."""
        middle = cells_at(position, self.cell)
        half = math.ceil(radius / self.cell)
        y, x = ((np.arange(index - half, index + half + 1) + 0.5) * self.cell for index in middle)
        rows, columns = (slice(index - half, index + half + 1) for index in middle - self.low)
        return Patch((rows, columns), x, y[:, None])

    def follow(self, position: Numbers) -> bool:
        """Move the square if the robot nears its edge, forgetting what falls outside. Returns whether it moved."""
        self.lower_left = np.minimum(self.lower_left, position)
        self.upper_right = np.maximum(self.upper_right, position)
        low = self._corner_around(position)
        shift = low - self.low
        if np.abs(shift).max() * self.cell < SIDE / 2 - EDGE:
            return False
        self.evidence = crop(self.evidence, shift, self.evidence.shape, 0)
        self.seen = crop(self.seen, shift, self.seen.shape, False)
        self.low = low
        return True

    def stand_at(self, position: Numbers, radius: float) -> None:
        """Let the controller count on the ground around the robot, which no lidar may see. The guard does not."""
        x, y = position
        patch = self._around(position, radius)
        self.seen[patch.cells] |= np.hypot(patch.x - x, patch.y - y) < radius

    def add(self, sweep: Sweep, fixed: Mask) -> None:
        """Take in a scan. Only the returns that are `fixed` [M] become obstacles."""
        self._free(sweep, self._around(sweep.position, min(sweep.reach, NEAR)))
        if sweep.reach > NEAR:
            self._free(sweep, self._around(sweep.position, min(sweep.reach, SIGHT)).some_rows(self._scans, FAR_EVERY))
        self._scans += 1

        near = sweep.ranges < SIGHT - self.cell
        points = sweep.points[:, near].T
        deeper = points + (points - sweep.position) * (DEPTH * self.cell / sweep.ranges[near, None])
        rows, columns = (cells_at(deeper, self.cell) - self.low).T
        stays = fixed[near]
        self.evidence[rows[stays], columns[stays]] = PERSISTENCE
        # Routes pass through a mover, but the robot must not: it may be an obstacle that was taken for one.
        self.seen[rows[~stays], columns[~stays]] = False

    def _free(self, sweep: Sweep, patch: Patch) -> None:
        """Only the cells that are not yet known to be free are looked up in the `sweep`."""
        evidence = self.evidence[patch.cells]
        seen = self.seen[patch.cells]
        is_occupied = evidence > 0
        in_doubt = is_occupied | ~seen
        x, y = (np.broadcast_to(axis, seen.shape)[in_doubt] for axis in (patch.x, patch.y))
        free = np.zeros_like(seen)
        free[in_doubt] = sweep.fan.spare(x, y) > 0
        evidence -= free & is_occupied
        seen |= free

    def occupied(self, low: Indices, shape: Place) -> Mask:
        return crop(self.evidence, low - self.low, shape, 0) > 0

    def is_part_of_a_wall(self, point: Array) -> bool:
        """Whether the obstacle at a point [2] goes on unbroken for `WALL` metres, as that of a door's frame does."""
        half = math.ceil(WALL / self.cell)
        side = 2 * half + 1
        things, _ = ndimage.label(self.occupied(cells_at(point, self.cell) - half, (side, side)), np.ones((3, 3)))
        at_the_point = things[half - 1 : half + 2, half - 1 : half + 2]
        at_the_rim = np.concatenate([things[[0, -1]], things.T[[0, -1]]])
        return bool(np.isin(at_the_point[at_the_point > 0], at_the_rim).any())

    def known(self, low: Indices, shape: Place) -> Mask:
        return crop(self.seen, low - self.low, shape, False)

    def obstacles(self) -> Array:
        """The centres of the occupied cells [N, 2]."""
        cells = np.stack(np.divmod(np.flatnonzero(self.evidence > 0), self.size), 1)
        return centre_of(cells + self.low, self.cell)

    def forget_obstacles(self) -> None:
        """Their places become unseen space."""
        self.seen &= self.evidence == 0
        self.evidence.fill(0)

    def redrawn(self, own_frame: Frame, frame: Frame, block: int, position: Numbers) -> "LiveMap":
        """A live map in another `frame`, with the obstacles, and the free space within sight of a `position` there."""
        other = LiveMap(frame.cell, block, position)
        patch = other._around(position, SIGHT)
        points = own_frame.local(frame.world(np.stack(np.broadcast_arrays(patch.x, patch.y), -1)))
        rows, columns = np.moveaxis(np.clip(cells_at(points, self.cell) - self.low, 0, self.size - 1), -1, 0)
        other.seen[patch.cells] = self.seen[rows, columns]
        cells = cells_at(frame.local(own_frame.world(self.obstacles())), frame.cell) - other.low
        rows, columns = cells[((cells >= 0) & (cells < other.size)).all(1)].T
        other.evidence[rows, columns] = PERSISTENCE
        return other
