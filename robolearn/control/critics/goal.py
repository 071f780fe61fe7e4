"""The critic of reaching the target."""

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import RANK_STEP, Critic, Verdict


class GoalCritic(Critic):
    """Ranks first the candidates that P takes safely to the target, whatever V says of the others."""

    def __call__(self, candidates: Candidates, blank: Verdict) -> Verdict:
        return Verdict(rank=RANK_STEP * candidates.succeeded.amax(0) * ~candidates.fails)
