"""Imports PyBullet without the banner that it prints on file descriptor 2."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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


with silenced(2):
    import pybullet

__all__ = ["pybullet", "silenced"]

# Collision groups. Wheels and casters meet only the floor, so the chassis alone is the footprint.
FLOOR, WHEELS, CHASSIS, OBSTACLE = 1, 2, 4, 8
