"""Drawing in metres, for the animation."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from robolearn.report import palette
from robolearn.robot.scenery import Area, Shape, corners
from robolearn.runtime.arrays import Array, Grid

WIDTH = 760  # pixels
TALLEST = 480
CAPTION = 30
FINE = 2  # frames are drawn this many times larger, and shrunk for smooth edges

Points = Sequence[Sequence[float]] | Array | Grid
Colour = str | tuple[int, ...]


class Canvas:
    """A new image that shows at least `area`, with room for a caption above. Without a `ground` it is transparent."""

    def __init__(self, area: Area, ground: str | None = None) -> None:
        width = area.right - area.left
        height = area.top - area.bottom
        self.scale = FINE * min(WIDTH / width, TALLEST / height)
        """Pixels a metre."""
        size = (FINE * WIDTH, FINE * (round(height * self.scale / FINE) + CAPTION))
        self.image = Image.new("RGBA", size) if ground is None else Image.new("RGB", size, ground)
        self.pen = ImageDraw.Draw(self.image)
        self._left = (area.left + area.right - self.image.width / self.scale) / 2
        self._top = area.top + FINE * CAPTION / self.scale

    def pixels(self, points: Points) -> Array:
        return (np.asarray(points) - (self._left, self._top)) * (self.scale, -self.scale)

    def polygon(self, points: Points, colour: Colour) -> None:
        self.pen.polygon(self.pixels(points).ravel().tolist(), fill=colour)

    def shape(self, shape: Shape, colour: Colour) -> None:
        self.polygon(corners(shape), colour)

    def line(self, points: Points, colour: Colour, width: float) -> None:
        self.pen.line(self.pixels(points).ravel().tolist(), fill=colour, width=round(FINE * width), joint="curve")

    def dots(self, points: Points, colour: Colour, radius: float) -> None:
        """Squares whose `radius` is in the image's pixels."""
        for x, y in self.pixels(points).tolist():
            self.pen.rectangle((x - radius, y - radius, x + radius, y + radius), fill=colour)

    def grid(self) -> None:
        right = self._left + self.image.width / self.scale
        bottom = self._top - self.image.height / self.scale
        for x in range(math.ceil(self._left), math.ceil(right)):
            self.line([(x, bottom), (x, self._top)], palette.GRID, 1)
        for y in range(math.ceil(bottom), math.ceil(self._top)):
            self.line([(self._left, y), (right, y)], palette.GRID, 1)
