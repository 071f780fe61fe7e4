"""Generated worlds: clutter, posts, rooms with doorways, and dead ends. Sizes follow the robot's radius.

Each kind takes the world's side and the robot's radius in metres, and the share of its usual density that is wanted.
"""

import contextlib
import math

import numpy as np
from numpy.random import Generator

from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Disc, Shape
from robolearn.runtime.geometry import Pose
from robolearn.runtime.motion import X, Y
from robolearn.runtime.routing.size import ROOM, Size
from robolearn.worlds.course import Course, random_course
from robolearn.worlds.plan import FloorPlan
from robolearn.worlds.raster import rasterised

CELLS = 200  # along each side


def world_size(radius: float) -> float:
    return min(max(36 * radius, 6.0), CELLS * 0.05)


def generated_plan(robot: Size, chance: Chance | None) -> FloorPlan:
    """A random square world for a robot of this size; without `chance`, an empty hall."""
    cell = world_size(robot.radius) / CELLS
    side = max(CELLS, math.ceil(24 * robot.radius / cell)) * cell
    shapes: list[Shape] = []
    if chance is not None:
        draw = np.random.default_rng(chance.seed)
        mixtures = [(_clutter,), (_posts,), (_rooms,), (_rooms, _clutter), (_dead_ends,), (_dead_ends, _clutter)]
        kinds = mixtures[draw.integers(len(mixtures))]
        shapes = [shape for kind in kinds for shape in kind(draw, side, robot.radius, 1 / len(kinds) ** 2)]
    return FloorPlan(rasterised(shapes, Area(0, side, 0, side), cell), robot, whole=True)


def generated_course(size: Size, seed: int | str, number: int) -> Course:
    """A new world with a random course. A world too crowded to hold one is drawn again."""
    attempt = 0
    while True:
        chance = Chance(seed, "world", number, attempt)
        with contextlib.suppress(ValueError):
            return random_course(generated_plan(size, chance), chance).with_distance()
        attempt += 1


def _clutter(draw: Generator, side: float, radius: float, share: float) -> list[Shape]:
    shapes: list[Shape] = []
    for _ in range(int(share * draw.uniform(0.015, 0.05) * (side / radius) ** 2)):
        x, y = draw.uniform(0, side, 2)
        length, width = radius * draw.uniform(0.3, 3.5, 2)
        is_box = draw.random() < 0.5
        shapes.append(Box(x, y, length, width, draw.uniform(0, math.pi)) if is_box else Disc(x, y, width / 2))
    return shapes


def _posts(draw: Generator, side: float, radius: float, share: float) -> list[Shape]:
    """Thin posts, alone and in short rows."""
    shapes: list[Shape] = []
    for _ in range(int(share * draw.uniform(0.03, 0.08) * (side / radius) ** 2)):
        place = draw.uniform(0, side, 2)
        thickness = radius * draw.uniform(0.1, 0.35)
        for _ in range(draw.integers(1, 5)):
            shapes.append(Disc(place[X], place[Y], thickness))
            place = place + 2 * thickness * draw.integers(-1, 2, 2)
    return shapes


def _rooms(draw: Generator, side: float, radius: float, share: float) -> list[Shape]:
    """Split the world again and again with walls that each have a doorway, some barely wide enough."""
    shapes: list[Shape] = []
    rooms = [(np.zeros(2), np.full(2, side))]
    smallest = radius * draw.uniform(4, 8)
    while rooms:
        low, high = rooms.pop()
        axis = int(np.argmax(high - low))
        if high[axis] - low[axis] < 2.5 * smallest:
            continue
        along = Y if axis == X else X
        cut = draw.uniform(low[axis] + smallest, high[axis] - smallest)
        width = 2 * (0.7 * radius + ROOM) + 0.08 + radius * draw.exponential(0.8)
        door = draw.uniform(low[along], max(low[along], high[along] - width))
        thickness = radius * draw.uniform(0.3, 1.5)
        for start, stop in ((low[along], door), (door + width, high[along])):
            middle = (start + stop) / 2
            length = max(stop - start, 0)
            shapes.append(Box(middle, cut, length, thickness) if along == X else Box(cut, middle, thickness, length))
        is_cut = np.arange(2) == axis
        rooms += [(low, np.where(is_cut, cut, high)), (np.where(is_cut, cut, low), high)]
    return shapes


def _dead_ends(draw: Generator, side: float, radius: float, share: float) -> list[Shape]:
    """Pockets in the shape of a U, at any angle."""
    shapes: list[Shape] = []
    for _ in range(draw.integers(5, 11)):
        x, y = draw.uniform(0, side, 2)
        pocket = Pose(x, y, draw.uniform(0, math.tau))
        depth, width, thickness = radius * draw.uniform((3, 3.2, 0.3), (9, 8, 0.8))
        shapes += [
            Box(*pocket.point(0, width / 2), depth, thickness, pocket.yaw),
            Box(*pocket.point(0, -width / 2), depth, thickness, pocket.yaw),
            Box(*pocket.point(depth / 2, 0), thickness, width, pocket.yaw),
        ]
    return shapes
