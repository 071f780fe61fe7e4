"""What the paper's corridor and dribble change in the usual recipe."""

import math

import torch
from torch import Tensor

from robolearn.learning.random_driving import held
from robolearn.learning.recipe import Recipe
from robolearn.physics.wall_fit import WallFit
from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State
from robolearn.tasks.base import limited
from robolearn.tasks.corridor import Corridor
from robolearn.tasks.scenario import Localiser

EXPLORATION_SPREAD = math.radians(30)


class CorridorRecipe(Recipe):
    """As in the paper, the pose comes from a laser, and exploration draws its turn rates from a Gaussian."""

    task: Corridor
    pictured_headings = (0.0,)

    def localiser(self) -> Localiser:
        return WallFit(self.task.area)

    def exploration(self, steps: int, count: int, chance: Chance) -> Tensor:
        task = self.task
        turn = EXPLORATION_SPREAD * chance.normal(steps, count)
        draws = torch.stack([torch.full_like(turn, task.speed), turn])
        return limited(held(draws, task.robot.period, chance), task.limits)

    def exploration_starts(self, count: int, chance: Chance) -> State:
        return State.of(Robot.at(chance.uniform(0, self.task.settings.length, count), 0, 0))


class DribbleRecipe(Recipe):
    pictured_headings = (0.0,)
    pictured_with_ball = True
