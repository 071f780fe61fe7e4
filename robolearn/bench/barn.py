"""Worlds of cylinders, such as those of the BARN benchmark, as navigation episodes."""

import csv
from collections.abc import Sequence
from pathlib import Path

from torch import Tensor

from robolearn.errors import RobolearnError
from robolearn.robot.chance import Chance
from robolearn.robot.route import FloorPlan
from robolearn.robot.scenery import Area, Disc, Shape
from robolearn.robot.state import State
from robolearn.tasks.navigate import Navigate
from robolearn.tasks.terrain import Course, random_course
from robolearn.tasks.worlds import rasterised

START, GOAL, ARRIVAL, TIME_LIMIT = (-2.25, 3.0, 1.57), (-2.25, 13.0), 1.0, 1000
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


class CylinderWorlds(Navigate):
    """Episode n is world n, under BARN's rules: the clock stops within 1 m of the goal, and at 100 s."""

    def __init__(self, task: Navigate, worlds: Sequence[Sequence[Shape]]) -> None:
        super().__init__(task.settings, task.robot, task.limits)
        self.worlds, self.course = worlds, self._course

    def _course(self, seed: int, number: int) -> Course:
        plan = FloorPlan(rasterised(self.worlds[number], AREA, CELL), self.robot.radius, whole=True)
        return random_course(plan, Chance(), START, GOAL)._replace(shapes=self.worlds[number])

    def succeeded(self, state: State) -> Tensor:
        return self._from_goal(state.robot, state) < ARRIVAL

    def time_is_up(self, state: State, steps: int) -> Tensor:
        return state.context[3].new_full((state.size,), steps) >= TIME_LIMIT
