"""Lays down the paths of bystanders, carts and doors, so that they get in the way of a course."""

import itertools
import math
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from robolearn.robot.chance import Chance
from robolearn.runtime.arrays import Array
from robolearn.runtime.geometry import Pose, placed
from robolearn.runtime.motion import POSITION
from robolearn.runtime.routing.size import Size
from robolearn.worlds.boxes import plan_with
from robolearn.worlds.course import Course, route_between
from robolearn.worlds.plan import FloorPlan
from robolearn.worlds.traffic import BYSTANDER_RADIUS, LEG_RADIUS, STANCE, STEP, Thing

TRIES = 60  # for each thing
FROM_THE_START = 0.6  # metres beyond the robot's radius, within which nothing stands at first
WALKING = (0.6, 1.4)  # m/s
STANDING = (1.0, 12.0)  # seconds at each stop
FORESIGHT = (0.0, 1.5)  # seconds
STOPS = 4
ROUNDING = 7  # steps over which a walker speeds up, and rounds a corner
CART_SIZES = ((1.0, 0.5), (2.0, 0.8))
CART_SPEEDS = (0.4, 1.2)
CART_RESTS = (0.5, 4.0)  # seconds at each end
CART_WAYS = (1.5, 8.0)  # metres
WIDEST_DOOR = 1.4
DOOR_THICKNESS = 0.05
SHUT = (3.0, 20.0)  # seconds
OPENING = 1.0  # seconds
OPEN = 3600.0  # seconds


def traffic_for(course: Course, bystanders: int, carts: int, doors: int, chance: Chance) -> list[Thing]:
    """So many of each, or fewer where the world has no place for them."""
    draw = np.random.default_rng(chance.seed)
    course = course._replace(plan=plan_with(course.plan, course.boxes))
    route = route_between(course.plan, course.start, course.goal)
    on_foot = FloorPlan(course.plan.occupancy, Size(BYSTANDER_RADIUS, BYSTANDER_RADIUS))
    things: list[Thing] = []
    for make, count in ((partial(_bystander, on_foot), bystanders), (_cart, carts), (_door, doors)):
        made = (make(course, route, draw) for _ in range(TRIES * count))
        placeable = (thing for thing in made if thing is not None and thing.has_room_among(things))
        for thing in itertools.islice(placeable, count):
            things.append(thing)
    return things


def _bystander(on_foot: FloorPlan, course: Course, route: Array, draw: Generator) -> Thing | None:
    """Walks from stop to stop, and stands at each. Every other stop is on the robot's route."""
    plan = course.plan
    reachable = np.argwhere(plan.region == plan.region[plan.roomy_cell_near(course.goal)])
    if not len(reachable):
        return None
    stops = plan.frame.points(*draw.choice(reachable, STOPS).T)
    stops[draw.integers(2) :: 2] = draw.choice(route, STOPS // 2) + draw.uniform(-0.15, 0.15, (STOPS // 2, 2))
    if not _is_off_the_start(course, stops[:1].T) or (plan.clearance_at(stops) < BYSTANDER_RADIUS).any():
        return None

    stride = STEP * draw.uniform(*WALKING)
    places = []
    for here, there in itertools.pairwise(stops):
        way = np.vstack([here, route_between(on_foot, here, there)[1:-1], there])
        lengths = np.append(0, np.hypot(*np.diff(way, axis=0).T).cumsum())
        along = np.append(np.zeros(round(draw.uniform(*STANDING) / STEP)), np.arange(0, lengths[-1], stride))
        places.append(np.array([np.interp(along, lengths, axis) for axis in way.T]))
    x, y = ndimage.uniform_filter1d(np.hstack(places), ROUNDING, mode="nearest")
    if plan.clearance_at(np.column_stack([x, y])).min() < STANCE + LEG_RADIUS:  # some stop has no way to it
        return None
    path = np.column_stack([x, y, _headings(x, y, draw.uniform(-math.pi, math.pi))])
    return Thing(path, foresight=draw.uniform(*FORESIGHT))


def _headings(x: Array, y: Array, first: float) -> Array:
    """The way of walking. Somebody who stands keeps the last."""
    dx = np.diff(x, prepend=x[0])
    dy = np.diff(y, prepend=y[0])
    headings = np.arctan2(dy, dx)
    headings[0] = first
    last_walked = np.maximum.accumulate(np.arange(len(x)) * (np.hypot(dx, dy) > 0.01))
    return np.unwrap(headings[last_walked])


def _cart(course: Course, route: Array, draw: Generator) -> Thing | None:
    """Goes to and fro along a straight line that meets the route."""
    length, width = draw.uniform(*CART_SIZES).tolist()
    line = _line_through(route, draw)
    way = draw.uniform(*CART_WAYS)
    first = -draw.uniform(0, way)
    lane = np.mgrid[first - length / 2 : first + way + length / 2 : 0.05, -width / 2 : width / 2 : 0.05].reshape(2, -1)
    parked = lane[:, lane[0] < first + length]
    if course.plan.clearance_at(placed(line, lane).T).min() < 0.05 or not _is_off_the_start(
        course, placed(line, parked)
    ):
        return None
    rests = [np.full(round(draw.uniform(*CART_RESTS) / STEP), end) for end in (first, first + way)]
    along = np.concatenate([rests[0], np.arange(first, first + way, STEP * draw.uniform(*CART_SPEEDS)), rests[1]])
    return Thing(_along(line, ndimage.uniform_filter1d(along, ROUNDING, mode="nearest")), (length, width))


def _door(course: Course, route: Array, draw: Generator) -> Thing | None:
    """Shuts a narrow place on the route at first, and then slides into the wall."""
    offsets = np.arange(0, WIDEST_DOOR, 0.025)
    line = _line_through(route, draw)
    walls = [course.plan.clearance_at(placed(line, np.outer((side, 0), offsets)).T) < 0 for side in (1, -1)]
    ahead, behind = (float(offsets[wall.argmax()]) if wall.any() else math.inf for wall in walls)
    if (width := ahead + behind) > WIDEST_DOOR:
        return None
    shut = (ahead - behind) / 2
    slot = placed(line, np.outer((1, 0), np.linspace(ahead + 0.05, ahead + width, 20)))
    has_slot = (course.plan.clearance_at(slot.T) < 0).all()
    if not has_slot or not _is_off_the_start(course, placed(line, np.outer((1, 0), (-behind, 0, ahead)))):
        return None
    times = np.arange(0, OPEN, STEP)
    opens = draw.uniform(*SHUT)
    return Thing(
        _along(line, np.interp(times, (opens, opens + OPENING), (shut, shut + width))), (width, DOOR_THICKNESS)
    )


def _line_through(route: Array, draw: Generator) -> Pose:
    """Along one of the world's axes."""
    x, y = draw.choice(route).tolist()
    return Pose(x, y, math.pi / 2 * int(draw.integers(4)))


def _along(line: Pose, distances: Array) -> Array:
    return np.column_stack([*placed(line, np.outer((1, 0), distances)), np.full(len(distances), line.yaw)])


def _is_off_the_start(course: Course, points: Array) -> bool:
    away = np.hypot(*(points.T - course.start[POSITION]).T)
    return bool(away.min() > course.plan.size.radius + FROM_THE_START)
