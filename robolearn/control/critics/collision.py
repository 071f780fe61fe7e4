"""The critic of predicted failures."""

import torch

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import PRIORITY_STEP, Critic, Scores


class CollisionCritic(Critic):
    """Puts near misses (closer than `task.margin`) below all safe candidates, and collisions below those."""

    def __call__(self, candidates: Candidates, scores: Scores) -> Scores:
        clearances = self.task.clearance(candidates.path).reshape(-1, *candidates.shape)
        succeeded = candidates.succeeded.float()
        least = torch.where(succeeded.cumsum(0) > succeeded, 1.0, clearances).amin(0)  # up to the first success
        # Among failures, keep the most room, and of equal ones end farthest off.
        room = self.controller.averaged(10 * least.clamp_max(1) + clearances[-1].clamp_max(1), candidates.state)
        fails, failed = least < self.task.margin, room - torch.where(least < 0, 2.0, 1.0) * PRIORITY_STEP
        return Scores(torch.where(fails, -1.0, scores.value), torch.where(fails, failed, scores.priority))
