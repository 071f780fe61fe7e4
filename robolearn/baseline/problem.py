"""What adaptation minimises: a basis's score, with its weights from LSTD(λ). All candidates go in one batch."""

import numpy as np
import scipy.sparse
import torch
from scipy.interpolate import BSpline
from torch import Tensor

from robolearn.baseline.basis import Basis
from robolearn.baseline.experience import Experience
from robolearn.baseline.scores import Score
from robolearn.baseline.temporal import lstd, reduced_system, solved
from robolearn.control.cores import shards, shared

MOST_NUMBERS = 300_000  # in one intermediate table, so that it stays in the cache; more candidates go in shards
MOST_TABULAR = 1000  # distinct states up to which the trace is reduced to one matrix over them
SPLINES = 26


class Problem:
    """Exact, for states of any dimension. Bases have one leading dimension of N candidates."""

    def __init__(self, experience: Experience, score: Score, trace_decay: float) -> None:
        self.experience = experience
        self.scorer = score
        self.trace_decay = trace_decay
        self.system = self._reduced()

    def _reduced(self) -> tuple[Tensor, Tensor] | None:
        count = len(self.experience.states)
        if count > MOST_TABULAR or count**2 > 100 * len(self.experience):
            return None
        indicators = scipy.sparse.eye_array(count, format="csr")
        matrix, vector = reduced_system(indicators, self.experience, self.trace_decay)
        return matrix.to(self.experience.states.dtype), vector.to(self.experience.states.dtype)

    def _columns(self) -> int:
        """How many numbers LSTD handles for each basis function."""
        if self.system is None:
            return len(self.experience)
        _, vector = self.system
        return len(vector)

    def _features(self, basis: Basis) -> Tensor:
        return basis(self.experience.states)

    def weights(self, basis: Basis) -> Tensor:
        """The linear weights r [N, K]; NaN for a singular candidate."""
        features = self._features(basis)
        if self.system is None:
            return lstd(features, self.experience, self.trace_decay)
        matrix, vector = self.system
        return solved((features @ matrix) @ features.mT, features @ vector)

    def values(self, basis: Basis, weights: Tensor) -> Tensor:
        """The approximate value [N, S] at the score's states."""
        return (weights[:, None] @ basis(self.scorer.states))[:, 0]

    def score(self, basis: Basis, weights: Tensor | None = None) -> Tensor:
        """The scores [N], infinite for a singular candidate. Without `weights`, gradients pass through LSTD too."""
        if weights is not None:
            return self.scorer(self.values(basis, weights))
        count, size, _ = basis.centres.shape
        most = MOST_NUMBERS // (size * self._columns())
        parts = [basis.at(part) for part in shards(count, most)]
        return torch.cat(shared(lambda part: self.score(part, self.weights(part)), parts))


class PlanarProblem(Problem):
    """An approximation for searching long traces on a grid in the unit square.

    Gaussians are separable, so each factor is projected on a few cubic B-splines, and the trace is reduced once to a
    matrix over their products. Report what it finds through an exact `Problem`.
    """

    def _reduced(self) -> tuple[Tensor, Tensor]:
        knots = np.concatenate([[0] * 3, np.linspace(0, 1, SPLINES - 2), [1] * 3])
        self.grid = self.experience.states.unique()
        self.projector = torch.linalg.pinv(
            torch.from_numpy(BSpline.design_matrix(self.grid.numpy(), knots, 3).toarray())
        ).T
        self.score_axes = [coordinates.unique(return_inverse=True) for coordinates in self.scorer.states.T]
        x, y = (BSpline.design_matrix(each.numpy(), knots, 3) for each in self.experience.states.T.contiguous())
        entries = x.data.reshape(-1, 4, 1) * y.data.reshape(-1, 1, 4)
        columns = x.indices.reshape(-1, 4, 1) * SPLINES + y.indices.reshape(-1, 1, 4)
        rows = np.arange(len(entries) + 1) * 16
        products = scipy.sparse.csr_array((entries.ravel(), columns.ravel(), rows), (len(entries), SPLINES**2))
        return reduced_system(products, self.experience, self.trace_decay)

    def _features(self, basis: Basis) -> Tensor:
        x, y = (basis.along(axis, self.grid) @ self.projector for axis in (0, 1))
        return (x[..., :, None] * y[..., None, :]).flatten(-2)

    def values(self, basis: Basis, weights: Tensor) -> Tensor:
        (xs, column), (ys, row) = self.score_axes
        return basis.on_grid(weights, xs, ys)[:, row, column]
