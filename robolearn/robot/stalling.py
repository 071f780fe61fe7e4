"""Tells when a robot is at a local maximum of V: along any way to the target, the value keeps rising."""

from typing import NamedTuple

import torch
from torch import Tensor

UNWATCHED = torch.tensor([[-1e6], [0.0]])
"""A watch [2, B] holds the highest value so far and the steps since. This is how it begins."""

SETBACK = 1.0  # after so deep a fall, as when the robot is carried off, the old high no longer counts


class Stalling(NamedTuple):
    patience: int = 30  # steps without a new high, after which the escape begins
    escape: int = 30  # steps that it lasts, unless a new high comes sooner; then V gets its turn again
    rise: float = 0.01  # how much higher than the last a value must be to count as a new high
    forgets: bool = True  # whether a failed escape drops the old high, which may have been an error of V
    retreat: int = 0  # steps of backing up with which every escape but the first begins, for a robot that is wedged

    def watched(self, watch: Tensor, value: Tensor) -> Tensor:
        """The watch after a step at `value` [B]."""
        peak, waited = watch.unbind(0)
        afresh = (value > peak + self.rise) | (value < peak - SETBACK)
        if self.forgets:
            afresh = afresh | (waited + 1 >= self.patience + self.escape)
        return torch.stack([torch.where(afresh, value, peak), torch.where(afresh, 0, waited + 1)])

    def escaping(self, watch: Tensor) -> Tensor:
        return watch[1].fmod(self.patience + self.escape) >= self.patience

    def retreating(self, watch: Tensor) -> Tensor:
        """Whether an escape is backing up. It means nothing unless `escaping`."""
        period = self.patience + self.escape
        return (watch[1] >= period) & (watch[1].fmod(period) < self.patience + self.retreat)
