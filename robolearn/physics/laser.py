"""A planar laser range finder, cast in PyBullet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from robolearn.config.robot import LidarSettings
from robolearn.physics.bullet import OBSTACLE, pybullet
from robolearn.physics.world import WALL_HEIGHT, World
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Disc, Obstacles
from robolearn.runtime.poses import mounted

RANGE = 120.0
NEAREST = 0.05  # a lidar's range_min
WRITTEN = {"inf": np.inf, "nan": np.nan, "zero": 0.0}


class LaserScan(NamedTuple):
    """The fields of a sensor_msgs/LaserScan that the runtime reads."""

    ranges: NDArray[np.float64]
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float


def scan(
    world: World, pose: tuple[float, float, float], bearings: NDArray[np.floating], reach: float = RANGE
) -> NDArray[np.float64]:
    """The range to the scenery along each of `bearings`, which are relative to the pose. Robots are not seen."""
    x, y, yaw = pose
    angles = yaw + bearings.astype(float)
    height = WALL_HEIGHT / 2
    ends = np.stack([x + reach * np.cos(angles), y + reach * np.sin(angles), np.full_like(angles, height)], 1)
    hits = pybullet.rayTestBatch(
        [(x, y, height)] * len(ends), ends.tolist(), collisionFilterMask=OBSTACLE, physicsClientId=world.client
    )
    return reach * np.array([hit[2] for hit in hits])


def lidar_scan(
    world: World, lidar: LidarSettings, pose: tuple[float, float, float], movers: Sequence[Disc], chance: Chance
) -> LaserScan:
    """One scan from a robot at `pose`, of the scenery and of `movers`, as the lidar's driver would write it."""
    x, y, yaw = mounted(pose, (lidar.x, lidar.y, lidar.yaw))
    increment = lidar.span / (lidar.beams - (lidar.span < 6.28))
    bearings = increment * np.arange(lidar.beams) - lidar.span / 2
    ranges = scan(world, (x, y, yaw), bearings, lidar.reach)
    if movers:
        met = Obstacles(movers).ranges(
            torch.tensor([x]), torch.tensor([y]), torch.from_numpy(yaw + bearings).float()[:, None]
        )
        ranges = np.minimum(ranges, met[:, 0].numpy())
    ranges = np.where(
        ranges < lidar.reach - 1e-6, ranges + lidar.noise * chance.normal(lidar.beams).numpy(), WRITTEN[lidar.no_return]
    )
    ranges[chance.happens(lidar.dropouts, lidar.beams).numpy()] = WRITTEN[lidar.dropped]
    return LaserScan(ranges, -lidar.span / 2, increment, NEAREST, lidar.reach)
