"""People in `drive`, as paths [T, 4, N] laid down before the episode. None of them sees the robot."""

import math

import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.fields import sample
from robolearn.robot.scenery import Disc
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.geometry import Pose
from robolearn.runtime.motion import POSITION
from robolearn.runtime.rows import Row, Table
from robolearn.runtime.tracking.tracks import PERSON_RADIUS
from robolearn.worlds.course import Course
from robolearn.worlds.terrain import Terrain
from robolearn.worlds.traffic import STEP, SWING, legs_of
from robolearn.worlds.walkers import Ground, Habits, Walkers

ABSENT = 1e4  # the x of somebody who is not there
CLEAR = 3.0  # metres around the start in which nobody is at first
SPEEDS = (0.5, 1.5)
LONGEST_WALK = 120.0  # seconds, after which walkers retrace their paths

CROSSING = 5.0  # metres from a crossing's middle to its start and to its goal
CROSSING_SECONDS = 40.0
CROWD_SPREAD = 5.5  # metres to each side of the middle, in which the reference crowd begins


class People(Table[Tensor]):
    """N people at one time."""

    x = Row()
    y = Row()
    heading = Row()
    counts = Row()  # 1 if touching this person is a collision


def at_time(paths: Tensor, time: float) -> People:
    """Past their end, paths are retraced."""
    span = len(paths) - 1
    place = abs((time / STEP + span) % (2 * span) - span)
    index = min(int(place + 1e-4), span - 1)
    before = People(paths[index])
    after = People(paths[index + 1])
    stays = (before.x < ABSENT) & (after.x < ABSENT)
    return People(torch.where(stays, before.rows.lerp(after.rows, place - index), before.rows))


def as_discs(people: People, time: float, legs: bool) -> list[Disc]:
    """What a lidar sees of people."""
    discs = []
    for number, (x, y, heading, _) in enumerate(people.rows.T.tolist()):
        if x >= ABSENT:
            continue
        if legs:
            discs += legs_of(Pose(x, y, heading), SWING * math.sin(math.tau * time + number))
        else:
            discs.append(Disc(x, y, PERSON_RADIUS))
    return discs


def crowd_paths(count: int, chance: Chance) -> Tensor:
    """The reference crowd, around a robot that starts at (-5, 0)."""
    places = chance.uniform(-CROWD_SPREAD, CROWD_SPREAD, 2, 20 * count + 20)
    x, y = places
    clear_of_the_start = places[:, torch.hypot(x + CROSSING, y) >= CLEAR]
    return _paths(clear_of_the_start[:, :count, None], Ground(0.0, CROSSING), CROSSING_SECONDS, chance)


def walkers_in(course: Course, count: int, chance: Chance) -> Tensor:
    """People who walk about between a course's start and its goal, and keep off the walls."""
    start, goal = torch.tensor([course.start[POSITION], course.goal[POSITION]])[..., None, None]
    terrain = Terrain.of([course])

    def clearance(position: Tensor) -> Tensor:
        return sample(terrain.clearance, *terrain.places(*position))

    ground = Ground((start + goal) / 2, (goal - start).abs() / 2 + CLEAR, clearance)
    places = ground.middle + ground.spread * chance.uniform(-1, 1, 2, 500 * count, 1)
    usable = (clearance(places) >= PERSON_RADIUS) & (torch.hypot(*(places - start)) >= CLEAR)
    if usable.sum() < count:
        raise RobolearnError(f"there is no room for {count} people between the start and the goal")
    return _paths(places[:, usable.squeeze(1)][:, :count], ground, LONGEST_WALK, chance)


def _paths(places: Tensor, ground: Ground, seconds: float, chance: Chance) -> Tensor:
    """Of people who set off from `places` [2, N, 1], each at a speed of their own."""
    _, count, _ = places.shape
    walkers = Walkers(places, Habits(chance.uniform(*SPEEDS, count, 1)), ground, chance)
    moments = []
    for _ in range(math.ceil(seconds / STEP) + 2):
        moments.append(torch.stack([*walkers.position, walkers.heading, torch.ones_like(walkers.heading)]))
        walkers.step(STEP)
    return torch.stack(moments).squeeze(-1)
