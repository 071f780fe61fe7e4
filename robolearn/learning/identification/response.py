"""Fits the delay-and-lag model: dead time, gains, lag and limits.

It is judged on predictions several steps ahead. One step ahead, noise in the measured velocity would pass for lag.
"""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.learning.fitting import Fitter
from robolearn.models.projection import Projection
from robolearn.robot.driving import Windows
from robolearn.robot.kinematics import path, step_at
from robolearn.runtime.response import Response

LEVER = 0.3  # metres that one radian of heading error weighs
VELOCITY_WEIGHT = 0.2  # seconds
WHOLE_STEP = 0.12  # a dead time this close to whole steps is rounded, which keeps a command out of the state
EPOCHS = 60
FEW_WINDOWS = 300  # on which every dead time is tried
UNLIMITED = 1e3
WHEEL_GUESS = torch.tensor([[0.9, 0.5]])
WORTHWHILE = 0.93  # a limit on speed is kept only if it cuts the loss to this share
NEAR_EXACT = 2e-3  # metres of loss under which nothing more is looked for
NUMBERS = [1, 4, 2, 2, 2]  # that stand for the blend, the gains, the top velocities, the rates and the ramps

OBEDIENT = Response(
    blend=torch.zeros(1, 1),
    gain=torch.eye(2),
    top=torch.full((2, 1), UNLIMITED),
    rate=torch.ones(2, 1),
    ramp=torch.full((2, 1), UNLIMITED),
)
"""A robot that does what it is told, at once."""


class Scales(NamedTuple):
    """The sizes [2, 1] that the data suggests. Unless `limited`, models have no top speeds or acceleration limits."""

    top: Tensor
    ramp: Tensor
    limited: bool

    @classmethod
    def of(cls, windows: Windows, limited: bool) -> "Scales":
        def quantile(values: Tensor, share: float) -> Tensor:
            return values.abs().transpose(0, 1).flatten(1).quantile(share, 1)[:, None]

        top = quantile(windows.velocities, 0.99) + 0.02
        ramp = quantile(windows.velocities.diff(dim=0), 0.95) + 0.005
        return cls(top, ramp if limited else OBEDIENT.ramp, limited)

    def response(self, free: Tensor) -> Response[Tensor]:
        """The model for unconstrained numbers [..., 11, 1] that are all near 1 in size."""
        blend, gain, top, rate, ramp = free.split_with_sizes(NUMBERS, -2)
        coupling = (self.top / self.top.T) * torch.tensor([[0.5, 0.1], [0.1, 0.5]])
        return Response(
            gain=torch.eye(2) + coupling * gain.reshape(*gain.shape[:-2], 2, 2),
            top=self.top * top.exp() if self.limited else OBEDIENT.top,
            blend=(2 * blend).sigmoid(),
            rate=(2 * rate + 1).sigmoid(),
            ramp=self.ramp * ramp.exp(),
        )


def fit_response(windows: Windows, period: float, fitter: Fitter, limited: bool = True) -> Projection:
    """The delay-and-lag model. Unless `limited`, it has no top speeds and no acceleration limits."""
    fitter = replace(fitter, optimizer=replace(fitter.optimizer, step=0.03, largest_step=0.3))
    scales = Scales.of(windows, limited)
    delay, free = _best_delay(windows, period, fitter, scales)
    blend = scales.response(free).blend
    blends = bool(WHOLE_STEP < blend < 1 - WHOLE_STEP)
    if not blends:
        delay += round(float(blend))
    newer = windows.delayed(delay)
    older = windows.delayed(delay + blends)

    def model_with(wheel: Tensor | None) -> Response[Tensor]:
        model = scales.response(free)
        if wheel is not None:
            model = replace(model, wheel=wheel.exp() * WHEEL_GUESS / scales.top.T)
        return model if blends else replace(model, blend=OBEDIENT.blend)

    def fitted(wheel: Tensor | None) -> tuple[Response[Tensor], float]:
        def loss(data: Windows) -> Tensor:
            return _response_loss(model_with(wheel), newer, older, data, period)

        least = fitter.fit(None, [free] if wheel is None else [free, wheel], loss, [windows], [], EPOCHS)
        return model_with(wheel), least

    model, loss = fitted(None)
    if limited and loss > NEAR_EXACT:
        with_wheel, loss_with_wheel = fitted(torch.zeros(1, 2))
        if loss_with_wheel < WORTHWHILE * loss:
            model = with_wheel
            loss = loss_with_wheel
    for axis in torch.eye(2, dtype=torch.bool)[..., None]:  # a top speed that the data never shows is not assumed
        unbounded = replace(model, top=model.top.masked_fill(axis, UNLIMITED))
        if WORTHWHILE * _response_loss(unbounded, newer, older, windows, period) < loss:
            model = unbounded
    return Projection(delay, model, period)


def _best_delay(windows: Windows, period: float, fitter: Fitter, scales: Scales) -> tuple[int, Tensor]:
    """Fit a model for every dead time in one batch. Returns the best one's whole steps and its numbers."""
    few = Windows(*(tensor[..., :FEW_WINDOWS] for tensor in windows))
    delayed = torch.stack([few.delayed(delay) for delay in range(few.history + 1)], 1)
    few = few._replace(poses=few.poses[:, None], velocities=few.velocities[:, None])
    free = torch.zeros(few.history, sum(NUMBERS), 1)

    def each_loss(data: Windows) -> Tensor:
        return _response_loss(scales.response(free), delayed[:, :-1], delayed[:, 1:], data, period)

    fitter.fit(None, [free], lambda data: each_loss(data).sum(), [few], [], EPOCHS)
    delay = int(each_loss(few).argmin())
    return delay, free[delay].clone()


def _response_loss(model: Response[Tensor], newer: Tensor, older: Tensor, windows: Windows, period: float) -> Tensor:
    """The `prediction_loss` of models under a blend of `newer` and `older` commands [T, ..., 2, W]."""
    velocity = windows.velocity
    after = []
    for steady in model.steady(newer.lerp(older, model.blend)):
        velocity = velocity + model.change(velocity, steady)
        after.append(velocity)
    velocities = torch.stack(after)
    return prediction_loss(torch.stack(path(step_at(velocities, period)), -2), velocities, windows)


def prediction_loss(poses: Tensor, velocities: Tensor, windows: Windows) -> Tensor:
    """The mean distance between predicted and measured states, in metres. Unsquared, so wild samples weigh little."""
    x, y, yaw = (poses - windows.poses).unbind(-2)
    v, w = (velocities - windows.velocities).unbind(-2)
    pose = (x * x + y * y + (LEVER * yaw).square() + 1e-8).sqrt()
    return (pose + VELOCITY_WEIGHT * (v * v + (LEVER * w).square() + 1e-6).sqrt()).mean((0, -1))
