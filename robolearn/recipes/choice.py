"""Which recipe a task is learned and driven by."""

from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import TaskSettings
from robolearn.learning.recipe import Recipe
from robolearn.navigation.task import Navigate
from robolearn.recipes.navigate import NavigateRecipe
from robolearn.recipes.paper import CorridorRecipe, DribbleRecipe
from robolearn.tasks.base import Task
from robolearn.tasks.corridor import Corridor
from robolearn.tasks.dribble import Dribble
from robolearn.tasks.loading import make_task


def recipe_for(task: Task) -> Recipe:
    match task:
        case Navigate():
            return NavigateRecipe(task)
        case Corridor():
            return CorridorRecipe(task)
        case Dribble():
            return DribbleRecipe(task)
        case _:
            return Recipe(task)


def make_recipe(settings: TaskSettings, robot: RobotSettings, limits: Limits | None = None) -> Recipe:
    return recipe_for(make_task(settings, robot, limits))
