"""Boxes that stand in a simulated world and in no map."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from robolearn.robot.chance import Chance
from robolearn.robot.obstacles import Obstacles
from robolearn.robot.scenery import Box, Shape
from robolearn.runtime.arrays import Array, Mask
from robolearn.runtime.mapping.occupancy import OccupancyMap
from robolearn.runtime.motion import POSITION
from robolearn.worlds.course import Course, route_between
from robolearn.worlds.plan import FloorPlan, parts_of

SHORTEST_SIDE = 0.3
LONGEST_SIDE = 0.6
ON_THE_ROUTE = 4  # of the boxes, where there is a way round them
AWAY = 1.0  # metres from the start and the goal, beyond the robot's radius
TRIES = 6  # for each box


def with_boxes(course: Course, count: int, chance: Chance) -> Course:
    """A course with up to `count` boxes, the first across its route. The goal stays reachable as for random pairs."""
    plan = course.plan
    draw = np.random.default_rng(chance.seed)
    reachable = np.flatnonzero(plan.region == plan.region[plan.roomy_cell_near(course.start)])
    anywhere = plan.frame.points(*np.unravel_index(draw.choice(reachable, count * TRIES), plan.free.shape))
    on_the_route = draw.choice(route_between(plan, course.start, course.goal), ON_THE_ROUTE * TRIES)

    roomy = plan.roomy.copy()
    boxes: list[Shape] = []
    for places, wanted in ((on_the_route, min(ON_THE_ROUTE, count)), (anywhere, count)):
        for x, y in places.tolist():
            from_ends = min(math.dist((x, y), end[POSITION]) for end in (course.start, course.goal))
            if len(boxes) >= wanted or from_ends < AWAY + plan.size.radius:
                continue
            length, width, yaw = draw.uniform((SHORTEST_SIDE, SHORTEST_SIDE, 0), (LONGEST_SIDE, LONGEST_SIDE, math.pi))
            box = Box(x, y, float(length), float(width), float(yaw))
            if _make_room_for(box, roomy, course):
                boxes.append(box)
    return course._replace(boxes=boxes)


def plan_with(plan: FloorPlan, shapes: Sequence[Shape]) -> FloorPlan:
    """A plan in which the cells of some `shapes` are blocked too."""
    if not shapes:
        return plan
    free = plan.free.copy()
    centres = plan.frame.points(*np.indices(free.shape))
    for shape in shapes:
        free &= distance_from(shape, centres) > 0
    spare = plan.least_room - plan.size.roomy
    return FloorPlan(OccupancyMap(free, plan.cell, plan.frame.origin), plan.size, spare=spare)


def distance_from(shape: Shape, points: Array) -> Array:
    """From a shape to points [N, M, 2]."""
    return Obstacles([shape]).distance(*torch.from_numpy(points).float().unbind(-1)).numpy()


def _make_room_for(box: Box, roomy: Mask, course: Course) -> bool:
    """Take the cells that a box blocks out of `roomy`, unless that would cut the goal off. Returns whether it did."""
    plan = course.plan
    half = math.ceil((LONGEST_SIDE + plan.least_room) / plan.cell)
    middle = plan.frame.cell_of((box.x, box.y))
    near = tuple(slice(max(index - half, 0), min(index + half, size)) for index, size in zip(middle, roomy.shape))
    before = roomy[near].copy()
    roomy[near] &= distance_from(box, plan.frame.points(*np.mgrid[near])) >= plan.least_room
    old_parts, _ = np.unique([parts_of(before)[roomy[near]], parts_of(roomy[near])[roomy[near]]], axis=1)
    if len(set(old_parts)) == len(old_parts):  # only a box that splits its surroundings can cut
        return True
    parts = parts_of(roomy)
    if parts[plan.roomy_cell_near(course.start)] == parts[plan.frame.cell_of(course.goal)]:
        return True
    roomy[near] = before
    return False
