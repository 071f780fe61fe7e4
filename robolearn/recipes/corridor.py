"""What the corridor changes in the usual recipe, and the paper's own recipe for it (section 3.1)."""

import math

from torch import Tensor

from robolearn.control.observer import Observer
from robolearn.learning.random_driving import random_turns
from robolearn.learning.recipe import Recipe
from robolearn.physics.wall_fit import WallFit
from robolearn.recipes.paper import PaperRecipe
from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State, rows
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
        return random_turns(self.task, EXPLORATION_SPREAD, steps, count, chance)

    def exploration_starts(self, count: int, chance: Chance) -> State:
        return State.of(Robot.at(chance.uniform(0, self.task.settings.length, count), 0, 0))


class CorridorObserver(Observer):
    """Equation 8 and nothing else: the distance to the target, the heading and the offset."""

    mirror_signs = (1, -1, -1)

    def observe(self, state: State) -> Tensor:
        return rows(self.task.features(state))


class PaperCorridorRecipe(PaperRecipe, CorridorRecipe):
    observer_class = CorridorObserver
