"""The filter by which a mover's position and velocity are estimated. The tracker and V's training both use it."""

import math
from typing import Any, NamedTuple

ACCELERATION_NOISE = 1.6  # m/s²
FIRST_SPEED = 1.2  # m/s: how little is known of a new mover's velocity
TURN_MEMORY = 0.3  # seconds over which the change of velocity is averaged
COAST = 1.5  # seconds for which a mover that is out of sight is predicted
PERSON_RADIUS = 0.3
MOST_MOVERS = 10  # that the policy is told of: the most threatening

ROWS = 8
"""Of a mover, for the policy: position, velocity and acceleration, the velocity's spread, and 1 if it is there."""


class Tracks(NamedTuple):
    """Kalman filters for constant velocity. They work on numpy's arrays and on torch's tensors, of any shape [...]."""

    position: Any  # [2, ...]
    velocity: Any  # [2, ...]
    acceleration: Any  # [2, ...]
    position_variance: Any  # [...] along each axis
    covariance: Any
    velocity_variance: Any
    unseen: Any  # seconds

    @classmethod
    def begun(cls, position: Any) -> "Tracks":
        zero = 0 * position[0]
        return cls(position, 0 * position, 0 * position, zero + 0.01, zero, zero + FIRST_SPEED**2, zero)

    def predicted(self, seconds: float) -> "Tracks":
        noise, covariance = ACCELERATION_NOISE**2 * seconds * 0.1, self.covariance + seconds * self.velocity_variance
        return self._replace(
            position=self.position + seconds * self.velocity,
            acceleration=self.acceleration * math.exp(-seconds / TURN_MEMORY),
            position_variance=self.position_variance
            + seconds * (self.covariance + covariance)
            + noise * seconds**2 / 4,
            covariance=covariance + noise * seconds / 2,
            velocity_variance=self.velocity_variance + noise,
            unseen=self.unseen + seconds,
        )

    def corrected(self, position: Any, noise: Any, seen: Any) -> "Tracks":
        """After measuring `position` with this spread, where `seen` is 1."""
        miss, weight = position - self.position, seen / (self.position_variance + noise * noise)
        near, fast = self.position_variance * weight, self.covariance * weight
        return Tracks(
            self.position + near * miss,
            self.velocity + fast * miss,
            self.acceleration + (self.velocity_variance < 0.3) * fast * miss / TURN_MEMORY,
            (1 - near) * self.position_variance,
            (1 - near) * self.covariance,
            self.velocity_variance - fast * self.covariance,
            self.unseen * (1 - seen),
        )

    def threat(self, position: Any) -> Any:
        """Lower for the movers that matter more to a robot at `position` [2, ...]: their distance now and soon."""
        return sum((((self.position + ahead * self.velocity - position) ** 2).sum(0)) ** 0.5 for ahead in (0.0, 1.5))
