"""A wall that runs out of a lidar's view is likely to go on."""

import math

import numpy as np

from ..arrays import Array
from ..geometry import Pose
from .sweep import Fan

DARK = math.radians(25)  # of bearings that show nothing, from which the view has ended
SURFACE = 0.3  # metres of returns that give the direction of a wall
STRAIGHT = 0.025  # metres by which they may scatter about a line
SPACING = 0.02  # metres between the points that stand for the rest of the wall


def continued_walls(returns: Array, fan: Fan, pose: Pose, within: float, length: float) -> Array:
    """Points [2, N] that continue each straight surface by a `length`.

    Those count whose `returns` [2, M] end with the view, `within` so many metres of a `pose`.
    """
    near = returns[:, np.hypot(*(returns.T - pose.position).T) < within]
    sectors, _ = fan.locate(*near)
    beyond = np.arange(1, math.ceil(DARK / fan.increment))[:, None]
    right, left = (fan.free.take(sectors + side * beyond, mode="wrap").max(0, initial=0) for side in (-1, 1))

    found = [np.zeros((2, 0))]
    for end in near[:, np.minimum(right, left) == 0].T:
        surface = returns[:, np.hypot(*(returns.T - end).T) < SURFACE]
        if np.hypot(*np.ptp(surface, axis=1)) < 0.8 * SURFACE:
            continue
        (scatter, _), axes = np.linalg.eigh(np.cov(surface))
        _, direction = axes.T
        middle = surface.mean(1)
        if scatter < STRAIGHT**2:
            onward = direction * np.sign(direction @ (end - middle))
            found.append(middle[:, None] + np.outer(onward, np.arange(0, SURFACE / 2 + length, SPACING)))
    return np.hstack(found)
