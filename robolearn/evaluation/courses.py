"""Navigate's episodes, each on a course of its own."""

import contextlib
import itertools
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from robolearn.config.commands import DriveSettings
from robolearn.evaluation.journey import Journey, course_of, progress_of
from robolearn.navigation.mission import Mission
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Shape
from robolearn.robot.state import Robot, State
from robolearn.runtime.arrays import Numbers
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.geometry import mounted
from robolearn.runtime.mapping.occupancy import OccupancyMap
from robolearn.runtime.motion import POSITION
from robolearn.runtime.pilot import Pilot
from robolearn.runtime.routing.floor import RoutedFloor
from robolearn.tasks.scenario import Scenario
from robolearn.worlds.boxes import with_boxes
from robolearn.worlds.course import Course, parked, random_course
from robolearn.worlds.errands import traffic_for
from robolearn.worlds.maps import read_map
from robolearn.worlds.people import as_discs, at_time, walkers_in
from robolearn.worlds.plan import FloorPlan
from robolearn.worlds.slam import GrowingMap
from robolearn.worlds.terrain import Terrain
from robolearn.worlds.traffic import Progress, Thing

FAR_OUT = 1000.0  # metres; a map whose origin is farther out is simulated near the origin
EXPLORING = 3.0  # times the time limit, for a robot that has no map
WAITING = 60.0  # seconds on top, for a robot that may have to wait for traffic
MAP_EVERY = 2.0  # seconds between two maps under SLAM
LONGEST_ROUTE = 1e3  # metres that count towards the time limit


class Courses(Scenario):
    """Episode n follows `course(seed, n)`. The controller gets the world's map, a known one, or scans."""

    task: Journey

    def __init__(self, task: Journey, course: Callable[[int, int], Course], drive: DriveSettings | None = None) -> None:
        super().__init__(task, drive)
        self._course = course
        has_lidar = self.drive.sensing != "map" or self.drive.people or self.drive.traffic
        self.lidar = task.robot.lidar if has_lidar else None
        self._gets_map = self.drive.sensing in ("map", "lidar_and_map")
        self._known = RoutedFloor.of(read_map(self.drive.known), task.size) if self.drive.known else None

    def starts(self, seed: int, numbers: Sequence[int]) -> State:
        courses = [self._filled_course(seed, number) for number in numbers]
        x, y, yaw = torch.tensor([course.start for course in courses], dtype=torch.float32).T
        lengths = torch.tensor([min(each.plan.length(each.start, each.goal), LONGEST_ROUTE) for each in courses])
        state = self.task.placed(Robot.at(x, y, yaw), torch.arange(len(x)).float(), Terrain.of(courses), lengths)
        if not self._gets_map and self._known is None:
            Mission.of(state).step_limit *= EXPLORING
        if self.drive.traffic:
            Mission.of(state).step_limit += self.task.robot.steps(WAITING)
        return state._replace(memory=torch.zeros(Progress.size * self.drive.traffic, state.size))

    def _filled_course(self, seed: int, number: int) -> Course:
        course = self._course(seed, number)
        if self.drive.parked:
            course = parked(course, self.task.body, Chance(seed, "parked", number))
        if self.drive.boxes:
            course = with_boxes(course, self.drive.boxes, Chance(seed, "boxes", number))
        if self.drive.people:
            course = course._replace(people=walkers_in(course, self.drive.people, Chance(seed, "people", number)))
        if self.drive.traffic:
            counts = (self.drive.bystanders, self.drive.carts, self.drive.doors)
            course = course._replace(traffic=traffic_for(course, *counts, Chance(seed, "traffic", number)))
        return course

    def course_of(self, state: State) -> Course:
        """Of a single state."""
        return course_of(state)

    def _true_map(self, course: Course) -> RoutedFloor:
        return course.plan.routed

    def prepare(self, pilot: Pilot, state: State) -> None:
        course = self.course_of(state)
        if self.lidar:
            pilot.set_lidar(self.lidar.x, self.lidar.y, self.lidar.yaw)
        if self._known is not None:
            pilot.use_map(self._known)
        elif self._gets_map:
            pilot.use_map(self._true_map(course))
        pilot.set_tolerance(float(Mission.of(state).tolerance))
        x, y = _shifted(course.goal[POSITION], self.origin)
        with contextlib.suppress(RobolearnError):  # a known map that differs may refuse the goal, and the robot stands
            pilot.set_goal(x, y, course.goal_yaw)

    def mapper(self, pilot: Pilot, state: State) -> Callable[[State], None] | None:
        if self.drive.sensing != "slam" or (lidar := self.lidar) is None:
            return None
        growing = GrowingMap(self.course_of(state).plan, lidar.span, lidar.reach, Chance(self.drive.seed, "slam"))
        every = self.task.robot.steps(MAP_EVERY)

        def send_map(now: State) -> None:
            if round(float(now.time) / self.task.robot.period) % every == 0:
                pose = mounted(now.robot.pose.flatten().tolist(), (lidar.x, lidar.y, lidar.yaw))
                grid, resolution, origin = growing.grown(pose)
                pilot.set_map(grid, resolution, _shifted(origin, self.origin))

        return send_map

    def scenery(self, state: State) -> Sequence[Shape]:
        return self.course_of(state).scenery

    def movers(self, state: State) -> Sequence[Shape]:
        course = self.course_of(state)
        time = float(state.time)
        walkers = [] if course.people is None else as_discs(at_time(course.people, time), time, self.drive.legs)
        progress = progress_of(state)
        traffic = map(Thing.shapes, course.traffic, progress.time, progress.waited > 0)
        return [*walkers, *itertools.chain.from_iterable(traffic)]

    def area(self, state: State) -> Area:
        return self.course_of(state).plan.area

    def shares_scenery(self, states: State, single: State) -> Tensor:
        return Mission.of(states).sheet == Mission.of(single).sheet


class MapCourses(Courses):
    """Episodes in a user's map. A start or goal that `drive` leaves out is random."""

    def __init__(self, task: Journey, occupancy: OccupancyMap, drive: DriveSettings) -> None:
        x, y, _ = occupancy.origin
        self.origin = (round(x), round(y)) if max(abs(x), abs(y)) > FAR_OUT else (0, 0)
        inward = [-each for each in self.origin]
        plan = FloorPlan(occupancy._replace(origin=_shifted(occupancy.origin, inward)), task.size)
        start = drive.start and _shifted(drive.start, inward)
        goal = drive.goal and _shifted(drive.goal, inward)
        super().__init__(task, lambda seed, n: random_course(plan, Chance(seed, "episode", n), start, goal), drive)
        self._users_map = RoutedFloor.of(occupancy, task.size) if any(self.origin) and self._gets_map else None

    def _true_map(self, course: Course) -> RoutedFloor:
        """In the user's coordinates."""
        return self._users_map or course.plan.routed


def _shifted(place: Numbers, offset: Sequence[float]) -> list[float]:
    """A point or a pose, moved by an `offset` (x, y)."""
    x, y, *yaw = place
    dx, dy = offset
    return [x + dx, y + dy, *yaw]
