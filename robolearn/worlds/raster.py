"""From shapes to an occupancy map."""

from collections.abc import Sequence

import numpy as np

from robolearn.robot.scenery import Area, Disc, Shape, corners
from robolearn.runtime.arrays import Array, Mask
from robolearn.runtime.geometry import axes_at
from robolearn.runtime.mapping.occupancy import OccupancyMap
from robolearn.runtime.routing.blocks import HALF_DIAGONAL


def rasterised(shapes: Sequence[Shape], area: Area, cell: float) -> OccupancyMap:
    """A map of `area` in which the cells whose centres lie in a shape are blocked. No shape is thinner than a cell."""
    origin = np.array([area.left, area.bottom])
    rows = round((area.top - area.bottom) / cell)
    columns = round((area.right - area.left) / cell)
    free = np.ones((rows, columns), bool)
    for shape in shapes:
        outline = (np.array(corners(shape)) - origin) / cell
        left, bottom = np.clip(outline.min(0), 0, (columns, rows)).astype(int)
        right, top = np.clip(outline.max(0) + 1, 0, (columns, rows)).astype(int)
        y, x = (np.mgrid[bottom:top, left:right] + 0.5) * cell
        free[bottom:top, left:right] &= ~_inside(shape, x + (area.left - shape.x), y + (area.bottom - shape.y), cell)
    return OccupancyMap(free, cell, (*origin, 0.0))


def _inside(shape: Shape, dx: Array, dy: Array, cell: float) -> Mask:
    """Which points, given from a shape's centre, lie in it."""
    if isinstance(shape, Disc):
        return np.hypot(dx, dy) <= max(shape.radius, HALF_DIAGONAL * cell)
    along, across = axes_at(shape.yaw).inward(dx, dy)
    return (2 * np.abs(along) <= max(shape.length, cell)) & (2 * np.abs(across) <= max(shape.width, cell))
