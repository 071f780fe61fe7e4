"""The learned critic: V of each candidate's successor (equation 5)."""

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import Critic, Scores


class ValueCritic(Critic):
    def __call__(self, candidates: Candidates, scores: Scores) -> Scores:
        """Discounting draws V towards -1, which is what never arriving is worth."""
        value = self.controller.value(candidates.features).reshape(candidates.shape)
        return scores._replace(value=self.task.discount**candidates.steps * (value + 1) - 1)
