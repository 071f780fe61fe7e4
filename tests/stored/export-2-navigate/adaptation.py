"""Learns the robot while it drives: how its delay, gains and acceleration differ from the model's.

The commands are played through the model once for each of several accelerations. A hypothesis is one of those replays,
shifted by a delay and scaled by the gain that fits it best, and it is judged by how well it predicts measured velocity.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .response import Response

ACCELERATIONS = np.array([1, 0.85, 0.72, 0.6, 0.5, 0.42, 0.33, 0.25, 1.2, 1.5, 2, 3, 5, 10])  # times the model's
EXTRA_DELAY, DELAY_GRAIN = 0.7, 0.05  # seconds
GAINS = (0.3, 2.0)
REMEMBERED = 3.0  # seconds of commands
GAIN_MEMORY, ERROR_MEMORY = 0.4, 4.0  # seconds
BETTER = 0.6  # another hypothesis takes over once its error is under this share of the current one's
EXPLAINED = 0.96  # the share of the recent velocities' power that a gain must explain to be believed
SURPRISE = 0.12  # an error of this share of the largest command, and well beyond the usual, restores full caution
UNREST = 0.012  # a usual error of the turn rate, as a share of the largest, from which it counts as noisy
DISTURBED = 0.025  # the same, for the best of all hypotheses
SETTLING = (0.2, 1.0)  # seconds of motion as predicted after which caution is gone: at first, and after a surprise

Array = NDArray[np.float64]


class RobotEstimate:
    """Time is counted in control steps. Arrays have rows for speed and turn rate."""

    def __init__(self, about: Mapping[str, Any], velocity: Array) -> None:
        """The robot is taken to have held `velocity` [2] so far."""
        self.period, self.model_delay = about["period"], about["delay"]
        self.model = Response(**{name: np.array(value) for name, value in about["response"].items()})
        self._models = self.model._replace(ramp=self.model.ramp * ACCELERATIONS)
        self._unit = np.array(about["largest_command"]).clip(0.05)
        grain = max(DELAY_GRAIN / self.period, 0.5)
        shifts = np.arange(-(self.model_delay // grain), EXTRA_DELAY / self.period / grain + 1)
        self._delays = self.model_delay + grain * shifts[np.abs(shifts).argsort(kind="stable")]  # the model's first
        length = math.ceil(REMEMBERED / self.period)
        self._replays = np.tile(velocity[:, None], (length, 1, len(ACCELERATIONS)))  # [T, 2, A], the newest first
        shape = len(self._delays), 2, len(ACCELERATIONS)
        self._errors, self._products, self._squares, self._gains = *np.zeros((3, *shape)), np.ones(shape)
        self._delay, self._levels, self._usual, self._power = 0, np.zeros(2, int), np.zeros(2), np.zeros(2)
        self._settling, self._unrest, self._was_disturbed = SETTLING[0], 0.0, False
        self._expects_noise, self._misses, self._count = about.get("noise", 0) > 0, np.zeros(shape[::2]), 0.0
        self.gain = np.ones(2)
        """Times the model's."""
        self.caution = 1.0
        """1 until the robot has been seen to move as predicted, and again whenever it does not; then down to 0."""

    @property
    def noisy(self) -> float:
        """1 if the turn rate has missed its prediction of late, as under action noise, and 0 if it has not."""
        return float(self._unrest > UNREST)

    @property
    def delay(self) -> float:
        return float(self._delays[self._delay])

    @property
    def acceleration(self) -> Array:
        """Times the model's, before the gain."""
        return ACCELERATIONS[self._levels]

    def sent(self, command: Array) -> None:
        """Take in this step's command [2]."""
        latest = self._replays[0].copy()
        self._replays[1:] = self._replays[:-1]
        self._replays[0] = latest + self._models.change(latest, self.model.steady(command[:, None]))

    def _replayed(self, ago: Array) -> Array:
        """Each replay [N, 2, A] as it was some steps `ago` [N]."""
        ago = np.minimum(np.maximum(ago, 0), len(self._replays) - 1.001)
        whole = ago.astype(int)
        return self._replays[whole] + (ago - whole)[:, None, None] * (self._replays[whole + 1] - self._replays[whole])

    def velocities(self, ago: Array) -> Array:
        """The robot's velocity [N, 2] some steps `ago` [N], as estimated. It is known until `delay` steps ahead."""
        return self.gain * self._replayed(ago + self.delay)[:, (0, 1), self._levels]

    def observe(self, velocity: Array, age: float) -> None:
        """Take in a `velocity` [2] that was measured `age` steps ago."""
        replayed, measured = self._replayed(age + self._delays) / self._unit[:, None], (velocity / self._unit)[:, None]
        current = self._delay, (0, 1), self._levels
        miss = np.abs(self.gain * replayed[current] - measured[:, 0])
        fading, slowly = (math.exp(-self.period / memory) for memory in (GAIN_MEMORY, ERROR_MEMORY))
        # A large error counts only linearly, so that one event does not outweigh seconds of evidence.
        errors = np.abs(self._gains * replayed - measured)
        self._errors = slowly * self._errors + errors * np.minimum(errors, 0.05)
        self._products = fading * self._products + replayed * measured
        self._squares = fading * self._squares + replayed * replayed
        prior = 0.01 + (5 * self._usual[:, None]) ** 2  # noisy velocities move a gain only slowly
        self._gains = ((self._products + prior * self.gain[:, None]) / (self._squares + prior)).clip(*GAINS)
        self._choose()
        self._unrest += (0.5 if miss[1] > self._unrest else 0.003) * (miss[1] - self._unrest)
        self._power, chosen = fading * self._power + measured[:, 0] ** 2, (self._delay, (0, 1), self._levels)
        fitted, explained = (
            self._gains[chosen],
            self._products[chosen] ** 2 > EXPLAINED * self._squares[chosen] * self._power,
        )
        self.gain = np.where(explained & (np.abs(fitted - self.gain) > 0.02 + self._usual), fitted, self.gain)
        if self._expects_noise and self._disturbed(errors):  # then turning says little, and the wheels are the same
            self.gain[1], self._levels[1] = self.gain[0], 0
        if (miss > SURPRISE + 4 * self._usual).any():
            self.caution, self._settling = 1.0, SETTLING[self.caution < 1 or self._settling == SETTLING[1]]
        elif (np.abs(measured) > 0.03).any():
            self.caution = max(self.caution - self.period / self._settling, 0.0)
        self._usual += (1 - slowly) * (np.minimum(errors.min((0, 2)) + miss, 2 * miss) / 2 - self._usual)

    def _disturbed(self, errors: Array) -> bool:
        """Whether no hypothesis has kept predicting the turn rate, as under action noise. Once so, it stays so."""
        self._misses = 0.98 * self._misses + 0.02 * errors[:, 1]
        self._count = 0.98 * self._count + 0.02
        self._was_disturbed |= bool(self._misses.min() > DISTURBED * self._count)
        return self._was_disturbed

    def _choose(self) -> None:
        """Keep the current delay and accelerations unless others are clearly better. Of equals, the nearest wins."""
        distance = np.abs(np.log(ACCELERATIONS / self.acceleration[:, None]))
        errors = (self._errors + 2e-4) * (1 + 0.05 * distance)
        by_delay = errors.min(2).prod(1) * (1 + 0.02 * np.abs(self._delays - self.delay))
        if by_delay.min() < BETTER * by_delay[self._delay]:
            self._delay = int(by_delay.argmin())
        errors = errors[self._delay]
        self._levels = np.where(errors.min(1) < BETTER * errors[(0, 1), self._levels], errors.argmin(1), self._levels)

    def moved(self, motion: Array, start: float, stop: float) -> Array:
        """A `motion` (x, y, yaw, v, w) of `start` steps ago, carried by the commands sent to `stop` steps ago."""
        if abs(start - stop) < 0.01:
            return motion
        times = np.linspace(start, stop, math.ceil(abs(start - stop) - 0.01) + 1)
        velocities = self.velocities(times)
        velocities += motion[3:] - velocities[0]
        return carried(
            motion,
            velocities[1:] if start > stop else velocities[:-1],
            (times[0] - times[1]) * self.period,
            velocities[-1],
        )

    def report(self) -> dict[str, Any]:
        """The estimate in seconds, metres and radians. None stands for an acceleration without a limit."""
        gains = self.gain * self.model.gain.diagonal()
        limits = self.gain * self.acceleration * self.model.ramp[:, 0] / self.period
        return {
            "delay": round(self.delay * self.period, 3),
            "gain": dict(zip("vw", gains.round(3).tolist())),
            "acceleration": {
                axis: limit if limit < 1000 else None for axis, limit in zip("vw", limits.round(2).tolist())
            },
            "settled": self.caution == 0,
        }


def carried(motion: Array, velocities: Array, seconds: float, final: Array) -> Array:
    """A motion after going at each of `velocities` [N, 2] for `seconds`, with the `final` velocity."""
    x, y, yaw = motion[:3].tolist()
    for v, w in velocities.tolist():
        heading, yaw = yaw + w * seconds / 2, yaw + w * seconds
        x, y = x + v * seconds * math.cos(heading), y + v * seconds * math.sin(heading)
    return np.array([x, y, yaw, *final])
