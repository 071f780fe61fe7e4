"""Imports PyBullet without the banner that it prints on file descriptor 2, and plugs a leak in its bindings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_spare_rows: list[list[float]] = []


@contextmanager
def silenced(descriptor: int) -> Iterator[None]:
    """Discard what C code writes to a file descriptor."""
    saved = os.dup(descriptor)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), descriptor)
            yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)


@contextmanager
def lent(array: NDArray[np.generic]) -> Iterator[list]:
    """An array [N] or [N, 3] as a list for one call.

    PyBullet never releases a list of points or indices, nor its rows. So the list is emptied, and the rows are reused.
    """
    items = array.tolist()
    for index in range(min(len(items), len(_spare_rows)) if array.ndim == 2 else 0):
        row = _spare_rows.pop()
        row[:] = items[index]
        items[index] = row
    try:
        yield items
    finally:
        _spare_rows.extend(items if array.ndim == 2 else [])
        items.clear()


with silenced(2):
    import pybullet

__all__ = ["lent", "pybullet", "silenced"]

# Collision groups. Wheels and casters meet only the floor, so the chassis alone is the footprint.
FLOOR = 1
WHEELS = 2
CHASSIS = 4
OBSTACLE = 8
