"""Fits P to driving data: first the delay-and-lag model, then an MLP for what that misses."""

from dataclasses import dataclass

import torch
from torch import Tensor

from robolearn.learning.fitting import Fitter, held_out_runs
from robolearn.learning.identification.response import NEAR_EXACT, fit_response, prediction_loss
from robolearn.models.networks import Mlp
from robolearn.models.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving, Windows
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.motion import SPEED, TURN

REPORTED = 1.0  # seconds ahead
FEWEST_WINDOWS = 20
BLOCK = 50  # samples that go to training or validation together


@dataclass(frozen=True)
class Effort:
    """How thoroughly P is fitted."""

    horizon: float  # seconds predicted
    windows: int  # the most that are trained on
    epochs: int
    width: int = 24


QUICK = Effort(horizon=0.6, windows=500, epochs=60)


def fit_projection(
    driving: Driving, fitter: Fitter, chance: Chance, effort: Effort, starts: Tensor | None = None
) -> tuple[Projection, Windows]:
    """P, and held-out windows to report its error on. `starts` limits the samples at which windows begin."""
    horizon = driving.steps(effort.horizon)
    starts = driving.starts(horizon) if starts is None else starts
    one_block = len(starts) <= BLOCK and len(driving.run[starts].unique()) == 1
    if len(starts) < FEWEST_WINDOWS or one_block:
        raise RobolearnError(f"too little driving to fit P: nearly every run ends within {effort.horizon:g} s")

    def some_windows(index: Tensor) -> Windows:
        return driving.windows(index[chance.order(len(index))[: effort.windows]], horizon)

    held = held_out_blocks(driving, starts, chance)
    training = some_windows(starts[~held])
    held_out = some_windows(starts[held])
    plain = fit_response(training, driving.period, fitter)
    residual, seen = _untrained_residual(plain, training, effort.width, chance)
    projection = Projection(plain.delay, plain.response, driving.period, residual, seen)

    def loss(windows: Windows) -> Tensor:
        return prediction_loss(*projection.predict(windows), windows)

    if loss(held_out) > NEAR_EXACT:
        fitter.fit("projection", residual.parameters(), loss, [training], [held_out], effort.epochs)
    else:  # the MLP would add nothing, and double the cost of every prediction
        fitter.log("loss/projection", float(loss(training)), 0)
        projection = plain

    reported = driving.steps(REPORTED)
    long_enough = starts[held][torch.isin(starts[held], driving.starts(reported))]
    return projection, driving.windows(long_enough, reported) if len(long_enough) else held_out


def held_out_blocks(driving: Driving, index: Tensor, chance: Chance) -> Tensor:
    """Marks those of the samples `index` [N] that lie in a random fifth of the blocks."""
    return held_out_runs(driving.run[index] * len(driving.run) + index // BLOCK, chance)


def _untrained_residual(plain: Projection, windows: Windows, width: int, chance: Chance) -> tuple[Mlp, Tensor]:
    """An MLP that is scaled for correcting `plain` on these windows, and the range of its inputs there."""
    response = plain.response
    acting = plain.acting_in(windows)
    before = torch.cat([windows.velocity[None], windows.velocities[:-1]])
    change = response.change(before, response.steady(acting))
    inputs = torch.cat([before, change, acting], 1).transpose(0, 1).flatten(1)
    ramp = torch.minimum(response.ramp, windows.velocities.std((0, 2))[:, None] + 1e-3)
    unit = torch.cat([ramp, plain.period * ramp[[SPEED, SPEED, TURN]]])  # of the velocity, then of the step
    residual = Mlp([len(inputs), width, width, len(unit)], chance).scaled_for(inputs, unit)
    return residual, torch.stack(inputs.aminmax(dim=1, keepdim=True))
