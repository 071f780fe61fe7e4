"""Patterns in a model's residuals, each of which points to one thing that was wrong while the log was recorded.

Each function gives that cause and what to do about it, or None if its pattern is not there.
"""

import torch
from torch import Tensor

from robolearn.learning.identification.residuals import Residuals
from robolearn.runtime.motion import SPEED, TURN

AXES = {SPEED: "speed", TURN: "turn rate"}

# As shares of the usual velocity:
STILL = 0.15
MOVING = 0.5
GROSS_MISS = 0.5
UNLIKE = 0.2
SMALL_MISS = 0.08
SIDEWAYS = 0.12

OFTEN = 0.1  # of the windows
PARTS = 4  # of the log, that are compared
FEWEST_WINDOWS = 30  # that say anything of a part
GAIN_CHANGE = 1.2  # times, between two parts
GAIN_SPREAD = 0.12  # within one, beyond which it has no one gain
DRIFT = 0.25  # seconds between two parts
FARTHEST_SHIFT = 0.8  # seconds
BETTER = 0.7  # of the miss, under which shifting the commands must bring it
JUMPS_SHARE = 0.7  # of all sideways travel, that a quarter of the steps must hold


def deadband(residuals: Residuals) -> str | None:
    for axis, name in AXES.items():
        told = residuals.told[axis].abs()
        is_told = told > 2 * STILL
        is_small = is_told & (told <= told[is_told].median())
        is_ignored = residuals.measured[axis].abs() < STILL * told
        if _share(is_ignored[is_small]) > 0.35 and _share(is_ignored[is_told & ~is_small]) < 0.1:
            return (
                f"the robot ignores small commands of {name}, as motors with a deadband do. "
                "Make up for that in the base, or record only commands that move it"
            )
    return None


def new_commands(residuals: Residuals) -> str | None:
    """Most of the gross misses are held out, under commands unlike any that were fitted to."""
    is_fitted = residuals.seconds < residuals.held_out_from
    is_gross = residuals.misses.amax(0) > GROSS_MISS
    nearest = torch.cdist(residuals.told.T[is_gross], residuals.told.T[is_fitted]).amin(1)
    if not _share(nearest > UNLIKE) > 0.5:
        return None
    return (
        "it fails on the held-out driving, which has commands unlike any that it was fitted to. "
        "Record for longer, and mix every kind of command throughout"
    )


def standing(residuals: Residuals) -> str | None:
    should_move = ((residuals.told.abs() > MOVING) & (residuals.predicted.abs() > 2 * STILL)).any(0)
    stands = should_move & (residuals.measured.abs().amax(0) < STILL)
    if _share(stands) <= OFTEN * _share(should_move):
        return None
    return (
        f"the robot stands while it is told to move, {_when(stands, residuals)}. An emergency stop, a bumper or a lock "
        "in a multiplexer may have held it; record again, or cut that out"
    )


def changing_gain(residuals: Residuals) -> str | None:
    for axis, name in AXES.items():
        gains = []
        for measured, predicted in zip(residuals.measured[axis].chunk(PARTS), residuals.predicted[axis].chunk(PARTS)):
            ratios = (measured / predicted)[predicted.abs() > MOVING]
            gain = ratios.median()
            if len(ratios) >= FEWEST_WINDOWS and (ratios - gain).abs().median() < GAIN_SPREAD * gain:
                gains.append(float(gain))
        if gains and max(gains) > GAIN_CHANGE * min(gains):
            loss = 1 - min(gains) / max(gains)
            return (
                f"the gain in {name} is {loss:.0%} lower in one part of the log than in another. "
                "The battery, the load, the floor or a speed limit may have changed; fit a log in which none does"
            )
    return None


def drifting_clock(residuals: Residuals) -> str | None:
    period = residuals.period
    most = round(FARTHEST_SHIFT / period)
    shifts = torch.arange(-most, most + 1, max(most // 8, 1))
    misses = torch.stack([residuals.misses_if_later(shift).sum(0) for shift in shifts.tolist()])
    least, best = torch.stack([part.mean(1) for part in misses.chunk(PARTS, 1)]).min(1)
    drift = float(shifts[best].max() - shifts[best].min()) * period
    if drift < DRIFT or least.mean() > BETTER * residuals.misses.sum(0).mean():
        return None
    return (
        f"the delay changes by about {drift:.1f} s along the log. The clocks of commands and poses may drift apart, "
        "or a link may lag; record both on the robot"
    )


def sliding(residuals: Residuals) -> str | None:
    if residuals.sideways < SIDEWAYS:
        return None
    largest_first = residuals.side_steps.abs().sort(descending=True).values
    if largest_first[: len(largest_first) // 4].sum() > JUMPS_SHARE * largest_first.sum():
        return "the poses jump, as a localiser's do when it corrects itself. Fit the wheels' odometry, with pose_topic="
    return (
        "the robot moves sideways, which a differential drive cannot. It may be holonomic, or the poses may be of a "
        "point off the axle or have a turned heading"
    )


def other_steering(residuals: Residuals) -> str | None:
    """Gross misses in some stretches, where the rest is explained well."""
    misses = residuals.misses.amax(0)
    noise = residuals.noise.amax()
    is_gross = misses > GROSS_MISS + 3 * noise
    if _share(is_gross) < OFTEN or misses.quantile(0.4) > SMALL_MISS + noise:
        return None
    return (
        f"the robot does something else than it is told, {_when(is_gross, residuals)}. Another source may have been "
        "steering, or it was pushed; record the topic that the base itself subscribes to"
    )


def _share(marked: Tensor) -> float:
    return float(marked.float().mean())


def _when(marked: Tensor, residuals: Residuals) -> str:
    return f"for {_share(marked):.0%} of the time and first after {residuals.seconds[marked].min():.0f} s of driving"
