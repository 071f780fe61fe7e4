"""Chooses P for a real robot's log by cross-validation: what is learned must earn its place over the simple model."""

import math
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from robolearn.control.processes import spread
from robolearn.learning.fitting import Fitter, no_log
from robolearn.learning.identification import Effort, fit_projection, fit_response
from robolearn.models.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving

FOLDS = 3
PLENTY = 300.0  # seconds of driving, with which one fold is enough
BLOCK_SECONDS = 4.0  # of driving that goes into a fold together
CONFIDENCE = 1.2  # standard errors by which a model must beat the simple one
SHORT, SHORT_GAIN = 60.0, 0.3  # a log of under so many seconds may not be typical, so a model must gain this share too
THOROUGH = Effort(horizon=2.0, windows=2500, epochs=200)


def select_projection(driving: Driving, fitter: Fitter, chance: Chance) -> tuple[Projection, Projection, str]:
    """The chosen model, the simple one (delay, lag and gain), and the chosen one's name."""
    steps = driving.steps(THOROUGH.horizon)
    starts = driving.starts(steps)
    block, seconds = starts // driving.steps(BLOCK_SECONDS), len(starts) * driving.period
    folds = [block % FOLDS == fold for fold in range(1 if seconds > PLENTY else FOLDS)]

    def models(index: Tensor, fitter: Fitter) -> dict[str, Projection]:
        full, _ = fit_projection(driving, fitter, chance.child("P"), THOROUGH, index)
        some = driving.windows(index[chance.child("simple").order(len(index))[:1000]], steps)
        return {
            "delay, lag and gain": fit_response(some, driving.period, fitter, limited=False),
            "delay, lag, gain and limits": Projection(full.delay, full.response, full.period),
            "delay, lag, gain and limits, with a network": full,
        }

    def misses(held: Tensor | None) -> Any:
        """Each model's mean miss in each block of a fold [models, blocks]; with no fold, the models of all the data."""
        if held is None:
            return models(starts, fitter)
        windows, groups = driving.windows(starts[held], steps), block[held].unique(return_inverse=True)[1]
        fitted = models(starts[~held], replace(fitter, log=no_log)).values()
        errors = torch.stack([(each.predict(windows)[0] - windows.poses)[-1, :2].norm(dim=0) for each in fitted])
        return torch.zeros(len(errors), int(groups.max()) + 1).index_add_(1, groups, errors) / groups.bincount()

    jobs = [None, *(held for held in folds if held.any())]
    final, *scored = spread(lambda job: _portable(misses(jobs[job])), range(len(jobs)))
    final = {name: Projection.restored(tensors) for name, tensors in final.items()}
    table, names = torch.cat(scored, 1), list(final)
    gains = table[0] - table
    sure = gains.mean(1) - CONFIDENCE * gains.std(1) / math.sqrt(gains.shape[1])
    earned = sure > 0
    if seconds < SHORT:
        earned &= gains.mean(1) > SHORT_GAIN * table[0].mean()
    name = names[int(torch.where(earned, gains.mean(1), 0).argmax())]
    return final[name], final[names[0]], name


def _portable(result: Any) -> Any:
    """What a worker found, as tensors alone."""
    return {name: each.tensors() for name, each in result.items()} if isinstance(result, dict) else result
