"""A map that grows as the robot drives, as a SLAM node's does."""

import math

import numpy as np
from numpy.typing import NDArray

from robolearn.robot.chance import Chance
from robolearn.runtime.arrays import Array
from robolearn.runtime.geometry import Pose
from robolearn.runtime.mapping.grids import cells_at, corner_of
from robolearn.worlds.plan import FloorPlan

RAY_ANGLE = 0.006  # radians between two rays
FARTHEST = 8.0  # metres within which it maps
BLIPS = 2  # free cells that each map shows as occupied
BLIP_FREE = 1.0  # metres around the robot in which there is none
UNKNOWN = -1
OCCUPIED = 100


class GrowingMap:
    """The part of a `plan` that a lidar of this `span` and `reach` has shown."""

    def __init__(self, plan: FloorPlan, span: float, reach: float, chance: Chance) -> None:
        self._plan = plan
        self._bearings = np.arange(-span / 2, span / 2, RAY_ANGLE)
        self._ranges = np.arange(0, min(reach, FARTHEST), 0.7 * plan.cell)
        self._seen = np.zeros_like(plan.free)
        self._draw = np.random.default_rng(chance.seed)

    def grown(self, lidar: Pose) -> tuple[NDArray[np.int8], float, Pose]:
        """The arguments of `set_map`, after a look from the `lidar`'s pose. The grid is cut down to what is known."""
        plan = self._plan
        self._look(lidar)
        grid = np.where(self._seen, OCCUPIED * ~plan.free, UNKNOWN).astype(np.int8)
        for row, column in self._draw.choice(np.argwhere(self._seen), BLIPS):
            if math.dist(plan.frame.points(row, column), lidar.position) > BLIP_FREE:
                grid[row, column] = OCCUPIED
        (bottom, top), (left, right) = (np.flatnonzero(self._seen.any(axis))[[0, -1]] for axis in (1, 0))
        x, y = plan.frame.world(corner_of(np.array([bottom, left]), plan.cell)).tolist()
        return grid[bottom : top + 1, left : right + 1], plan.cell, Pose(x, y, plan.frame.origin.yaw)

    def _look(self, lidar: Pose) -> None:
        plan = self._plan
        angles = lidar.yaw + self._bearings[:, None]
        points: Array = self._ranges[:, None] * np.stack([np.cos(angles), np.sin(angles)], -1) + lidar.position
        cells = cells_at(plan.frame.local(points), plan.cell).clip(0, np.array(plan.free.shape) - 1)
        rows, columns = np.moveaxis(cells, -1, 0)
        is_wall = ~plan.free[rows, columns]
        is_reached = is_wall.cumsum(1) - is_wall == 0
        self._seen[rows[is_reached], columns[is_reached]] = True
