"""Worlds of cylinders, such as those of the BARN benchmark, as navigation episodes."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from robolearn.config.commands import DriveSettings
from robolearn.errors import RobolearnError
from robolearn.navigation.scenario import Courses
from robolearn.navigation.terrain import Course, FloorPlan, random_course
from robolearn.navigation.worlds import rasterised
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Disc, Shape
from robolearn.robot.state import State

START, GOAL, ARRIVAL, TIME_LIMIT = (-2.25, 3.0, 1.57), (-2.25, 13.0), 1.0, 100.0
AREA, CELL = Area(-5.5, 1.0, -0.5, 14.5), 0.025


def read_cylinders(file: str) -> list[list[Shape]]:
    """The worlds of a CSV file with the columns world, x, y and radius, or of the folder that holds cylinders.csv."""
    path = Path(file, "cylinders.csv") if Path(file).is_dir() else Path(file)
    if not path.is_file():
        raise RobolearnError(f"there is no cylinder file at {path}")
    worlds: dict[str, list[Shape]] = {}
    reader = csv.DictReader(path.read_text("utf-8-sig", errors="replace").lower().splitlines(), skipinitialspace=True)
    try:
        for row in reader:
            worlds.setdefault(row["world"], []).append(Disc(float(row["x"]), float(row["y"]), float(row["radius"])))
    except (KeyError, TypeError, ValueError):
        raise RobolearnError(
            f"{path}, line {reader.line_num}: expected numbers under the header world,x,y,radius"
        ) from None
    if not worlds:
        raise RobolearnError(f"{path} holds no cylinders")
    return list(worlds.values())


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
