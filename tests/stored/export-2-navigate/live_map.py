"""What the lidar has shown: obstacles, and the space known to be free. It covers a square that follows the robot."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .scans import Sweep
from .grids import Mask, crop

SIDE, EDGE = 100.0, 25.0  # metres: the square's side, and how near its edge the robot gets before it is moved
SIGHT = 6.0  # metres within which scans are mapped
PERSISTENCE = 3  # scans that must see through an obstacle for it to go
DEPTH = 0.3  # of a cell, by which a return is taken deeper: the obstacle lies behind its surface


class LiveMap:
    """Cells are those of the navigator's frame, and `low` is the row and column of the first."""

    def __init__(self, cell: float, block: int, position: Sequence[float]) -> None:
        self.cell, self.block = cell, block
        self.size = block * math.ceil(SIDE / cell / block)
        self.low = self._corner(position)
        self.evidence, self.seen = np.zeros((self.size, self.size), np.uint8), np.zeros((self.size, self.size), bool)
        self.bounds = np.array([position[:2], position[:2]], float)
        """The lower left and upper right of where the robot has been."""

    def _corner(self, position: Sequence[float]) -> NDArray[np.int64]:
        return (np.array([position[1], position[0]]) / self.cell - self.size / 2).astype(int) // self.block * self.block

    def around(self, position: Sequence[float], radius: float) -> tuple[tuple[slice, ...], Any, Any]:
        """The cells within `radius` of a position along each axis, with their x [columns] and y [rows, 1]."""
        middle, half = (
            np.floor(np.array([position[1], position[0]]) / self.cell).astype(int),
            math.ceil(radius / self.cell),
        )
        y, x = ((np.arange(each - half, each + half + 1) + 0.5) * self.cell for each in middle)
        return tuple(slice(each - half, each + half + 1) for each in middle - self.low), x, y[:, None]

    def follow(self, position: Sequence[float]) -> bool:
        """Move the square if the robot nears its edge, forgetting what falls outside. Returns whether it moved."""
        self.bounds = np.array([np.minimum(self.bounds[0], position[:2]), np.maximum(self.bounds[1], position[:2])])
        low = self._corner(position)
        if np.abs(low - self.low).max() * self.cell < SIDE / 2 - EDGE:
            return False
        self.evidence, self.seen = (crop(each, low - self.low, each.shape, 0) for each in (self.evidence, self.seen))
        self.low = low
        return True

    def stood_at(self, position: Sequence[float], radius: float) -> None:
        """Take the ground under the robot as free, as no lidar sees it."""
        part, x, y = self.around(position, radius)
        self.seen[part] |= np.hypot(x - position[0], y - position[1]) < radius

    def add(self, sweep: Sweep, fixed: Mask) -> None:
        """Take in a scan. Only the returns that are `fixed` [N] become obstacles."""
        part, x, y = self.around(sweep.pose, min(sweep.reach, SIGHT))
        free, evidence = sweep.spare(x, y) > 0, self.evidence[part]
        self.seen[part] |= free
        evidence -= free & (evidence > 0)
        near = sweep.hit & (sweep.free < SIGHT - self.cell)
        rows, columns = (np.floor(sweep.ends(DEPTH * self.cell)[near, ::-1] / self.cell).astype(int) - self.low).T
        self.evidence[rows[fixed[near]], columns[fixed[near]]] = PERSISTENCE
        # Routes pass through a mover, but the robot must not: it may be an obstacle that was taken for one.
        self.seen[rows[~fixed[near]], columns[~fixed[near]]] = False

    def occupied(self, low: Any, shape: Sequence[int]) -> Mask:
        return crop(self.evidence, low - self.low, shape, 0) > 0

    def obstacles(self) -> NDArray[np.float64]:
        """The centres of the occupied cells [N, 2]."""
        return (np.stack(np.divmod(np.flatnonzero(self.evidence > 0), self.size), 1) + self.low + 0.5)[
            :, ::-1
        ] * self.cell

    def known(self, low: Any, shape: Sequence[int]) -> Mask:
        return crop(self.seen, low - self.low, shape, False)

    def forget_beyond(self, position: Sequence[float], radius: float) -> None:
        """Drop the obstacles that are farther off, as they may have gone while out of sight."""
        part, _, _ = self.around(position, radius)
        near = self.evidence[part].copy()
        self.seen &= self.evidence == 0
        self.evidence[:], self.evidence[part] = 0, near
