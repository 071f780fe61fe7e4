"""What has moved near the robot may have passed out of view, into space that was seen to be free."""

import math
from typing import NamedTuple

from ..arrays import Mask
from ..geometry import ORIGIN, Pose
from .sightings import MEMORY
from .sweep import Sweep

LEG = 0.07  # metres of returns that count as one
NEAR = 2.5  # metres within which a mover may get behind the robot
CLOSE = 0.9  # metres beyond the robot's radius, within which it may come to stand right beside it
LINGERING = 8.0  # seconds for which it may stay there
LEFT_BEHIND = 1.0  # metres that the robot has to go for it to be gone


class Presence(NamedTuple):
    is_near: bool = False  # whether somebody may have followed the robot
    is_close: bool = False  # whether somebody may stand out of view, where its tail would swing


class Company:
    """Of a robot with this `radius`. Poses are on the trail, and times are in seconds."""

    def __init__(self, radius: float) -> None:
        self._close = radius + CLOSE
        self._near_at = -math.inf
        self._close_at = -math.inf
        self._close_from = ORIGIN

    def update(self, sweep: Sweep, moved: Mask, has_movers: bool, pose: Pose, time: float) -> Presence:
        """Take in a sweep from the robot at `pose`, of whose returns some have `moved` [M]."""
        if moved.any():
            widths = sweep.widths * moved
            if widths @ (sweep.ranges < NEAR) > LEG:
                self._near_at = time
            if has_movers and widths @ (sweep.ranges < self._close) > LEG:
                self._close_at = time
                self._close_from = pose
        has_stayed = math.dist(pose.position, self._close_from.position) < LEFT_BEHIND
        return Presence(
            is_near=time - self._near_at < MEMORY,
            is_close=time - self._close_at < LINGERING and has_stayed,
        )
