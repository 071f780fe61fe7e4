"""A robot as a few numbers. Units are metres, seconds, kilograms and radians."""

import math
from dataclasses import dataclass

from robolearn.config.schema import Settings, number
from robolearn.errors import RobolearnError

PERIOD = 0.1  # seconds between two commands, unless set otherwise
LONGEST_DEAD_TIME = 1.0


def steps_in(seconds: float, period: float) -> int:
    """The number of control steps that cover a duration."""
    return math.ceil(seconds / period - 1e-6)


@dataclass(frozen=True)
class Limits(Settings):
    """The range of commands that a controller may send."""

    least_speed: float = number()
    most_speed: float = number()
    least_turn_rate: float = number()
    most_turn_rate: float = number()

    def within(self, other: "Limits") -> "Limits":
        """The commands that both ranges allow."""
        return Limits(
            max(self.least_speed, other.least_speed),
            min(self.most_speed, other.most_speed),
            max(self.least_turn_rate, other.least_turn_rate),
            min(self.most_turn_rate, other.most_turn_rate),
        )


@dataclass(frozen=True)
class RobotSettings(Settings):
    """A differential-drive robot. Its footprint is a rectangle, or without `length` a disc of diameter `width`."""

    name: str = "custom"
    width: float = number(least=0.05, most=3)
    length: float | None = number(None, least=0.05, most=3)
    mass: float = number(least=0.05, most=2000)
    wheel_radius: float = number(least=0.01, most=0.5)
    track: float = number(least=0.03, most=3)
    top_speed: float = number(least=0.02, most=5)
    top_turn_rate: float = number(least=0.1, most=12)
    acceleration: float = number(least=0.05, most=50)
    angular_acceleration: float = number(least=0.1, most=200)
    dead_time: float = number(0.1, least=0, most=LONGEST_DEAD_TIME)
    period: float = number(PERIOD, least=0.02, most=0.5)  # seconds between two commands
    gain: float = number(1.0, least=0.1, most=2)
    wheel_mismatch: float = number(0.0, least=-0.5, most=0.5)
    position_noise: float = number(0.0, least=0, most=1)
    yaw_noise: float = number(0.0, least=0, most=1)

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if self.track > 1.5 * self.width:
            raise RobolearnError(f"{prefix}track ({self.track:g}) puts the wheels far outside {prefix}width")

    def steps(self, seconds: float) -> int:
        return steps_in(seconds, self.period)

    @property
    def limits(self) -> Limits:
        return Limits(-self.top_speed, self.top_speed, -self.top_turn_rate, self.top_turn_rate)

    @property
    def radius(self) -> float:
        """The radius of the circle around the footprint."""
        return math.hypot(self.width, self.length or 0) / 2
