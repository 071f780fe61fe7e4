"""How navigate is learned and driven."""

import dataclasses
import math
from collections.abc import Callable
from functools import partial

import torch

from robolearn.config.commands import DriveSettings
from robolearn.control.controller import Controller, CriticMaker, RecoveryMaker
from robolearn.control.critics.braking import BrakingCritic
from robolearn.control.policy import Policy
from robolearn.control.spec import spec_of
from robolearn.evaluation.courses import Courses, MapCourses
from robolearn.evaluation.crossings import Crossings
from robolearn.evaluation.journey import Journey
from robolearn.learning.fitting import Fitter
from robolearn.learning.recipe import Recipe
from robolearn.navigation.arrival import ArrivalCritic
from robolearn.navigation.people import PeopleCritic
from robolearn.navigation.policy import NavigationPolicy, navigation_spec
from robolearn.navigation.recovery import RouteRecovery
from robolearn.navigation.risk_training import imagined_steps, learn_risk
from robolearn.navigation.task import Navigate
from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State
from robolearn.runtime.errors import RobolearnError
from robolearn.worlds.building import building_course
from robolearn.worlds.generated import generated_course
from robolearn.worlds.maps import read_map
from robolearn.worlds.practice import HALL


class NavigateRecipe(Recipe):
    task: Navigate
    searches = False
    tries_weak_robots = True

    def _brakes(self) -> bool:
        return True

    def critics(self) -> list[CriticMaker]:
        return [*super().critics(), ArrivalCritic, partial(PeopleCritic, self.task)]

    def recovery(self) -> RecoveryMaker:
        return partial(RouteRecovery, self.task)

    def policy(self, controller: Controller) -> Policy:
        """Its runtime has no area and no time limit of its own, as the user gives it maps and goals."""
        spec = spec_of(controller.setup, self.example(), self.brakes)
        spec = dataclasses.replace(spec, area=None, time_limit=None, navigation=navigation_spec(self.task))
        return NavigationPolicy(controller, spec)

    def scenario(self, drive: DriveSettings | None = None) -> Courses:
        drive = drive or DriveSettings()
        if drive.map == "crowd" or isinstance(drive.people, str):
            if drive.map not in (None, "crowd"):
                raise RobolearnError("a recording of people is crossed in the open, and takes no map=")
            return Crossings(self.task, drive)
        if drive.map not in (None, "building"):
            return MapCourses(Journey(self.task), read_map(drive.map), drive)
        if drive.start or drive.goal or drive.known:
            raise RobolearnError("start=, goal= and known= need the file of a map=; map=sample comes with robolearn")
        if drive.map == "building":
            return Courses(Journey(self.task), partial(building_course, self.task.size, self.task.speed), drive)
        return Courses(Journey(self.task), partial(generated_course, self.task.size), drive)

    def example(self) -> State:
        """Without a world, so that none has to be generated."""
        return State.of(Robot.at(torch.zeros(1), 0, 0))

    def exploration_starts(self, count: int, chance: Chance) -> State:
        """In the empty hall, where the robot has room to show its top speed."""
        practice = self.task.practice
        middle = torch.full((count,), practice.side / 2)
        robot = Robot.at(middle, middle, chance.uniform(-math.pi, math.pi, count))
        return self.task.placed(robot, torch.full((count,), float(HALL)), practice.terrain)

    def learn_more(
        self, controller: Controller, fitter: Fitter, chance: Chance, report: Callable[[str], None]
    ) -> tuple[Controller, int]:
        """The people's part of V. In the hall, V keeps off the walls without the checks that take half of the time."""
        critics = [critic for critic in self.critics() if critic not in (BrakingCritic, ArrivalCritic)]
        unchecked = Controller(controller.setup, critics, self.recovery())
        risk = learn_risk(self.task, unchecked, fitter, chance, report)
        return controller.with_networks(controller.setup.networks._replace(risk=risk)), imagined_steps(self.task)
