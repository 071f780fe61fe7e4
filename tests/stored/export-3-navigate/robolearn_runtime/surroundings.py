"""What the control loop is given to tell it where the robot is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from .arrays import Array, Grid, Numbers
from .episode import RecoveryState
from .errors import RobolearnError
from .estimation.state import StateEstimate
from .exchange import Fields
from .motion import OURS, POSITION
from .options import Options
from .spec import Spec
from .status import Status

OUTSIDE = 1.0  # metres beyond a task's area, where V knows nothing


class Scan(Protocol):
    """The fields of a sensor_msgs/LaserScan that the runtime needs. It reads `time_increment` too, if there is one."""

    @property
    def ranges(self) -> Numbers: ...
    @property
    def angle_min(self) -> float: ...
    @property
    def angle_increment(self) -> float: ...
    @property
    def range_min(self) -> float: ...
    @property
    def range_max(self) -> float: ...


class LaserScan(NamedTuple):
    """A `Scan` that needs no ROS."""

    ranges: Numbers
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    time_increment: float = 0.0


class Scene(NamedTuple):
    """The policy's inputs that say where the robots are."""

    motions: Array  # [R, 5] in the frame of the fields, if there are any
    context: Array  # [Q]
    fields: Fields[Grid] | None = None
    least_margin: float = 0.0  # metres of clearance that the sensors' errors call for
    may_reverse: bool = True
    top_speed: float = math.inf  # that is safe among the movers


class Steering(NamedTuple):
    command: Array  # [2]
    status: Status


class Surroundings(ABC):
    """Gives the policy's inputs, or a reason to stop."""

    @abstractmethod
    def reset(self, context: Sequence[float] | None) -> None:
        """Begin a new episode, with the task's `context` if that changes."""

    @abstractmethod
    def see(self, scan: Scan | None, age: float, estimate: StateEstimate, options: Options) -> None:
        """Take in this step's scan, if there is one. It is `age` seconds old."""

    @abstractmethod
    def scene(
        self, motions: Array, estimate: StateEstimate, options: Options, recovery: RecoveryState
    ) -> Scene | Status:
        """The scene around robots with these `motions` [R, 5], or the status with which to stop."""

    def steer(self, chosen: Steering, estimate: StateEstimate, options: Options) -> Steering:
        """What to send, once the controller has `chosen` in the latest scene."""
        return chosen


class TaskArea(Surroundings):
    """The surroundings of a task whose obstacles are part of its policy."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._context = np.array(spec.context, float)

    def reset(self, context: Sequence[float] | None) -> None:
        if context is None:
            return
        if len(context) != len(self._context) or not np.isfinite(context).all():
            raise RobolearnError(f"the context must be {len(self._context)} finite numbers")
        self._context = np.array(context, float)

    def see(self, scan: Scan | None, age: float, estimate: StateEstimate, options: Options) -> None:
        if scan is not None:
            raise RobolearnError(f"a {self._spec.task} controller takes no scans")

    def scene(
        self, motions: Array, estimate: StateEstimate, options: Options, recovery: RecoveryState
    ) -> Scene | Status:
        if self._spec.area is not None:
            left, right, bottom, top = self._spec.area
            x, y = motions[OURS, POSITION]
            if not (left - OUTSIDE < x < right + OUTSIDE and bottom - OUTSIDE < y < top + OUTSIDE):
                return Status.OFF_THE_MAP
        return Scene(motions, self._context)
