"""Critics of getting to the target: reaching it, and the progress that a task measures."""

from typing import TYPE_CHECKING

import torch

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import PRIORITY_STEP, Critic, Scores

if TYPE_CHECKING:
    from robolearn.control.controller import Controller


class GoalCritic(Critic):
    """Puts candidates that reach the target first, the soonest ahead."""

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        steps = controller.projection.delay + torch.arange(1, controller.lookahead + 1)
        self.discounts = self.task.discount ** steps[:, None, None]

    def __call__(self, candidates: Candidates, scores: Scores) -> Scores:
        won = (candidates.succeeded * self.discounts).amax(0)
        return Scores(torch.where(won > 0, 2 * won - 1, scores.value), scores.priority + PRIORITY_STEP * (won > 0))


class ProgressCritic(Critic):
    """Adds the rise of `Task.progress`, which V leaves out."""

    def __call__(self, candidates: Candidates, scores: Scores) -> Scores:
        if candidates.progress is None or (later := self.task.progress(candidates.final)) is None:
            return scores
        return scores._replace(value=scores.value + later.reshape(candidates.shape) - candidates.progress)
