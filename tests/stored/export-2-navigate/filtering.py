"""Filters a noisy pose with the measured velocities. A pose without noise passes through as it is."""

import math

import numpy as np

from .adaptation import Array, carried

MEMORY = 40  # measurements over which the noise is estimated
QUIET = np.array([0.003, 0.003, 0.004])  # noise that is left alone, and what odometry drifts in a step
JUMP = np.array([0.2, 0.2, 0.3])  # a change that odometry does not explain, beyond the noise, is the localiser's jump


class PoseFilter:
    """A Kalman filter for each of x, y and yaw, which estimates the noise itself.

    Noise makes what odometry leaves unexplained alternate in sign. Wrong odometry does not, and so is not trusted.
    """

    def __init__(self, motion: Array) -> None:
        self.motion = self._measured = motion
        self._variance, self._last, self._count = np.zeros(3), np.zeros(3), 0
        self._moments = np.zeros((3, 3))  # of the unexplained change: its mean, square, and product with the last
        self.jumped = False

    def margin(self, reach: float) -> float:
        """By how much a point `reach` metres from the robot may be off."""
        return 2.5 * math.sqrt(self._variance[0] + self._variance[2] * reach**2)

    def update(self, motion: Array, seconds: float) -> None:
        """Take in a `motion` (x, y, yaw, v, w) that was measured `seconds` after the last."""
        step = carried(self.motion, motion[None, 3:], seconds, motion[3:]) - self.motion
        unexplained, innovation = (_wrapped(motion - each - step) for each in (self._measured, self.motion))
        self.jumped = bool((np.abs(unexplained) > JUMP + 4 * np.sqrt(self._moments[1])).any())
        self._measured = self.motion = motion
        if self.jumped:
            return
        self._count = min(self._count + 1, MEMORY)
        moments = unexplained * np.array([np.ones(3), unexplained, self._last])
        moments[1:, :2] = moments[1:, :2].sum(1, keepdims=True) / 2
        self._moments, self._last = self._moments + (moments - self._moments) / self._count, unexplained
        mean, square, product = self._moments
        alternates = 1.0 if self._count < 5 else (-6 * product / (square + 1e-12)).clip(0, 1)
        noise = alternates * np.maximum(square / 2 - QUIET**2, 0)
        expected = self._variance + QUIET**2 + mean**2 + noise * (self._count == 1)
        gain = np.maximum(expected / (expected + noise), 1 / (self._count + 1))
        self._variance = gain * noise
        self.motion = motion - np.append((1 - gain) * innovation, (0, 0))


def _wrapped(difference: Array) -> Array:
    return np.array([difference[0], difference[1], math.remainder(difference[2], math.tau)])
