"""The robot's shape, as far as its distance to people goes."""

from typing import NamedTuple

from torch import Tensor

from robolearn.config.robot import RobotSettings
from robolearn.robot.state import length_of
from robolearn.runtime.tracking.tracks import PERSON_RADIUS


class Hull(NamedTuple):
    """A box with rounded corners that contains the footprint."""

    ahead: float  # of its middle
    half_length: float
    half_width: float
    rounding: float

    @classmethod
    def of(cls, robot: RobotSettings) -> "Hull":
        if robot.polygon is None:
            return cls(0, 0, 0, robot.radius)
        back = min(x for x, _ in robot.polygon)
        front = max(x for x, _ in robot.polygon)
        return cls((front + back) / 2, (front - back) / 2, robot.half_width, 0)

    def gap(self, ahead: Tensor, left: Tensor) -> Tensor:
        """The distance to people whose centres lie so far ahead and to the left."""
        along = ((ahead - self.ahead).abs() - self.half_length).relu()
        across = (left.abs() - self.half_width).relu()
        return length_of(along, across) - (self.rounding + PERSON_RADIUS)
