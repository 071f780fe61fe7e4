"""How much farther the robot goes in a step than its reported velocity says, as it does when the loop runs late."""

import math

import numpy as np

from ..arrays import Array

LEVER = np.array([1.0, 0.5])  # metres that a metre and a radian count for
STRETCHES = (0.5, 2.5)  # of a step's length
SPREADS = 5.0  # of the pose's noise, from which travel stands out
SAME_PACE = 0.08  # a measured pace this near to the expected one counts as that
FADING = 0.93  # at each measurement whose travel stands out
PRIOR = 0.002  # m² of travel that the present pace counts for


class Pace:
    """A least-squares fit of the travel by the poses to that by the reports, which begins at a `value`."""

    def __init__(self, value: float) -> None:
        self.value = value
        self._product = 0.0  # of the two travels
        self._square = 0.0  # of the reported one

    def update(self, travel: Array, reported: Array, expected: float, noise: Array) -> None:
        """Take in a step's `travel` [2] by poses of this `noise` [2], and the `reported` one [2]."""
        weighted = LEVER**2 * reported
        signal = float(weighted @ reported)
        spread = float(LEVER @ noise)
        blur = (SPREADS * spread) ** 2
        fading = FADING ** (signal / (signal + blur)) if blur else FADING
        self._product = fading * self._product + float(weighted @ travel)
        self._square = fading * self._square + signal

        prior = PRIOR + blur
        measured = (self._product + prior * self.value) / (self._square + prior)
        measured = min(max(measured, min(STRETCHES)), max(STRETCHES))
        doubt = spread / math.sqrt(self._square + prior)
        self.value = expected if abs(measured / expected - 1) < SAME_PACE + doubt else measured
