"""Notices a robot that stays in one place though it has a route."""

import math

import numpy as np

from ..arrays import Array

WEDGED_WITHIN = 0.7  # metres
WEDGED_AFTER = 6.0  # seconds
CREEPING = 0.25  # of the speed allowed; a robot that makes this much headway is not wedged


class WedgeWatch:
    """Time is counted in control steps."""

    def __init__(self, period: float) -> None:
        self._wait = round(WEDGED_AFTER / period)
        self._one_second = max(round(1 / period), 1)
        self.restart(np.zeros(2), 0)

    def restart(self, position: Array, step: int) -> None:
        self._anchor = position
        self._since = step

    def is_wedged(self, position: Array, step: int, speed: float) -> bool:
        """True once a second while a robot that may go at this `speed` has stayed too long."""
        if math.dist(position, self._anchor) > min(WEDGED_WITHIN, speed * WEDGED_AFTER * CREEPING):
            self.restart(position, step)
        overdue = step - self._since - self._wait
        return overdue >= 0 and overdue % self._one_second == 0
