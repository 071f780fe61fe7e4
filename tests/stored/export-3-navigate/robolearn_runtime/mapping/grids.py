"""Grids of square cells. Points are (x, y) and cells are (row, column), so the two run in opposite orders."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, Cell, Grid, Indices, Mask, Numbers

Place = Sequence[int] | Indices
"""A row and a column, or a grid's numbers of rows and columns."""

FARTHEST_CELLS = 127  # whose square still fits in 16 bits with another added


def cells_at(points: Numbers, side: float) -> Indices:
    """The cells [..., 2] of this `side` in which points [..., 2] lie."""
    return np.floor(np.asarray(points)[..., ::-1] / side).astype(int)


def corner_of(cells: Indices, side: float) -> Array:
    """The lower left corners [..., 2] of cells [..., 2]."""
    return cells[..., ::-1].astype(float) * side


def centre_of(cells: Indices, side: float) -> Array:
    return (cells[..., ::-1] + 0.5) * side


def crop(grid: NDArray[Cell], low: Place, shape: Place, fill: float) -> NDArray[Cell]:
    """The part of a grid [..., rows, columns] from the cell `low` on, with `fill` wherever that lies outside."""
    *sheets, rows, columns = grid.shape
    row, column = low
    height, width = shape
    part = np.full((*sheets, height, width), fill, grid.dtype)
    bottom = max(row, 0)
    top = min(row + height, rows)
    left = max(column, 0)
    right = min(column + width, columns)
    if bottom < top and left < right:
        part[..., bottom - row : top - row, left - column : right - column] = grid[..., bottom:top, left:right]
    return part


def blocks_of(grid: NDArray[Cell], size: int, fill: float) -> NDArray[Cell]:
    """A grid as square blocks [rows, size, columns, size], filled up at its far edges."""
    rows, columns = (math.ceil(cells / size) for cells in grid.shape)
    return crop(grid, (0, 0), (rows * size, columns * size), fill).reshape(rows, size, columns, size)


def distance_within(free: Mask, most: int) -> Grid:
    """Each cell's distance to the nearest that is not `free`, in cells and at most `most`.

    It is an exact distance transform that gives up beyond `most`, and so takes a fraction of the time and memory.
    """
    squares = np.multiply(free, most * most, dtype=np.int16)
    for lines in (squares, squares.T):
        source = lines.copy(order="K")
        for shift in range(1, min(most, len(lines))):
            shifted = source + np.int16(shift * shift)
            np.minimum(lines[:-shift], shifted[shift:], out=lines[:-shift])
            np.minimum(lines[shift:], shifted[:-shift], out=lines[shift:])
    return np.sqrt(squares, dtype=np.float32)


def clearance_of(free: Mask, cell: float, reach: float, depth: int = 4) -> Grid:
    """The signed distance to the edge of free space in metres, up to `reach` in it and `depth` cells beyond it."""
    cells = distance_within(free, min(math.ceil(reach / cell) + 1, FARTHEST_CELLS))
    if depth:
        cells -= distance_within(~free, depth)
    cells -= np.where(free, np.float32(0.5), np.float32(-0.5 if depth else 0.5))  # from centres to edges
    return np.multiply(cells, np.float32(cell), out=cells)
