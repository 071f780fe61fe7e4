"""A planar laser range finder, cast in PyBullet."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from robolearn.config.robot import LidarSettings
from robolearn.physics.bullet import OBSTACLE, pybullet
from robolearn.physics.world import WALL_HEIGHT, World
from robolearn.robot.chance import Chance
from robolearn.robot.obstacles import Obstacles
from robolearn.robot.scenery import Shape
from robolearn.runtime.arrays import Array, Numbers
from robolearn.runtime.geometry import Axes
from robolearn.runtime.surroundings import LaserScan

RANGE = 120.0
FULL_CIRCLE = 6.28  # a span from which the last beam would repeat the first


def scan(world: World, pose: Numbers, bearings: Array, reach: float = RANGE) -> Array:
    """The range to the scenery along each of N `bearings`, from a pose [3] or poses [3, N]. Robots are not seen."""
    x, y, yaw = pose
    angles = yaw + bearings.astype(float)
    starts = np.column_stack(np.broadcast_arrays(x, y, np.full_like(angles, WALL_HEIGHT / 2)))
    ends = starts + reach * np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
    hits = pybullet.rayTestBatch(
        starts.tolist(), ends.tolist(), collisionFilterMask=OBSTACLE, physicsClientId=world.client
    )
    return reach * np.array([share for _, _, share, _, _ in hits])


def lidar_scan(world: World, lidar: LidarSettings, pose: Numbers, movers: Sequence[Shape], chance: Chance) -> LaserScan:
    """One scan of the scenery and of `movers`, as the lidar's driver would write it.

    The robot is at a `pose` [3], or at one for each beam [3, N].
    """
    robot_x, robot_y, robot_yaw = np.array(pose, float).reshape(3, -1)
    x, y = Axes(np.cos(robot_yaw), np.sin(robot_yaw)).placed(robot_x, robot_y, lidar.x, lidar.y)
    yaw = robot_yaw + lidar.yaw
    increment = lidar.span / (lidar.beams if lidar.span >= FULL_CIRCLE else lidar.beams - 1)
    bearings = increment * np.arange(lidar.beams) - lidar.span / 2
    ranges = scan(world, np.array([x, y, yaw]), bearings, lidar.reach)
    if movers:
        rays = (torch.from_numpy(each).float() for each in (x, y, (yaw + bearings)[None]))
        ranges = np.minimum(ranges, Obstacles(movers).ranges(*rays).flatten().numpy())

    noisy = ranges + lidar.noise * chance.normal(lidar.beams).numpy()
    noisy[noisy < lidar.nearest] = written(lidar.too_close, lidar)
    ranges = np.where(ranges < lidar.reach - 1e-6, noisy, written(lidar.no_return, lidar))
    ranges[chance.happens(lidar.dropouts, lidar.beams).numpy()] = written(lidar.dropped, lidar)
    ranges[lidar.masks(bearings)] = written(lidar.masked, lidar)
    between_beams = lidar.sweep_seconds / (lidar.beams - 1)
    return LaserScan(ranges, -lidar.span / 2, increment, lidar.nearest, lidar.reach, between_beams)


def written(word: str, lidar: LidarSettings) -> float:
    """The range that a driver's `word` stands for."""
    return {"inf": math.inf, "-inf": -math.inf, "nan": math.nan, "zero": 0.0, "beyond": lidar.reach + 1}[word]
