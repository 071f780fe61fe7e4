"""A planar laser range finder at the robot's centre."""

import numpy as np
from numpy.typing import NDArray

from robolearn.physics.bullet import OBSTACLE, pybullet
from robolearn.physics.world import WALL_HEIGHT, World

RANGE = 120.0


def scan(world: World, pose: tuple[float, float, float], bearings: NDArray[np.floating]) -> NDArray[np.float64]:
    """The range to the scenery along each of `bearings`, which are relative to the pose. Robots are not seen."""
    x, y, yaw = pose
    angles = yaw + bearings.astype(float)
    height = WALL_HEIGHT / 2
    ends = np.stack([x + RANGE * np.cos(angles), y + RANGE * np.sin(angles), np.full_like(angles, height)], 1)
    hits = pybullet.rayTestBatch(
        [(x, y, height)] * len(ends), ends.tolist(), collisionFilterMask=OBSTACLE, physicsClientId=world.client
    )
    return RANGE * np.array([hit[2] for hit in hits])
