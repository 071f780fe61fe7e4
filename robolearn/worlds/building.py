"""Generated buildings: a corridor with furnished rooms on one side, and a hall with pillars on the other."""

import contextlib
import itertools
import math

import numpy as np
from numpy.random import Generator

from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Disc, Shape
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.routing.size import Size
from robolearn.worlds.course import Course, random_course
from robolearn.worlds.plan import FloorPlan
from robolearn.worlds.raster import rasterised

CELL = 0.05
WALL = 0.1  # metres thick
LENGTHS = (6.0, 14.0)  # metres of building for the slowest robots, and for the fastest
SECONDS = 5.0  # at full speed that the length grows by
CORRIDORS = (1.3, 2.2)  # metres wide
ROOMS = (2.2, 4.0)  # metres along the corridor
DOORS = (0.75, 1.2)  # metres wide, unless the robot needs more
SPARE = 0.05  # metres that a way has to each side beyond what a random course needs, for flawed sensors
DOOR_ROOM = 0.25  # metres that a door has beyond the circle around the robot
SQUARE_METRES_A_THING = 7.0


def building_course(size: Size, speed: float, seed: int | str, number: int) -> Course:
    """A new building with a random course. A faster robot gets a larger one."""
    attempt = 0
    while True:
        chance = Chance(seed, "building", number, attempt)
        with contextlib.suppress(RobolearnError):
            return random_course(_building(np.random.default_rng(chance.seed), size, speed), chance)
        attempt += 1


def _building(draw: Generator, size: Size, speed: float) -> FloorPlan:
    scale = max(size.radius / 0.35, 1)
    length = scale * min(min(LENGTHS) + SECONDS * speed, max(LENGTHS))
    corridor = scale * draw.uniform(*CORRIDORS)
    depth = length * draw.uniform(0.28, 0.36)
    cuts = [0.0]
    while length - cuts[-1] > scale * sum(ROOMS) * 0.75:
        cuts.append(cuts[-1] + scale * draw.uniform(*ROOMS))
    cuts.append(length)

    shapes: list[Shape] = [Box(x, corridor + depth / 2, WALL, depth) for x in cuts[1:-1]]
    shapes += _wall_with_doors(draw, corridor, cuts, size)
    shapes += _wall_with_doors(draw, 0.0, [0.0, length / 2, length], size)
    shapes += _things(draw, Area(0, length, corridor, corridor + depth))
    shapes += _things(draw, Area(0, length, -depth, 0))
    return FloorPlan(rasterised(shapes, Area(0, length, -depth, corridor + depth), CELL), size, spare=SPARE)


def _wall_with_doors(draw: Generator, y: float, cuts: list[float], size: Size) -> list[Shape]:
    """Along x, with a door between each two `cuts`."""
    ends = [cuts[0]]
    for left, right in itertools.pairwise(cuts):
        width = max(draw.uniform(*DOORS), 2 * size.radius + DOOR_ROOM)
        door = draw.uniform(left + 2 * WALL, max(right - width - 2 * WALL, left + 2 * WALL))
        ends += [door, door + width]
    ends.append(cuts[-1])
    return [Box((start + stop) / 2, y, abs(stop - start), WALL) for start, stop in zip(ends[::2], ends[1::2])]


def _things(draw: Generator, area: Area) -> list[Shape]:
    """Cupboards, pillars and thin posts."""
    shapes: list[Shape] = []
    for _ in range(draw.poisson((area.right - area.left) * (area.top - area.bottom) / SQUARE_METRES_A_THING)):
        x = draw.uniform(area.left, area.right)
        y = draw.uniform(area.bottom + 0.5, area.top - 0.5)
        cupboard = Box(x, y, draw.uniform(0.3, 1.2), draw.uniform(0.3, 0.6), draw.uniform(0, math.pi))
        kinds: list[Shape] = [cupboard, Disc(x, y, draw.uniform(0.1, 0.3)), Disc(x, y, draw.uniform(0.03, 0.08))]
        shapes.append(kinds[draw.integers(len(kinds))])
    return shapes
