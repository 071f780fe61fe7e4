"""Poses in the plane, as (x, y, yaw)."""

import math
from collections.abc import Sequence


def mounted(pose: Sequence[float], mounting: Sequence[float]) -> tuple[float, float, float]:
    """The pose of something mounted on a robot at `pose`."""
    cos, sin, (x, y, yaw) = math.cos(pose[2]), math.sin(pose[2]), mounting
    return pose[0] + cos * x - sin * y, pose[1] + sin * x + cos * y, pose[2] + yaw


def inverse(pose: Sequence[float]) -> tuple[float, float, float]:
    return mounted((0, 0, -pose[2]), (-pose[0], -pose[1], 0))
