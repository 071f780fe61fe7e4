"""Worlds of cylinders, such as those of the BARN benchmark, as navigation episodes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from robolearn.config.commands import DriveSettings
from robolearn.evaluation.courses import Courses
from robolearn.evaluation.journey import Journey, Race
from robolearn.navigation.task import Navigate
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Disc, Shape
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.recordings.columns import Role, X, Y
from robolearn.runtime.recordings.tables import read_roles
from robolearn.runtime.recordings.units import LENGTH_UNITS
from robolearn.tasks.base import Task
from robolearn.worlds.course import Course, random_course
from robolearn.worlds.plan import FloorPlan
from robolearn.worlds.raster import rasterised

START = (-2.25, 3.0, 1.57)
GOAL = (-2.25, 13.0)
RULES = Race(arrival=1.0, seconds=100.0)
SCORED_SPEED = 2.0
AREA = Area(-5.5, 1.0, -0.5, 14.5)
CELL = 0.025
CYLINDER_ROLES = {"world": Role("world", is_label=True), "x": X, "y": Y, "radius": Role("radius", LENGTH_UNITS)}


def read_cylinders(file: str) -> list[list[Shape]]:
    """The worlds of a CSV file with the columns world, x, y and radius, or of the folder that holds cylinders.csv."""
    path = Path(file, "cylinders.csv") if Path(file).is_dir() else Path(file)
    series = read_roles(path, CYLINDER_ROLES)
    world = series["world"].values
    cylinders = np.column_stack([series[role].scaled() for role in ("x", "y", "radius")])
    if not (np.isfinite(cylinders).all() and np.isfinite(world).all()):
        raise RobolearnError(f"{path} has a missing or infinite value, and a world must not lose a cylinder")
    return [[Disc(*row) for row in cylinders[world == number].tolist()] for number in np.unique(world)]


def barn_score(file: str, seconds: Mapping[int, float]) -> float | None:
    """BARN's mean score from the time in each world, negative for a failure. None without its path_lengths.csv."""
    path = Path(file if Path(file).is_dir() else Path(file).parent, "path_lengths.csv")
    if not path.is_file():
        return None
    _, lengths, *_ = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2).T
    best = lengths[list(seconds)] / SCORED_SPEED
    times = np.array(list(seconds.values()))
    return float(((times > 0) * best / times.clip(2 * best, 8 * best)).mean())


def cylinder_worlds(task: Task, worlds: Sequence[Sequence[Shape]], drive: DriveSettings | None = None) -> Courses:
    """Episode n is world n, under BARN's rules, with the robot of a navigate `task`."""
    if not isinstance(task, Navigate):
        raise RobolearnError(f"worlds of cylinders are for navigate, and not for {task.settings.name}")

    def course(seed: int, number: int) -> Course:
        plan = FloorPlan(rasterised(worlds[number], AREA, CELL), task.size)
        return random_course(plan, Chance(), START, GOAL)._replace(shapes=worlds[number])

    return Courses(Journey(task, RULES), course, drive)
