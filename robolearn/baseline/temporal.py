"""TD(λ) and LSTD(λ) for linear value functions (equations 4 to 6). Features are [..., K, S], one column a state."""

import itertools

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from robolearn.baseline.experience import Experience
from robolearn.runtime.errors import RobolearnError

BLOCK = 32
STRETCH = 512  # transitions that `reduced_system` takes at once


def fading_sums(values: Tensor, decay: float, first: Tensor | None = None) -> Tensor:
    """z[t] = decay·z[t-1] + values[t] along the last dimension (equation 5), starting afresh at each `first` [T].

    Within blocks this is one matrix product, and the blocks' totals obey the same recursion.
    """
    length = values.shape[-1]
    lags = torch.arange(BLOCK, dtype=values.dtype)
    powers = _without_underflow(decay ** (lags - lags[:, None]).clamp_min(0)).triu()
    sums = torch.nn.functional.pad(values, (0, -length % BLOCK)).unflatten(-1, (-1, BLOCK)) @ powers
    if length > BLOCK:
        carried = torch.nn.functional.pad(fading_sums(sums[..., :-1, -1], decay**BLOCK), (1, 0))
        sums = torch.addcmul(sums, carried[..., None], decay * powers[0])
    sums = sums.flatten(-2)[..., :length]
    if first is None:
        return sums
    inherited = _without_underflow(decay ** (torch.arange(1, length + 1) - first).to(values.dtype)) * (first > 0)
    return torch.addcmul(sums, _columns(sums, (first - 1).clamp_min(0)), inherited, value=-1)


def _without_underflow(factors: Tensor) -> Tensor:
    return factors * (factors > 1e-20)


def _columns(table: Tensor, index: Tensor) -> Tensor:
    return table.gather(-1, index.expand(*table.shape[:-1], -1))


def _decay(experience: Experience, trace_decay: float) -> float:
    if not 0 <= trace_decay <= 1:
        raise RobolearnError(f"the trace decay λ must be from 0 to 1, not {trace_decay}")
    return experience.discount * trace_decay


def _traces(features: Tensor, experience: Experience, trace_decay: float) -> tuple[Tensor, Tensor]:
    """The eligibility z and the difference φ(s) - γφ(s') of every transition [..., K, T]."""
    here = _columns(features, experience.visited)
    eligibility = fading_sums(here, _decay(experience, trace_decay), experience.first)
    return eligibility, torch.addcmul(here, _columns(features, experience.successor), experience.future, value=-1)


def td(features: Tensor, experience: Experience, trace_decay: float, step_size: float, sweeps: int = 1) -> Tensor:
    """The weights [K] after TD(λ) has gone through the trace `sweeps` times from zero (equation 4)."""
    eligibility, difference = (each.T.contiguous().numpy() for each in _traces(features, experience, trace_decay))
    weights = np.zeros(len(features))
    for _ in range(sweeps):
        for z, change, reward in zip(eligibility, difference, experience.rewards.tolist()):
            weights += step_size * (reward - change @ weights) * z
    return torch.from_numpy(weights)


def lstd_system(features: Tensor, experience: Experience, trace_decay: float) -> tuple[Tensor, Tensor]:
    """A [..., K, K] and b [..., K] of equation 6."""
    eligibility, difference = _traces(features, experience, trace_decay)
    return eligibility @ difference.mT, eligibility @ experience.rewards


def solved(matrix: Tensor, vector: Tensor) -> Tensor:
    """r = A⁻¹b for each candidate [..., K], and NaN for one whose A is singular."""
    size = matrix.detach().abs().amax(-1).sqrt()
    scale = 1 / size.clamp_min(torch.finfo(size.dtype).tiny ** 0.25)
    balanced = (matrix * scale[..., None] * scale[..., None, :]).nan_to_num(0, 0, 0)
    pivots = torch.linalg.lu_factor_ex(balanced.detach()).LU.diagonal(dim1=-2, dim2=-1).abs()
    regular = pivots.amin(-1) > 50 * torch.finfo(size.dtype).eps * pivots.amax(-1)
    safe = torch.where(regular[..., None, None], balanced, torch.eye(matrix.shape[-1], dtype=matrix.dtype))
    weights = torch.linalg.solve(safe, (vector * scale)[..., None])[..., 0] * scale
    return torch.where(regular[..., None], weights, torch.nan)


def lstd(features: Tensor, experience: Experience, trace_decay: float) -> Tensor:
    """The weights [..., K] of LSTD(λ); NaN where the features do not determine them."""
    return solved(*lstd_system(features, experience, trace_decay))


def reduced_system(
    dictionary: scipy.sparse.csr_array, experience: Experience, trace_decay: float
) -> tuple[Tensor, Tensor]:
    """A [Q, Q] and b [Q] for Q sparse features [S, Q].

    The trace is fixed, so any basis that is a combination C [K, Q] of these has the system C·A·Cᵀ and C·b, at a cost
    that no longer depends on the trace's length.
    """
    size = dictionary.shape[1]
    decay = _decay(experience, trace_decay)
    matrix = np.zeros((size, size))
    vector = np.zeros(size)
    carried = np.zeros(size)
    here = dictionary[experience.visited.numpy()]
    there = dictionary[experience.successor.numpy()]
    first, future, rewards = (each.numpy() for each in (experience.first, experience.future, experience.rewards))
    for start, stop in itertools.pairwise([*range(0, len(experience), STRETCH), len(experience)]):
        rows = here[start:stop]
        next_rows = there[start:stop]
        used = np.unique(np.concatenate([rows.indices, next_rows.indices, np.flatnonzero(np.abs(carried) > 1e-18)]))
        features = rows[:, used].toarray()
        local_first = first[start:stop] - start
        difference = features - future[start:stop, None] * next_rows[:, used].toarray()
        features[0] += decay * carried[used] * (local_first[0] < 0)
        eligibility = fading_sums(torch.from_numpy(features).T, decay, torch.from_numpy(local_first.clip(0)))
        matrix[np.ix_(used, used)] += (eligibility @ torch.from_numpy(difference)).numpy()
        vector[used] += (eligibility @ torch.from_numpy(rewards[start:stop])).numpy()
        carried[:] = 0
        carried[used] = eligibility[:, -1].numpy()
    return torch.from_numpy(matrix), torch.from_numpy(vector)
