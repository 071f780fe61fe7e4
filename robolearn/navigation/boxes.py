"""Boxes that stand in a simulated world and in no map."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage

from robolearn.navigation.planner import downhill
from robolearn.navigation.route import ROOM
from robolearn.navigation.terrain import Course
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Box, Obstacles, Shape
from robolearn.runtime.grids import Mask

SIDES = (0.3, 0.6)
ON_THE_ROUTE = 4  # of the boxes, where there is a way round them
AWAY = 1.0  # metres from the start and the goal, beyond the robot's radius
TRIES = 6  # for each box


def with_boxes(course: Course, count: int, chance: Chance) -> Course:
    """A course with up to `count` boxes, the first across its route. The goal stays reachable as for random pairs."""
    plan, draw = course.plan, np.random.default_rng(chance.seed)
    routed, ends = plan.routed, [plan.frame.cell_of(each) for each in (course.start, course.goal)]
    first = np.array(routed.floor.frame.cell_of(course.start)) // routed.block
    route = routed.floor.frame.points(
        *(np.array(downhill(routed.distances(course.goal), first)).T + 0.5) * routed.block - 0.5
    )
    anywhere = plan.frame.points(
        *np.divmod(draw.choice(np.flatnonzero(plan.region == plan.region[ends[0]]), count * TRIES), plan.free.shape[1])
    )
    roomy, boxes = plan.roomy.copy(), list[Shape]()
    half = math.ceil((SIDES[1] + plan.size.radius + ROOM) / plan.cell)
    for attempt, (x, y) in enumerate([*draw.choice(route, ON_THE_ROUTE * TRIES), *anywhere]):
        if len(boxes) >= (min(ON_THE_ROUTE, count) if attempt < ON_THE_ROUTE * TRIES else count):
            continue
        if min(math.dist((x, y), each[:2]) for each in (course.start, course.goal)) < AWAY + plan.size.radius:
            continue
        box = Box(float(x), float(y), *draw.uniform((SIDES[0], SIDES[0], 0), (SIDES[1], SIDES[1], math.pi)).tolist())
        near = tuple(
            slice(max(each - half, 0), min(each + half, size))
            for each, size in zip(plan.frame.cell_of((x, y)), roomy.shape)
        )
        before, points = roomy[near].copy(), torch.from_numpy(plan.frame.points(*np.mgrid[near])).float()
        roomy[near] &= Obstacles([box]).distance(*points.unbind(-1)).numpy() >= plan.size.radius + ROOM
        # Only a box that splits its own surroundings can cut the goal off.
        if _parts(roomy[near]).max() > _parts(before).max() and (parts := _parts(roomy))[ends[0]] != parts[ends[1]]:
            roomy[near] = before
        else:
            boxes.append(box)
    return course._replace(boxes=boxes)


def _parts(marked: Mask) -> NDArray[np.int32]:
    return np.asarray(ndimage.label(marked, np.ones((3, 3)))[0])
