"""A value function that is the mean of several MLPs, each bounded to ±1 (equation 3)."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from robolearn.models.networks import Mlp, part


class Committee(nn.Module):
    """From inputs [F, B] to values [1, B]. A member's output is the logit of (V + 1) / 2."""

    def __init__(self, members: Sequence[Mlp]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    @classmethod
    def restored(cls, tensors: Mapping[str, Tensor]) -> "Committee":
        """The committee whose state dict is `tensors`."""
        count = sum(name.endswith(".mean") for name in tensors)
        return cls([Mlp.restored(part(tensors, f"members.{index}")) for index in range(count)])

    def forward(self, inputs: Tensor) -> Tensor:
        return 2 * torch.stack([member(inputs) for member in self.members]).sigmoid().mean(0) - 1
