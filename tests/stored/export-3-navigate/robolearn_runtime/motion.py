"""The layout of a motion (x, y, yaw, v, w), and of a velocity or a command (v, w)."""

import numpy as np

from .arrays import Array
from .geometry import advanced, axes_at

X, Y, YAW, V, W = range(5)
MOTION_SIZE = 5
POSITION = slice(X, Y + 1)
POSE = slice(X, YAW + 1)
VELOCITY = slice(V, W + 1)

SPEED, TURN = range(2)

OURS = 0
"""Among a task's robots, the one under our control."""

OTHERS = slice(OURS + 1, None)


def carried(motion: Array, velocities: Array, seconds: float, final: Array) -> Array:
    """A motion after going at each of `velocities` [N, 2] for `seconds`, with the `final` velocity."""
    pose = motion[POSE].tolist()
    for v, w in velocities.tolist():
        pose = advanced(pose, (v * seconds, 0.0, w * seconds), axes_at)
    return np.array([*pose, *final])


def coasted(motion: Array, velocity: Array, seconds: float) -> Array:
    """A motion after holding one `velocity` [2] for `seconds`."""
    return carried(motion, velocity[None], seconds, velocity)
