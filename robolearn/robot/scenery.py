"""What stands in a world. Tasks describe it; PyBullet builds it, and the pictures draw it."""

import math
from typing import NamedTuple

from robolearn.runtime.geometry import Pose

DISC_SIDES = 24


class Box(NamedTuple):
    """A rectangle given by its centre and its full size along x and y, then turned by `yaw`."""

    x: float
    y: float
    length: float
    width: float
    yaw: float = 0.0


class Disc(NamedTuple):
    x: float
    y: float
    radius: float


Shape = Box | Disc


def corners(shape: Shape) -> list[tuple[float, float]]:
    """A closed polygon, anticlockwise, that contains the shape."""
    if isinstance(shape, Box):
        middle = Pose(shape.x, shape.y, shape.yaw)
        signs = ((1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1))
        return [middle.point(ahead * shape.length / 2, left * shape.width / 2) for ahead, left in signs]
    reach = shape.radius / math.cos(math.pi / DISC_SIDES)
    angles = [side * math.tau / DISC_SIDES for side in range(DISC_SIDES + 1)]
    return [(shape.x + reach * math.cos(angle), shape.y + reach * math.sin(angle)) for angle in angles]


class Area(NamedTuple):
    """The part of the plane in which a task plays."""

    left: float
    right: float
    bottom: float
    top: float

    def walls(self, thickness: float = 0.1) -> list[Shape]:
        """Four walls whose inner faces bound this area."""
        x = (self.left + self.right) / 2
        y = (self.bottom + self.top) / 2
        length = self.right - self.left + thickness
        width = self.top - self.bottom + thickness
        return [
            *(Box(x, y + side * width / 2, length + thickness, thickness) for side in (-1, 1)),
            *(Box(x + side * length / 2, y, thickness, width + thickness) for side in (-1, 1)),
        ]
