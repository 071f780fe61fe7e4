"""Crossings among people in the open: the reference crowd, and recordings."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, cast

from robolearn.config.commands import DriveSettings
from robolearn.errors import RobolearnError
from robolearn.navigation.people import (
    CROSSING,
    CROWD_ARRIVAL,
    CROWD_ROOM,
    CROWD_SECONDS,
    CROWD_SIZE,
    CROWD_SPEED,
    Recording,
    crowd_paths,
)
from robolearn.navigation.scenario import Courses
from robolearn.navigation.terrain import Course, FloorPlan
from robolearn.navigation.worlds import rasterised
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area
from robolearn.robot.state import State

OPEN_GROUND = 14.0  # metres to each side of a recording's middle, by which the world ends unseen


class Crossings(Courses):
    """The robot is held to 1 m/s and has only its lidar, widened to a full circle."""

    def __init__(self, task: Any, drive: DriveSettings) -> None:
        if drive.start or drive.goal or drive.known or drive.boxes:
            raise RobolearnError("a crossing has its own start and goal, and takes neither known= nor boxes=")
        self.recording = Recording(drive.people) if isinstance(drive.people, str) else None
        half = OPEN_GROUND if self.recording else CROWD_ROOM
        self.room = Area(-half, half, -half, half)
        self.plan = FloorPlan(rasterised([], self.room, 0.05), task.size)
        super().__init__(task, self._course_of, dataclasses.replace(drive, sensing="lidar", people=None))
        self.count = CROWD_SIZE if drive.people is None else drive.people
        self.lidar = dataclasses.replace(task.robot.lidar, span=math.tau)
        self.task.robot = dataclasses.replace(task.robot, top_speed=min(task.robot.top_speed, CROWD_SPEED))
        cast(Any, self.task).arrival = CROWD_ARRIVAL

    def _course_of(self, seed: int, number: int) -> Course:
        chance = Chance(seed, "crowd", number)
        angle, people = self.recording.crossing(chance) if self.recording else (0.0, crowd_paths(self.count, chance))
        x, y = CROSSING * math.cos(angle), CROSSING * math.sin(angle)
        return Course(self.plan, (-x, -y, angle), (x, y), [] if self.recording else self.room.walls(), people=people)

    def starts(self, seed: int, numbers: Sequence[int]) -> State:
        state = super().starts(seed, numbers)
        state.context[3] = self.task.robot.steps(CROWD_SECONDS * CROWD_SPEED / self.task.robot.top_speed)
        return state

    def prepare(self, loop: Any, state: State) -> None:
        super().prepare(loop, state)
        loop.set_speed_limit(CROWD_SPEED)
