"""Crossings among people in the open: the reference crowd, and recordings."""

import dataclasses
import math

from robolearn.config.commands import DriveSettings
from robolearn.evaluation.courses import Courses
from robolearn.evaluation.journey import Journey, Race
from robolearn.navigation.task import Navigate
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area
from robolearn.robot.state import State
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.pilot import Pilot
from robolearn.worlds.course import Course
from robolearn.worlds.people import CROSSING, CROSSING_SECONDS, crowd_paths
from robolearn.worlds.plan import FloorPlan
from robolearn.worlds.raster import rasterised
from robolearn.worlds.recordings import Recording

CROWD_SIZE = 12
CROWD_ROOM = 6.5  # metres from the middle to each wall
OPEN_GROUND = 14.0  # metres to each side of a recording's middle, by which the world ends unseen
SPEED = 1.0  # m/s, to which the robot is held; a slower one gets more time in proportion
ARRIVAL = 0.5  # metres from the goal
CELL = 0.05


class Crossings(Courses):
    """The robot has only its lidar, widened to a full circle."""

    def __init__(self, task: Navigate, drive: DriveSettings) -> None:
        if refused := set(drive.navigation_keys) - {"map", "people", "legs", "sensing"}:
            raise RobolearnError(f"a crossing has its own start, goal and world, and takes no {min(refused)}=")
        self._recording = Recording(drive.people) if isinstance(drive.people, str) else None
        self._count = CROWD_SIZE if drive.people is None else drive.people
        half = OPEN_GROUND if self._recording else CROWD_ROOM
        self._room = Area(-half, half, -half, half)
        self._plan = FloorPlan(rasterised([], self._room, CELL), task.size)

        held = dataclasses.replace(task.robot, top_speed=min(task.robot.top_speed, SPEED))
        journey = Journey(task, Race(ARRIVAL, CROSSING_SECONDS * SPEED / held.top_speed), held)
        super().__init__(journey, self._crossing, dataclasses.replace(drive, sensing="lidar", people=None))
        self.lidar = dataclasses.replace(task.robot.lidar, span=math.tau)

    def _crossing(self, seed: int, number: int) -> Course:
        chance = Chance(seed, "crowd", number)
        angle, people = self._recording.crossing(chance) if self._recording else (0.0, crowd_paths(self._count, chance))
        x = CROSSING * math.cos(angle)
        y = CROSSING * math.sin(angle)
        walls = [] if self._recording else self._room.walls()
        return Course(self._plan, (-x, -y, angle), (x, y), walls, people=people)

    def prepare(self, pilot: Pilot, state: State) -> None:
        super().prepare(pilot, state)
        pilot.set_speed_limit(SPEED)
