"""The learned critic: the return that each candidate is expected to earn (equation 5)."""

import torch

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import Critic, Verdict
from robolearn.control.setup import Setup


class ValueCritic(Critic):
    """V of the successor, or the exact return where P predicts the end; and the rise of progress, which V leaves out.

    Discounting draws a return towards -1, which is what never arriving is worth.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        steps = setup.projection.delay + torch.arange(1, setup.lookahead + 1)
        self._discounts = self.task.discount ** steps[:, None, None]

    def __call__(self, candidates: Candidates, blank: Verdict) -> Verdict:
        successor = self.setup.networks.value(candidates.features).reshape(candidates.shape)
        value = self.task.discount**candidates.steps * (successor + 1) - 1
        success = (candidates.succeeded * self._discounts).amax(0)
        value = torch.where(success > 0, 2 * success - 1, value)
        value = torch.where(candidates.fails, -1.0, value)
        if candidates.progress is not None and (later := self.setup.observer.progress(candidates.final)) is not None:
            value = value + later.reshape(candidates.shape) - candidates.progress
        return Verdict(value=value)
