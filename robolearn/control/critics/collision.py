"""The critic of predicted failures."""

import torch

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import RANK_STEP, Critic, Verdict

LEAST_WEIGHT = 10.0  # of the least clearance on the way, beside that at the end


class CollisionCritic(Critic):
    """Ranks near misses (closer than the margin) below all safe candidates, and collisions below those.

    Among failures it prefers those that keep the most room, and of equal ones those that end farthest off.
    """

    def __call__(self, candidates: Candidates, blank: Verdict) -> Verdict:
        least = candidates.least_clearance
        at_the_end = candidates.clearances[-1]
        room = self.setup.averaged(LEAST_WEIGHT * least.clamp_max(1) + at_the_end.clamp_max(1), candidates.state)
        ranks_down = torch.where(least < 0, 2.0, 1.0)
        return Verdict(rank=torch.where(candidates.fails, room - ranks_down * RANK_STEP, 0.0))
