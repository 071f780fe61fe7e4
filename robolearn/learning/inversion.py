"""Fits the inverse projection P- to driving data."""

import torch

from robolearn.learning.fitting import Fitter, held_out_runs
from robolearn.learning.identification import BLOCK
from robolearn.models.inverse import InverseProjection
from robolearn.models.networks import Mlp
from robolearn.models.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving
from robolearn.robot.kinematics import step_at, step_between

WIDTH, EPOCHS, MOST_PATTERNS = 24, 200, 4000


def fit_inverse(driving: Driving, projection: Projection, fitter: Fitter, chance: Chance) -> InverseProjection:
    """Fit P- to the transitions that P was fitted to."""
    index = driving.starts(1)
    index = index[chance.order(len(index))[:MOST_PATTERNS]]
    before, after = driving.motion[:, index], driving.motion[:, index + 1]
    change, slip = after[3:] - before[3:], step_between(before[:3], after[:3]) - step_at(after[3:], driving.period)
    ramp = torch.minimum(projection.response.ramp, change.abs().amax(1, keepdim=True).clamp_min(1e-3))
    inverse = InverseProjection(Mlp([6, WIDTH, WIDTH, 5], chance), ramp)
    acting = projection.acting_in(driving.windows(index, 1))[0]
    inputs, targets = torch.cat([after[3:], acting, inverse.effort(before[3:], after[3:])]), torch.cat([change, slip])
    inverse.network.scaled_for(inputs, targets.std(1, keepdim=True))
    held = held_out_runs(driving.run[index] * len(driving.run) + index // BLOCK, chance)
    fitter.regress("inverse_projection", inverse.network, inputs, targets, held, EPOCHS)
    return inverse
