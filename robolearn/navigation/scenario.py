"""Navigate's episodes, each on a course of its own."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor

from robolearn.navigation.terrain import Course, Terrain, area_of, walls_of
from robolearn.robot.scenery import Area, Shape
from robolearn.robot.state import Robot, State
from robolearn.tasks.scenario import Scenario


class Courses(Scenario):
    """Episode n follows `course(seed, n)`."""

    def __init__(self, task: Any, course: Callable[[int, int], Course]) -> None:
        super().__init__(task)
        self.course = course

    def starts(self, seed: int, numbers: Sequence[int]) -> State:
        courses = [self.course(seed, number) for number in numbers]
        x, y, yaw = torch.tensor([course.start for course in courses], dtype=torch.float32).T
        return cast(Any, self.task).placed(Robot.at(x, y, yaw), torch.arange(len(x)).float(), Terrain.of(courses))

    def prepare(self, loop: Any, state: State) -> None:
        course = state.world.courses[int(state.context[2])]
        loop.set_plan(course.plan)
        loop.set_goal(*course.goal)

    def scenery(self, state: State) -> Sequence[Shape]:
        course = state.world.courses[int(state.context[2])]
        return course.shapes or walls_of(course.plan)

    def area(self, state: State) -> Area:
        return area_of(state.world.courses[int(state.context[2])].plan)

    def shares_scenery(self, states: State, single: State) -> Tensor:
        return states.context[2] == single.context[2]
