"""The filter by which a mover's position and velocity are estimated. The tracker and V's training both use it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

from ..arrays import Values
from ..exchange import Movers

PERSON_RADIUS = 0.3
FARTHEST = 8.0  # metres within which movers are looked for
COAST = 1.5  # seconds for which a mover that is out of sight is predicted
ACCELERATION_NOISE = 1.6  # m/s², held for `NOISE_TIME`
NOISE_TIME = 0.1  # seconds
FIRST_VARIANCE = 0.01  # m², of a new mover's position
FIRST_SPEED = 1.2  # m/s: how little is known of a new mover's velocity
SETTLED_VARIANCE = 0.3  # of the velocity, under which a change of it counts as an acceleration
TURN_MEMORY = 0.3  # seconds over which the change of velocity is averaged
SOON = 1.5  # seconds ahead at which a mover's threat is judged


@dataclass(frozen=True)
class Tracks(Generic[Values]):
    """Kalman filters for constant velocity, of any shape [...]."""

    position: Values  # [2, ...]
    velocity: Values  # [2, ...]
    acceleration: Values  # [2, ...]
    position_variance: Values  # [...] along each axis
    covariance: Values
    velocity_variance: Values
    unseen: Values  # seconds

    @classmethod
    def begun(cls, position: Values) -> "Tracks[Values]":
        still = position * 0
        zero = still.sum(0)
        return cls(position, still, still, zero + FIRST_VARIANCE, zero, zero + FIRST_SPEED**2, zero)

    def __len__(self) -> int:
        return len(self.unseen)

    def where(self, mask: object) -> "Tracks[Values]":
        return Tracks(*(field[..., mask] for field in vars(self).values()))

    def combined(self, other: "Tracks[Values]", combine: Callable[[Values, Values], Values]) -> "Tracks[Values]":
        """`combine` of each of these fields with the `other`'s."""
        return Tracks(*map(combine, vars(self).values(), vars(other).values()))

    def predicted(self, seconds: float) -> "Tracks[Values]":
        noise = ACCELERATION_NOISE**2 * seconds * NOISE_TIME
        covariance = self.covariance + seconds * self.velocity_variance
        spreading = seconds * (self.covariance + covariance)
        return replace(
            self,
            position=self.position + seconds * self.velocity,
            acceleration=self.acceleration * math.exp(-seconds / TURN_MEMORY),
            position_variance=self.position_variance + spreading + noise * seconds**2 / 4,
            covariance=covariance + noise * seconds / 2,
            velocity_variance=self.velocity_variance + noise,
            unseen=self.unseen + seconds,
        )

    def corrected(self, position: Values, noise: Values, seen: Values) -> "Tracks[Values]":
        """After measuring `position` with this spread, where `seen` is 1."""
        miss = position - self.position
        weight = seen / (self.position_variance + noise * noise)
        position_gain = self.position_variance * weight
        velocity_gain = self.covariance * weight
        settled = self.velocity_variance < SETTLED_VARIANCE
        return Tracks(
            position=self.position + position_gain * miss,
            velocity=self.velocity + velocity_gain * miss,
            acceleration=self.acceleration + settled * velocity_gain * miss / TURN_MEMORY,
            position_variance=(1 - position_gain) * self.position_variance,
            covariance=(1 - position_gain) * self.covariance,
            velocity_variance=self.velocity_variance - velocity_gain * self.covariance,
            unseen=self.unseen * (1 - seen),
        )

    def threat(self, position: Values) -> Values:
        """Lower for the movers that matter more to a robot at `position` [2, ...]: their distance now and soon."""
        now = self.position - position
        soon = self.position + SOON * self.velocity - position
        return (now**2).sum(0) ** 0.5 + (soon**2).sum(0) ** 0.5

    def write_into(self, movers: Movers[Values], present: Values | float) -> None:
        """Fill a table of these tracks' shape with them, as the policy reads them."""
        movers.position = self.position
        movers.velocity = self.velocity
        movers.acceleration = self.acceleration
        movers.spread = self.velocity_variance**0.5
        movers.present = present
