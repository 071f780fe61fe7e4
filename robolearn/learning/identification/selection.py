"""Chooses P for a real robot's log by cross-validation: what is learned must earn its place over the simple model."""

import math
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from robolearn.control.processes import spread
from robolearn.learning.fitting import Fitter, no_log
from robolearn.learning.identification.projection import Effort, fit_projection
from robolearn.learning.identification.response import fit_response
from robolearn.models.networks import part
from robolearn.models.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving

FOLDS = 3
PLENTY = 300.0  # seconds of driving, with which one fold is enough
BLOCK_SECONDS = 4.0  # of driving that goes into a fold together
CONFIDENCE = 1.2  # standard errors by which a model must beat the simple one
SHORT = 60.0  # seconds; a shorter log may not be typical
SHORT_GAIN = 0.3  # so a model must then be better by this share too
SIMPLE_WINDOWS = 1000
THOROUGH = Effort(horizon=2.0, windows=2500, epochs=200)

SIMPLE = "delay, lag and gain"
LIMITED = "delay, lag, gain and limits"
LEARNED = "delay, lag, gain and limits, with a network"


class Selection(NamedTuple):
    chosen: Projection
    name: str  # of the chosen one
    simple: Projection


def select_projection(driving: Driving, fitter: Fitter, chance: Chance) -> Selection:
    steps = driving.steps(THOROUGH.horizon)
    starts = driving.starts(steps)
    block = starts // driving.steps(BLOCK_SECONDS)
    seconds = len(starts) * driving.period
    folds = [block % FOLDS == fold for fold in range(1 if seconds > PLENTY else FOLDS)]
    jobs = [None, *(held for held in folds if held.any())]

    def models(index: Tensor, fitter: Fitter) -> dict[str, Projection]:
        full, _ = fit_projection(driving, fitter, chance.child("P"), THOROUGH, index)
        some = driving.windows(index[chance.child("simple").order(len(index))[:SIMPLE_WINDOWS]], steps)
        return {
            SIMPLE: fit_response(some, driving.period, fitter, limited=False),
            LIMITED: Projection(full.delay, full.response, full.period),
            LEARNED: full,
        }

    def work(job: int) -> dict[str, Tensor]:
        """Each model's mean miss in each block of a fold; with no fold, the tensors of the models of all the data."""
        if (held := jobs[job]) is None:
            fitted = models(starts, fitter)
            return {f"{name}.{key}": each for name in fitted for key, each in fitted[name].tensors().items()}
        fitted = models(starts[~held], replace(fitter, log=no_log))
        windows = driving.windows(starts[held], steps)
        _, blocks = block[held].unique(return_inverse=True)
        misses = {}
        for name, model in fitted.items():
            position, _ = model.misses(windows)
            misses[name] = torch.zeros(int(blocks.max()) + 1).index_add_(0, blocks, position[-1]) / blocks.bincount()
        return misses

    tensors, *scored = tqdm(spread(work, range(len(jobs))), "fitting", len(jobs), leave=False, disable=None)
    name = _best({name: torch.cat([fold[name] for fold in scored]) for name in (SIMPLE, LIMITED, LEARNED)}, seconds)
    return Selection(Projection.restored(part(tensors, name)), name, Projection.restored(part(tensors, SIMPLE)))


def _best(misses: dict[str, Tensor], seconds: float) -> str:
    """The model that gains most over the simple one, of those that surely gain. `misses` are by block."""
    earned = {SIMPLE: 0.0}
    for name, own in misses.items():
        gains = misses[SIMPLE] - own
        is_sure = gains.mean() - CONFIDENCE * gains.std() / math.sqrt(len(gains)) > 0
        is_large = seconds >= SHORT or gains.mean() > SHORT_GAIN * misses[SIMPLE].mean()
        if is_sure and is_large:
            earned[name] = float(gains.mean())
    return max(earned, key=earned.__getitem__)
