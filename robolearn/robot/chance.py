"""Seeded random numbers that leave torch's global generator alone."""

import hashlib

import torch
from torch import Tensor


class Chance:
    """A stream of random tensors, fixed by its key. Streams with different keys are independent."""

    def __init__(self, *key: int | str) -> None:
        self.key = key
        self.seed = int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:7])
        self.generator = torch.Generator().manual_seed(self.seed)

    def child(self, *key: int | str) -> "Chance":
        """Another stream, which does not depend on how much of this one has been used."""
        return Chance(*self.key, *key)

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(shape, generator=self.generator)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.generator)

    def integers(self, stop: int, *shape: int) -> Tensor:
        """Whole numbers from 0 to `stop` - 1."""
        return torch.randint(stop, shape, generator=self.generator)

    def columns(self, table: Tensor, count: int) -> Tensor:
        """`count` of the columns of a table [..., N]."""
        return table[..., self.integers(table.shape[-1], count)]

    def happens(self, probability: float, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator) < probability

    def order(self, count: int) -> Tensor:
        return torch.randperm(count, generator=self.generator)

    def weighted(self, weights: Tensor, count: int) -> Tensor:
        """`count` positions, each drawn in proportion to `weights` [N]."""
        totals = weights.double().cumsum(0)
        return torch.searchsorted(totals, self.uniform(0, 1, count) * totals[-1], right=True).clamp_max(len(totals) - 1)
