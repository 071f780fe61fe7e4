"""Fits P to driving data: first dead time, gains, lag and limits, then an MLP for what they miss.

Every stage is judged on predictions several steps ahead. One step ahead, noise in the measured velocity would pass
for lag.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from robolearn.errors import RobolearnError
from robolearn.learning.fitting import Fitter, held_out_runs
from robolearn.models.networks import Mlp
from robolearn.models.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving, Windows
from robolearn.robot.kinematics import path, step_at
from robolearn.runtime.response import Response

LEVER = 0.3  # metres that one radian of heading error weighs
VELOCITY_WEIGHT = 0.2  # seconds
WHOLE_STEP = 0.12  # a dead time this close to whole steps is rounded, which keeps a command out of the state
REPORTED = 1.0  # seconds ahead
RESPONSE_EPOCHS = 60
UNLIMITED = 1e3
WHEEL_GUESS = torch.tensor([[0.9, 0.5]])
WORTHWHILE = 0.93  # a limit on speed is kept only if it cuts the loss to this share
NEAR_EXACT = 2e-3  # metres of loss under which no limit on the wheels' speed is looked for
BLOCK = 50  # samples that go to training or validation together


@dataclass(frozen=True)
class Effort:
    """How thoroughly P is fitted."""

    horizon: float  # seconds predicted
    windows: int  # the most that are trained on
    epochs: int
    width: int = 24


QUICK = Effort(horizon=0.6, windows=500, epochs=60)

OBEDIENT = Response(torch.zeros(1, 1), torch.eye(2), *(torch.full((2, 1), x) for x in (UNLIMITED, 1.0, UNLIMITED)))
"""A robot that does what it is told, at once."""


def fit_projection(
    driving: Driving, fitter: Fitter, chance: Chance, effort: Effort, starts: Tensor | None = None
) -> tuple[Projection, Windows]:
    """P, and held-out windows to report its error on. `starts` limits the samples at which windows begin."""
    horizon, reported, period = driving.steps(effort.horizon), driving.steps(REPORTED), driving.period
    starts = driving.starts(horizon) if starts is None else starts
    if len(starts) < 20 or (driving.run[starts[0]] == driving.run[starts[-1]] and len(starts) <= BLOCK):
        raise RobolearnError(f"too little driving to fit P: nearly every run ends within {effort.horizon:g} s")
    held = held_out_runs(driving.run[starts] * len(driving.run) + starts // BLOCK, chance)
    training, held_out = (
        driving.windows(index[chance.order(len(index))[: effort.windows]], horizon)
        for index in (starts[~held], starts[held])
    )
    plain = fit_response(training, period, fitter)
    acting = plain.acting_in(training)
    before = torch.cat([training.velocity[None], training.velocities[:-1]])
    inputs = (
        torch.cat([before, plain.response.change(before, plain.response.steady(acting)), acting], 1)
        .transpose(0, 1)
        .flatten(1)
    )
    ramp = torch.minimum(plain.response.ramp, training.velocities.std((0, 2))[:, None] + 1e-3)
    unit = torch.cat([ramp, period * ramp[[0, 0, 1]]])
    residual = Mlp([6, effort.width, effort.width, 5], chance).scaled_for(inputs, unit)
    full = Projection(plain.delay, plain.response, period, residual, torch.stack(inputs.aminmax(dim=1, keepdim=True)))

    def loss(windows: Windows) -> Tensor:
        return _loss(*full.predict(windows), windows)

    if loss(held_out) > NEAR_EXACT:  # the MLP adds nothing yet, and would double the cost of every prediction
        fitter.fit("projection", residual.parameters(), loss, [training], [held_out], effort.epochs)
    else:
        fitter.log("loss/projection", float(loss(training)), 0)
        full = plain
    checked = starts[held][torch.isin(starts[held], driving.starts(reported))]
    return full, driving.windows(checked, reported) if len(checked) else held_out


def fit_response(windows: Windows, period: float, fitter: Fitter, limited: bool = True) -> Projection:
    """The delay-and-lag model: every dead time is tried in one batch, and the best is then fitted in full.

    Unless `limited`, it has no top speeds and no acceleration limits.
    """
    fitter = replace(fitter, optimizer=replace(fitter.optimizer, step=0.03, largest_step=0.3))
    few = Windows(*(tensor[..., :300] for tensor in windows))
    top = windows.velocities.abs().transpose(0, 1).flatten(1).quantile(0.99, 1)[:, None] + 0.02
    ramp = windows.velocities.diff(dim=0).abs().transpose(0, 1).flatten(1).quantile(0.95, 1)[:, None] + 0.005

    if not limited:
        ramp = torch.full_like(ramp, UNLIMITED)

    def response(free: Tensor) -> Response:
        """From unconstrained numbers [..., 11, 1] that are all near 1 in size."""
        blend, gain, tops, rate, ramps = free.split_with_sizes([1, 4, 2, 2, 2], -2)
        coupling = (top / top.T) * torch.tensor([[0.5, 0.1], [0.1, 0.5]])
        gains = torch.eye(2) + coupling * gain.reshape(*gain.shape[:-2], 2, 2)
        tops = top * tops.exp() if limited else ramp
        return Response((2 * blend).sigmoid(), gains, tops, (2 * rate + 1).sigmoid(), ramp * ramps.exp())

    def losses(model: Response, newer: Tensor, older: Tensor, data: Windows) -> Tensor:
        velocity, after = data.velocity, []
        for steady in model.steady(newer.lerp(older, model.blend)):
            velocity = velocity + model.change(velocity, steady)
            after.append(velocity)
        velocities = torch.stack(after)
        return _loss(torch.stack(path(step_at(velocities, period)), -2), velocities, data)

    delayed = torch.stack([few.delayed(delay) for delay in range(few.history + 1)], 1)
    few = few._replace(poses=few.poses[:, None], velocities=few.velocities[:, None])
    free = torch.zeros(few.history, 11, 1)

    def each_loss(data: Windows) -> Tensor:
        return losses(response(free), delayed[:, :-1], delayed[:, 1:], data)

    fitter.fit(None, [free], lambda data: each_loss(data).sum(), [few], [], RESPONSE_EPOCHS)
    delay = int(each_loss(few).argmin())
    best = free[delay].clone()
    blend = response(best).blend
    if not WHOLE_STEP < blend < 1 - WHOLE_STEP:
        delay, blend = delay + round(float(blend)), torch.zeros(1, 1)

    def chosen(wheel: Tensor | None = None) -> Response:
        model = response(best)._replace(wheel=None if wheel is None else wheel.exp() * WHEEL_GUESS / top.T)
        return model if blend else model._replace(blend=blend)

    newer, older = windows.delayed(delay), windows.delayed(delay + bool(blend))
    loss = fitter.fit(None, [best], lambda data: losses(chosen(), newer, older, data), [windows], [], RESPONSE_EPOCHS)
    model, wheel = chosen(), torch.zeros(1, 2)
    if limited and loss > NEAR_EXACT:
        with_wheel = fitter.fit(
            None, [best, wheel], lambda data: losses(chosen(wheel), newer, older, data), [windows], [], RESPONSE_EPOCHS
        )
        model, loss = (chosen(wheel), with_wheel) if with_wheel < WORTHWHILE * loss else (model, loss)
    for axis in torch.eye(2, dtype=torch.bool)[..., None]:  # a top speed that the data never shows is not assumed
        unbounded = model._replace(top=model.top.masked_fill(axis, UNLIMITED))
        if WORTHWHILE * losses(unbounded, newer, older, windows) < loss:
            model = unbounded
    return Projection(delay, model, period)


def _loss(poses: Tensor, velocities: Tensor, windows: Windows) -> Tensor:
    """The mean distance between predicted and measured states, in metres. Unsquared, so wild samples weigh little."""
    x, y, yaw = (poses - windows.poses).unbind(-2)
    v, w = (velocities - windows.velocities).unbind(-2)
    pose = (x * x + y * y + (LEVER * yaw).square() + 1e-8).sqrt()
    return (pose + VELOCITY_WEIGHT * (v * v + (LEVER * w).square() + 1e-6).sqrt()).mean((0, -1))
