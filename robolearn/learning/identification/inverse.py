"""Fits the inverse projection P- to driving data."""

import torch

from robolearn.learning.fitting import Fitter
from robolearn.learning.identification.projection import held_out_blocks
from robolearn.models.inverse import InverseProjection
from robolearn.models.networks import Mlp
from robolearn.models.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving
from robolearn.robot.kinematics import step_at, step_between

WIDTH = 24
EPOCHS = 200
MOST_PATTERNS = 4000


def fit_inverse(driving: Driving, projection: Projection, fitter: Fitter, chance: Chance) -> InverseProjection:
    """Fit P- to the transitions that P was fitted to."""
    index = driving.starts(1)
    index = index[chance.order(len(index))[:MOST_PATTERNS]]
    before = driving.velocity[:, index]
    after = driving.velocity[:, index + 1]
    change = after - before
    slip = step_between(driving.pose[:, index], driving.pose[:, index + 1]) - step_at(after, driving.period)
    targets = torch.cat([change, slip])

    ramp = torch.minimum(projection.response.ramp, change.abs().amax(1, keepdim=True).clamp_min(1e-3))
    inverse = InverseProjection(Mlp([6, WIDTH, WIDTH, len(targets)], chance), ramp)
    acting = projection.acting_in(driving.windows(index, 1)).squeeze(0)
    inputs = torch.cat([after, acting, inverse.effort(before, after)])
    inverse.network.scaled_for(inputs, targets.std(1, keepdim=True))
    held = held_out_blocks(driving, index, chance)
    fitter.regress("inverse_projection", inverse.network, inputs, targets, held, EPOCHS)
    return inverse
