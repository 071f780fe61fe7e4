"""Sends a simulated robot from one random goal to the next, over ROS 2."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from rclpy.executors import SingleThreadedExecutor

from robolearn.deploy.simulated import SimulatedRobot
from robolearn.navigation.task import Navigate
from robolearn.robot.chance import Chance
from robolearn.runtime.arrays import Array
from robolearn.runtime.geometry import Pose
from robolearn.runtime.status import Status
from robolearn.worlds.boxes import distance_from
from robolearn.worlds.course import LEAST_APART, Course
from robolearn.worlds.plan import parts_of

OUTAGES = ("odom", "scan")  # on the way to the first goal, and to the second
OUTAGE_AFTER = 3.0  # seconds into a journey
GOAL_ROOM = 0.1  # beyond what the robot needs to turn
THIS_GOAL = 1.0  # metres within which "at goal" is not the report of the last goal
SLACK = 0.02  # metres beyond the tolerance, for the localiser's error


class Leg(NamedTuple):
    goal: Pose
    length: float  # of its route


def random_goals(course: Course, count: int, chance: Chance) -> Iterator[Leg]:
    """Poses that the robot can reach among the course's boxes."""
    places = _reachable_places(course)
    here = Pose(*course.start)
    for _ in range(count):
        away = np.hypot(*(places - here.position).T)
        options = places[away >= min(LEAST_APART, away.max())]
        x, y = options[int(chance.integers(len(options), 1))].tolist()
        goal = Pose(x, y, float(chance.uniform(-math.pi, math.pi, 1)))
        yield Leg(goal, course.plan.length(here, goal))
        here = goal


def _reachable_places(course: Course) -> Array:
    plan = course.plan
    points = plan.frame.points(*np.nonzero(plan.roomy))
    room = plan.clearance[plan.roomy] + GOAL_ROOM
    for box in course.boxes:
        room = np.minimum(room, distance_from(box, points[None]).ravel())
    passable = np.zeros_like(plan.roomy)
    passable[plan.roomy] = room >= plan.size.roomy
    parts = parts_of(passable)
    connected = parts[plan.roomy] == parts[plan.frame.cell_of(course.start)]
    return points[connected & (room >= plan.size.roomy + GOAL_ROOM)]


class Tour:
    def __init__(self, robot: SimulatedRobot, task: Navigate) -> None:
        self._robot = robot
        self._task = task
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(robot)
        self.statuses: list[str] = []
        """Each that the controller has reported on the way."""

    def wait(self, is_done: Callable[[], bool], seconds: float) -> bool:
        """Run the robot until something is done, for at most so many `seconds`. Returns whether it is."""
        deadline = time.monotonic() + seconds
        while not is_done() and time.monotonic() < deadline:
            self._executor.spin_once(0.05)
        return is_done()

    def drive(self, legs: Iterable[Leg], outage: float) -> int:
        """How many goals are reached. A collision ends the tour. Sensors fall silent for `outage` seconds."""
        reached = 0
        for number, leg in enumerate(legs):
            self._drive_leg(leg, OUTAGES[number] if outage and number < len(OUTAGES) else None, outage)
            if self._robot.touched:
                break
            reached += self._is_at(leg.goal, self._task.settings.tolerance + SLACK)
        return reached

    def _drive_leg(self, leg: Leg, silenced: str | None, outage: float) -> None:
        def is_over() -> bool:
            if self._robot.status not in self.statuses:
                self.statuses.append(self._robot.status)
            return self._robot.touched or self._is_at(leg.goal, THIS_GOAL)

        self._robot.send_goal(leg.goal)
        if silenced and not self.wait(is_over, OUTAGE_AFTER):
            self._robot.silence(silenced, outage)
        self.wait(is_over, self._task.seconds_for(leg.length) + outage)

    def _is_at(self, goal: Pose, within: float) -> bool:
        return self._robot.status == Status.AT_GOAL and math.dist(self._robot.pose.position, goal.position) < within
