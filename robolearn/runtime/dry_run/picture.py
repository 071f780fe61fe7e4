"""The picture of a dry run: the live map in black, the robot's path in blue, and where movers were in red."""

from array import array
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import RobolearnError
from ..motion import POSITION
from ..pilot import Pilot

OBSTACLE_RADIUS = 0.025  # metres
MARGIN = 0.5  # metres around what it shows
MOST_PIXELS = 2000  # along a side


class Picture:
    """A `file` that cannot be written is refused at once, and not after a long replay."""

    def __init__(self, file: Path, pilot: Pilot) -> None:
        from PIL import Image

        if Image.registered_extensions().get(file.suffix.lower()) not in Image.SAVE:
            raise RobolearnError(f"--picture must name an image file, such as map.png, and not {file}")
        if not file.parent.is_dir():
            raise RobolearnError(f"there is no folder {file.parent} for the picture")
        self._file = file
        self._pilot = pilot
        self._path = array("d")
        self._movers = array("d")

    def note_step(self) -> None:
        if (estimate := self._pilot.loop.estimate) is not None:
            self._path.extend(estimate.pose.motion[POSITION])
            self._movers.extend(self._pilot.movers()[:, POSITION].ravel())

    def save(self) -> bool:
        """Returns whether there was anything to draw."""
        if not self._path:
            return False
        path, movers = (np.array(points).reshape(-1, 2) for points in (self._path, self._movers))
        _draw(self._pilot.view().get("obstacles", np.zeros((0, 2))), path, movers, self._file)
        return True


def _draw(obstacles: Array, path: Array, movers: Array, file: Path) -> None:
    """Each is points [N, 2]."""
    from PIL import Image, ImageDraw

    everything = np.concatenate([obstacles, path, movers])
    left, bottom = everything.min(0) - MARGIN
    right, top = everything.max(0) + MARGIN
    pixel = max(OBSTACLE_RADIUS / 2, max(right - left, top - bottom) / MOST_PIXELS)
    image = Image.new("RGB", (int((right - left) / pixel) or 1, int((top - bottom) / pixel) or 1), "white")
    pen = ImageDraw.Draw(image)
    layers = ((movers, "#e04a40", 1), (path, "#266bdb", 1), (obstacles, "black", OBSTACLE_RADIUS / pixel))
    for points, colour, radius in layers:
        for x, y in (np.abs(points - [left, top]) / pixel).tolist():
            pen.rectangle((x - radius, y - radius, x + radius, y + radius), fill=colour)
    image.save(file)
