"""Filters a noisy pose with the measured velocities. A pose without noise passes through as it is."""

import math

import numpy as np

from ..arrays import Array
from ..motion import POSE, VELOCITY, YAW, X, Y, coasted
from ..rows import Row, Span, Table

MEMORY = 40  # measurements over which the noise is estimated
FEWEST = 5  # measurements, before which noise cannot be told from wrong odometry
QUIET = np.array([0.003, 0.003, 0.004])  # noise that is left alone, and what odometry drifts in a step
JUMP = np.array([0.2, 0.2, 0.3])  # a change that odometry does not explain, beyond the noise, is the localiser's jump
SPREADS = 2.5  # standard deviations in a margin


class Moments(Table[Array]):
    """Running means of the change that odometry does not explain, with a column each for x, y and yaw."""

    mean = Row()
    square = Row()
    product = Row()  # with the change before it

    second = Span(square, product)


class PoseFilter:
    """A Kalman filter for each of x, y and yaw, which estimates the noise itself.

    Noise makes what odometry leaves unexplained alternate in sign. Wrong odometry does not, and so is not trusted.
    """

    def __init__(self, motion: Array) -> None:
        self.motion = motion
        self._measured = motion
        self._variance: Array = np.zeros(3)
        self._moments = Moments(np.zeros((Moments.size, 3)))
        self._last_unexplained: Array = np.zeros(3)
        self._count = 0
        self.noise: Array = np.zeros(2)
        """The spread of a measured position along one axis, and of a measured heading."""
        self._jumped = False

    def margin(self, reach: float) -> float:
        """By how much a point `reach` metres from the robot may be off."""
        return SPREADS * math.sqrt(self._variance[X] + self._variance[YAW] * reach**2)

    def take_jump(self) -> bool:
        """Whether the latest measurement was a jump. Each jump is reported once."""
        jumped = self._jumped
        self._jumped = False
        return jumped

    def update(self, motion: Array, seconds: float) -> None:
        """Take in a `motion` that was measured `seconds` after the last."""
        step = coasted(self.motion, motion[VELOCITY], seconds) - self.motion
        unexplained = _pose_change(motion - self._measured - step)
        innovation = _pose_change(motion - self.motion - step)
        self._measured = motion
        self._jumped = bool((np.abs(unexplained) > JUMP + 4 * np.sqrt(self._moments.square)).any())
        if self._jumped:
            self.motion = motion
            return

        noise = self._noise_after(unexplained)
        self.noise = np.sqrt(noise[[X, YAW]])
        expected = self._variance + QUIET**2 + self._moments.mean**2 + noise * (self._count == 1)
        gain = np.maximum(expected / (expected + noise), 1 / (self._count + 1))
        self._variance = gain * noise
        self.motion = motion.copy()
        self.motion[POSE] -= (1 - gain) * innovation

    def _noise_after(self, unexplained: Array) -> Array:
        """Take in one more unexplained change, and return the variance of the noise."""
        latest = Moments(np.array([unexplained, unexplained * unexplained, unexplained * self._last_unexplained]))
        second = latest.second
        second[:, X] = (second[:, X] + second[:, Y]) / 2  # x and y are equally noisy
        second[:, Y] = second[:, X]
        self._count = min(self._count + 1, MEMORY)
        self._last_unexplained = unexplained
        moments = self._moments
        moments.rows += (latest.rows - moments.rows) / self._count
        alternates = 1.0 if self._count < FEWEST else (-6 * moments.product / (moments.square + 1e-12)).clip(0, 1)
        return alternates * np.maximum(moments.square / 2 - QUIET**2, 0)


def _pose_change(difference: Array) -> Array:
    """The pose's part of a difference of motions, with the turn within ±π."""
    return np.array([difference[X], difference[Y], math.remainder(difference[YAW], math.tau)])
