"""Worlds of cylinders, such as those of the BARN benchmark, as navigation episodes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from robolearn.config.commands import DriveSettings
from robolearn.navigation.scenario import Courses
from robolearn.navigation.terrain import Course, FloorPlan, random_course
from robolearn.navigation.worlds import rasterised
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Disc, Shape
from robolearn.robot.state import State
from robolearn.tables import read_columns, to_number

START, GOAL, ARRIVAL, TIME_LIMIT = (-2.25, 3.0, 1.57), (-2.25, 13.0), 1.0, 100.0
SCORED_SPEED, LARGEST_FILE = 2.0, 2**27
AREA, CELL = Area(-5.5, 1.0, -0.5, 14.5), 0.025


def read_cylinders(file: str) -> list[list[Shape]]:
    """The worlds of a CSV file with the columns world, x, y and radius, or of the folder that holds cylinders.csv."""
    path = Path(file, "cylinders.csv") if Path(file).is_dir() else Path(file)
    worlds: dict[str, list[Shape]] = {}
    for line, (world, *cells) in read_columns(path, ("world", "x", "y", "radius"), LARGEST_FILE):
        worlds.setdefault(world, []).append(Disc(*(to_number(cell, path, line) for cell in cells)))
    return list(worlds.values())


def barn_score(file: str, seconds: Mapping[int, float]) -> float | None:
    """BARN's mean score from the time in each world, negative for a failure. None without its path_lengths.csv."""
    path = Path(file if Path(file).is_dir() else Path(file).parent, "path_lengths.csv")
    if not path.is_file():
        return None
    best = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)[list(seconds), 1] / SCORED_SPEED
    times = np.array(list(seconds.values()))
    return float(((times > 0) * best / times.clip(2 * best, 8 * best)).mean())


class CylinderWorlds(Courses):
    """The clock stops within 1 m of the goal, and at 100 s."""

    def starts(self, seed: int, numbers: Sequence[int]) -> State:
        state = super().starts(seed, numbers)
        state.context[3] = self.task.robot.steps(TIME_LIMIT)
        return state


def cylinder_worlds(task: Any, worlds: Sequence[Sequence[Shape]], drive: DriveSettings | None = None) -> Courses:
    """Episode n is world n, under BARN's rules, with the robot of a navigate `task`."""

    def course(seed: int, number: int) -> Course:
        plan = FloorPlan(rasterised(worlds[number], AREA, CELL), task.size)
        return random_course(plan, Chance(), START, GOAL)._replace(shapes=worlds[number])

    scenario = CylinderWorlds(task, course, drive)
    cast(Any, scenario.task).arrival = ARRIVAL
    return scenario
