"""Navigate's episodes, each on a course of its own."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor

from robolearn.config.commands import DriveSettings
from robolearn.errors import RobolearnError
from robolearn.navigation.boxes import with_boxes
from robolearn.navigation.maps import read_map
from robolearn.navigation.occupancy import Floor, OccupancyMap
from robolearn.navigation.people import as_discs, at_time, walkers_in
from robolearn.navigation.route import RoutedFloor
from robolearn.navigation.terrain import Course, FloorPlan, Terrain, area_of, random_course, walls_of
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Disc, Shape
from robolearn.robot.state import Robot, State
from robolearn.tasks.scenario import Scenario

FAR_OUT = 1000.0  # metres; a map whose origin is farther out is simulated near the origin
EXPLORING = 3.0  # times the time limit, for a robot that has no map


class Courses(Scenario):
    """Episode n follows `course(seed, n)`. The controller gets the world's map, a `known` one, or scans."""

    def __init__(self, task: Any, course: Callable[[int, int], Course], drive: DriveSettings | None = None) -> None:
        super().__init__(task, drive)
        self.course, self.drive = course, drive or DriveSettings()
        self.lidar = task.robot.lidar if self.drive.sensing == "lidar" or self.drive.people else None
        self.mapped = self.drive.sensing == "map"
        """Whether the controller gets the world's own map."""
        self.known = RoutedFloor(Floor(read_map(self.drive.known), merge=True), task.size) if self.drive.known else None

    @classmethod
    def in_map(cls, task: Any, drive: DriveSettings) -> "Courses":
        """Episodes in `drive.map`, where a start or goal that is left out is random."""
        free, resolution, (x, y, yaw) = read_map(cast(str, drive.map))
        origin = (round(x), round(y)) if max(abs(x), abs(y)) > FAR_OUT else (0, 0)
        plan = FloorPlan(OccupancyMap(free, resolution, (x - origin[0], y - origin[1], yaw)), task.size)
        start, goal = (
            each and [each[0] - origin[0], each[1] - origin[1], *each[2:]] for each in (drive.start, drive.goal)
        )
        scenario = cls(
            task, lambda seed, number: random_course(plan, Chance(seed, "episode", number), start, goal), drive
        )
        if any(origin):
            scenario.origin = origin
            if scenario.known is None and scenario.mapped:
                scenario.known = RoutedFloor(Floor(OccupancyMap(free, resolution, (x, y, yaw)), merge=True), task.size)
        return scenario

    def starts(self, seed: int, numbers: Sequence[int]) -> State:
        courses = [self.course(seed, number) for number in numbers]
        if self.drive.boxes:
            courses = [
                with_boxes(each, self.drive.boxes, Chance(seed, "boxes", n)) for each, n in zip(courses, numbers)
            ]
        if count := self.drive.people:
            courses = [
                each._replace(people=walkers_in(each, count, Chance(seed, "people", n)))
                for each, n in zip(courses, numbers)
            ]
        x, y, yaw = torch.tensor([course.start for course in courses], dtype=torch.float32).T
        lengths = torch.tensor([min(each.plan.length(each.start, each.goal), 1e3) for each in courses])
        state = cast(Any, self.task).placed(
            Robot.at(x, y, yaw), torch.arange(len(x)).float(), Terrain.of(courses), lengths
        )
        state.context[3] *= 1 if self.mapped or self.known else EXPLORING
        return state

    def _course(self, state: State) -> Course:
        return state.world.courses[int(state.context[2])]

    def prepare(self, loop: Any, state: State) -> None:
        course, (x, y) = self._course(state), self.origin
        if self.lidar:
            loop.set_lidar(self.lidar.x, self.lidar.y, self.lidar.yaw)
        if self.known or self.mapped:
            loop.use_map(self.known or course.plan.routed)
        loop.set_tolerance(float(state.context[4]))
        with contextlib.suppress(RobolearnError):  # a known map that differs may refuse the goal, and the robot stands
            loop.set_goal(course.goal[0] + x, course.goal[1] + y, *course.goal[2:])

    def scenery(self, state: State) -> Sequence[Shape]:
        course = self._course(state)
        return [*(walls_of(course.plan) if course.shapes is None else course.shapes), *course.boxes]

    def movers(self, state: State) -> Sequence[Disc]:
        paths, time = self._course(state).people, float(state.time)
        return () if paths is None else as_discs(at_time(paths, time), time, self.drive.legs)

    def area(self, state: State) -> Area:
        return area_of(self._course(state).plan)

    def shares_scenery(self, states: State, single: State) -> Tensor:
        return states.context[2] == single.context[2]
