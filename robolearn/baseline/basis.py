"""Gaussian radial basis functions with diagonal widths (equation 7 of Menache, Mannor and Shimkin)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.runtime.errors import RobolearnError, require_extra

LEAST_EXPONENT = -100.0  # keeps products of basis functions clear of underflow, which is slow and makes A singular


class Basis(NamedTuple):
    """K functions of D-dimensional states. Leading dimensions, if any, hold several candidates."""

    centres: Tensor  # [..., K, D]
    variances: Tensor  # [..., K, D] the paper's W

    def __call__(self, states: Tensor) -> Tensor:
        """The features [..., K, S] of `states` [S, D]."""
        precision = 1 / self.variances
        weights = torch.cat([-precision / 2, precision * self.centres], -1)
        constant = (precision * self.centres.square()).sum(-1, keepdim=True) / 2
        exponent = weights @ torch.cat([states.square(), states], 1).T - constant
        return exponent.clamp(LEAST_EXPONENT if states.dtype == torch.float64 else -40, 0).exp()

    def along(self, axis: int, coordinates: Tensor) -> Tensor:
        """The functions' factors [..., K, S] for one axis, at `coordinates` [S]."""
        return Basis(self.centres[..., axis, None], self.variances[..., axis, None])(coordinates[:, None])

    def on_grid(self, weights: Tensor, xs: Tensor, ys: Tensor) -> Tensor:
        """The value [..., Y, X] of a basis in the plane with `weights` [..., K] (equation 8)."""
        return self.along(1, ys).mT @ (weights[..., None] * self.along(0, xs))

    def at(self, index: int | slice | Tensor | None) -> "Basis":
        """Some of the candidates."""
        return Basis(self.centres[index], self.variances[index])


def uniform_basis(count: int) -> Basis:
    """A cell-centred grid on the unit square, with a standard deviation of half the spacing.

    Where the rows cannot be equal, the middle ones are shorter: 11 functions stand in rows of 4, 3 and 4.
    """
    if count < 1:
        raise RobolearnError(f"a basis needs at least one function, not {count}")
    rows = round(math.sqrt(count))
    outer_first = sorted(range(rows), key=lambda row: -abs(row - (rows - 1) / 2))
    lengths = [count // rows + (outer_first.index(row) < count % rows) for row in range(rows)]
    table = [
        ((column + 0.5) / length, (row + 0.5) / rows, (0.5 / length) ** 2, (0.5 / rows) ** 2)
        for row, length in enumerate(lengths)
        for column in range(length)
    ]
    return Basis(*torch.tensor(table, dtype=torch.float64).split(2, 1))


def mixture_basis(states: Tensor, count: int, seed: int) -> Basis:
    """Unsupervised placement: the components of a Gaussian mixture that EM fits to the visited `states` [T, D]."""
    require_extra("baseline", "sklearn")
    from sklearn.mixture import GaussianMixture

    mixture = GaussianMixture(count, covariance_type="diag", random_state=seed % 2**32).fit(states.numpy())
    return Basis(torch.from_numpy(mixture.means_), torch.from_numpy(mixture.covariances_))
