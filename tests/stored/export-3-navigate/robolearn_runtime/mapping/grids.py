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


def first_in_each_cell(points: Array, side: float) -> Indices:
    """The numbers of those `points` [2, N] that no earlier one shares a cell of this `side` with, in order."""
    x, y = np.floor(points / side)
    _, numbers = np.unique(x + 1j * y, return_index=True)
    return np.sort(numbers)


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


def block_disc(free: Mask, centre: Array, radius: float, side: float) -> None:
    """Mark as not `free` the cells whose centres lie in a disc. Its `centre` is measured from the grid's corner."""
    low = np.clip(cells_at(centre - radius, side), 0, free.shape)
    high = np.clip(cells_at(centre + radius, side) + 1, 0, free.shape)
    dy, dx = ((np.arange(first, stop) + 0.5) * side - at for first, stop, at in zip(low, high, centre[::-1]))
    free[tuple(map(slice, low, high))] &= np.hypot(dx, dy[:, None]) > radius


def blocks_of(grid: NDArray[Cell], size: int, fill: float) -> NDArray[Cell]:
    """A grid as square blocks [rows, size, columns, size], filled up at its far edges."""
    rows, columns = (math.ceil(cells / size) for cells in grid.shape)
    return crop(grid, (0, 0), (rows * size, columns * size), fill).reshape(rows, size, columns, size)


def distance_within(free: Mask, most: int) -> Grid:
    """Each cell's distance to the nearest that is not `free`, in cells and at most `most`.

    It is an exact distance transform that gives up beyond `most`, and so takes a fraction of the time and memory.
    """
    integers = np.uint8 if 2 * most * most < 256 else np.int16
    along_rows = np.square(_distance_along_rows(free, most), dtype=integers)
    squares = along_rows.copy()
    for shift in range(1, min(most, len(free))):
        shifted = along_rows + integers(shift * shift)
        np.minimum(squares[:-shift], shifted[shift:], out=squares[:-shift])
        np.minimum(squares[shift:], shifted[:-shift], out=squares[shift:])
    return np.sqrt(squares, dtype=np.float32)


def _distance_along_rows(free: Mask, most: int) -> NDArray[np.uint8]:
    """Each cell's distance to the nearest in its row that is not `free`, at most `most`."""
    rows, columns = free.shape
    padded = np.full((rows, columns + most), most, np.uint8)  # so that no row reaches into the next
    np.multiply(free, np.uint8(most), out=padded[:, :columns])
    line = padded.ravel()
    shift = 1
    while shift < most:  # each pass doubles the reach
        shifted = line + np.uint8(shift)
        np.minimum(line[:-shift], shifted[shift:], out=line[:-shift])
        np.minimum(line[shift:], shifted[:-shift], out=line[shift:])
        shift *= 2
    return padded[:, :columns]


def clearance_of(free: Mask, cell: float, reach: float, depth: int = 4) -> Grid:
    """The signed distance to the edge of free space in metres, up to `reach` in it and `depth` cells beyond it."""
    cells = distance_within(free, min(math.ceil(reach / cell) + 1, FARTHEST_CELLS))
    if depth:
        cells -= distance_within(~free, depth)
    cells -= np.where(free, np.float32(0.5), np.float32(-0.5 if depth else 0.5))  # from centres to edges
    return np.multiply(cells, np.float32(cell), out=cells)
