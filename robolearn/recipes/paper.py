"""What the paper's own recipes for its two experiments have in common."""

from robolearn.control.controller import CriticMaker
from robolearn.control.critics.smoothness import SmoothnessCritic
from robolearn.control.observer import Observer
from robolearn.learning.recipe import Recipe
from robolearn.models.guide import Guide


class PaperRecipe(Recipe):
    """V sees the paper's features alone, and a change of command costs nothing."""

    observer_class: type[Observer]

    def critics(self) -> list[CriticMaker]:
        return [critic for critic in super().critics() if critic is not SmoothnessCritic]

    def observer(self, guide: Guide | None = None) -> Observer:
        return self.observer_class(self.task)

    def observer_in_practice(self, guide: Guide | None) -> Observer:
        return self.observer()
