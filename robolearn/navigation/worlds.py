"""Generated worlds for navigation: clutter, rooms with doorways, and dead ends. Sizes follow the robot's."""

import math
from collections.abc import Sequence

import numpy as np

from robolearn.navigation.occupancy import OccupancyMap
from robolearn.navigation.route import ROOM, Size
from robolearn.navigation.terrain import FloorPlan
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Disc, Shape, corners

CELLS = 200  # along each side


def world_size(radius: float) -> float:
    return min(max(36 * radius, 6.0), CELLS * 0.05)


def generated_plan(robot: Size, chance: Chance | None) -> FloorPlan:
    """A random square world for a robot of this size; without `chance`, an empty hall."""
    radius = robot.radius
    cell = world_size(radius) / CELLS
    cells = max(CELLS, math.ceil(24 * radius / cell))
    size, shapes = cells * cell, []
    if chance is not None:
        generator = np.random.default_rng(chance.seed)
        kinds = [(_clutter,), (_posts,), (_rooms,), (_rooms, _clutter), (_dead_ends,), (_dead_ends, _clutter)]
        makers = kinds[generator.integers(len(kinds))]
        shapes = [shape for make in makers for shape in make(generator, size, radius, 1 / len(makers) ** 2)]
    return FloorPlan(rasterised(shapes, Area(0, size, 0, size), cell), robot, whole=True)


def rasterised(shapes: Sequence[Shape], area: Area, cell: float) -> OccupancyMap:
    """A map of `area` in which the cells whose centres lie in a shape are blocked. No shape is thinner than a cell."""
    origin, shape = (
        np.array([area.left, area.bottom]),
        (round((area.top - area.bottom) / cell), round((area.right - area.left) / cell)),
    )
    free = np.ones(shape, bool)
    for each in shapes:
        outline = (np.array(corners(each)) - origin) / cell
        low, high = (np.clip(bound, 0, shape[::-1]).astype(int) for bound in (outline.min(0), outline.max(0) + 1))
        y, x = (np.mgrid[low[1] : high[1], low[0] : high[0]] + 0.5) * cell + (origin - each[:2])[::-1, None, None]
        if isinstance(each, Disc):
            inside = np.hypot(x, y) <= max(each.radius, 0.71 * cell)
        else:
            along, across = (
                x * math.cos(each.yaw) + y * math.sin(each.yaw),
                y * math.cos(each.yaw) - x * math.sin(each.yaw),
            )
            inside = (2 * np.abs(along) <= max(each.length, cell)) & (2 * np.abs(across) <= max(each.width, cell))
        free[low[1] : high[1], low[0] : high[0]] &= ~inside
    return OccupancyMap(free, cell, (*origin, 0.0))


def _clutter(generator: np.random.Generator, size: float, radius: float, share: float) -> list[Shape]:
    shapes: list[Shape] = []
    for _ in range(int(share * generator.uniform(0.015, 0.05) * (size / radius) ** 2)):
        x, y = generator.uniform(0, size, 2)
        length, width = radius * generator.uniform(0.3, 3.5, 2)
        shapes.append(
            Box(x, y, length, width, generator.uniform(0, math.pi))
            if generator.random() < 0.5
            else Disc(x, y, width / 2)
        )
    return shapes


def _posts(generator: np.random.Generator, size: float, radius: float, share: float) -> list[Shape]:
    """Thin posts, alone and in short rows."""
    shapes: list[Shape] = []
    for _ in range(int(share * generator.uniform(0.03, 0.08) * (size / radius) ** 2)):
        place, thickness = generator.uniform(0, size, 2), radius * generator.uniform(0.1, 0.35)
        for _ in range(generator.integers(1, 5)):
            shapes.append(Disc(place[0], place[1], thickness))
            place = place + 2 * thickness * generator.integers(-1, 2, 2)
    return shapes


def _rooms(generator: np.random.Generator, size: float, radius: float, share: float) -> list[Shape]:
    """Split the world again and again with walls that each have a doorway, some barely wide enough."""
    shapes: list[Shape] = []
    rooms, smallest = [(np.zeros(2), np.full(2, size))], radius * generator.uniform(4, 8)
    while rooms:
        low, high = rooms.pop()
        axis = int(np.argmax(high - low))
        if high[axis] - low[axis] < 2.5 * smallest:
            continue
        cut, along = generator.uniform(low[axis] + smallest, high[axis] - smallest), 1 - axis
        width = 2 * (0.7 * radius + ROOM) + 0.08 + radius * generator.exponential(0.8)
        door, thickness = (
            generator.uniform(low[along], max(low[along], high[along] - width)),
            radius * generator.uniform(0.3, 1.5),
        )
        for start, stop in ((low[along], door), (door + width, high[along])):
            middle, length = (start + stop) / 2, max(stop - start, 0)
            shapes.append(Box(middle, cut, length, thickness) if axis else Box(cut, middle, thickness, length))
        across = np.arange(2) == axis
        rooms += [(low, np.where(across, cut, high)), (np.where(across, cut, low), high)]
    return shapes


def _dead_ends(generator: np.random.Generator, size: float, radius: float, share: float) -> list[Shape]:
    """Pockets in the shape of a U, at any angle."""
    shapes: list[Shape] = []
    for _ in range(generator.integers(5, 11)):
        (x, y), yaw = generator.uniform(0, size, 2), generator.uniform(0, math.tau)
        depth, width, thickness = radius * generator.uniform((3, 3.2, 0.3), (9, 8, 0.8))
        for ahead, left, *sides in (
            (0, width / 2, depth, thickness),
            (0, -width / 2, depth, thickness),
            (depth / 2, 0, thickness, width),
        ):
            place = x + ahead * math.cos(yaw) - left * math.sin(yaw), y + ahead * math.sin(yaw) + left * math.cos(yaw)
            shapes.append(Box(*place, sides[0], sides[1], yaw))
    return shapes
