"""A planar laser range finder, cast in PyBullet."""

from collections.abc import Sequence

import numpy as np
import torch

from robolearn.config.robot import LidarSettings
from robolearn.physics.bullet import OBSTACLE, pybullet
from robolearn.physics.world import WALL_HEIGHT, World
from robolearn.robot.chance import Chance
from robolearn.robot.obstacles import Obstacles
from robolearn.robot.scenery import Disc
from robolearn.runtime.arrays import Array
from robolearn.runtime.geometry import Pose, mounted
from robolearn.runtime.surroundings import LaserScan

RANGE = 120.0
NEAREST = 0.05  # a lidar's range_min
FULL_CIRCLE = 6.28  # a span from which the last beam would repeat the first
WRITTEN = {"inf": np.inf, "nan": np.nan, "zero": 0.0}


def scan(world: World, pose: Pose, bearings: Array, reach: float = RANGE) -> Array:
    """The range to the scenery along each of `bearings`, which are relative to the pose. Robots are not seen."""
    x, y, yaw = pose
    angles = yaw + bearings.astype(float)
    height = WALL_HEIGHT / 2
    ends = np.stack([x + reach * np.cos(angles), y + reach * np.sin(angles), np.full_like(angles, height)], 1)
    hits = pybullet.rayTestBatch(
        [(x, y, height)] * len(ends), ends.tolist(), collisionFilterMask=OBSTACLE, physicsClientId=world.client
    )
    return reach * np.array([share for _, _, share, _, _ in hits])


def lidar_scan(world: World, lidar: LidarSettings, pose: Pose, movers: Sequence[Disc], chance: Chance) -> LaserScan:
    """One scan from a robot at `pose`, of the scenery and of `movers`, as the lidar's driver would write it."""
    origin = mounted(pose, (lidar.x, lidar.y, lidar.yaw))
    increment = lidar.span / (lidar.beams if lidar.span >= FULL_CIRCLE else lidar.beams - 1)
    bearings = increment * np.arange(lidar.beams) - lidar.span / 2
    ranges = scan(world, origin, bearings, lidar.reach)
    if movers:
        angles = torch.from_numpy(origin.yaw + bearings).float()[:, None]
        to_movers = Obstacles(movers).ranges(torch.tensor([origin.x]), torch.tensor([origin.y]), angles)
        ranges = np.minimum(ranges, to_movers.flatten().numpy())
    noisy = ranges + lidar.noise * chance.normal(lidar.beams).numpy()
    ranges = np.where(ranges < lidar.reach - 1e-6, noisy, WRITTEN[lidar.no_return])
    ranges[chance.happens(lidar.dropouts, lidar.beams).numpy()] = WRITTEN[lidar.dropped]
    return LaserScan(ranges, -lidar.span / 2, increment, NEAREST, lidar.reach)
