"""Which recipe a task is learned and driven by."""

from robolearn.config.training import MethodSettings
from robolearn.learning.recipe import Recipe
from robolearn.navigation.task import Navigate
from robolearn.recipes.corridor import CorridorRecipe, PaperCorridorRecipe
from robolearn.recipes.dribble import DribbleRecipe, PaperDribbleRecipe
from robolearn.recipes.navigate import NavigateRecipe
from robolearn.tasks.base import Task
from robolearn.tasks.corridor import Corridor
from robolearn.tasks.dribble import Dribble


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


def recipe_under(method: MethodSettings, task: Task) -> Recipe:
    """The paper's own, if the method follows the paper and the task is one of its two experiments."""
    match task:
        case Corridor() if method.follows_paper:
            return PaperCorridorRecipe(task)
        case Dribble() if method.follows_paper:
            return PaperDribbleRecipe(task)
        case _:
            return recipe_for(task)
