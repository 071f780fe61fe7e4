"""How a robot's velocity answers its commands: a delay, gains, a lag and limits."""

from dataclasses import dataclass
from typing import Generic

from .arrays import Values


@dataclass(frozen=True)
class Response(Generic[Values]):
    """The delay-and-lag model that P is built on. Rows are speed and turn rate, and time is in control steps.

    Each field may have leading dimensions that hold several models.
    """

    blend: Values  # [1, 1] the dead time's fraction of a step: the share of the older of two commands
    gain: Values  # [2, 2] steady velocity for each unit of command
    top: Values  # [2, 1] the largest steady velocity
    rate: Values  # [2, 1] the share of the remaining gap that one step closes
    ramp: Values  # [2, 1] the largest change of velocity in one step
    wheel: Values | None = None  # [1, 2] the share of the outer wheel's top speed that a unit of each velocity takes

    def named(self) -> dict[str, Values]:
        """The fields that are set."""
        return {name: values for name, values in vars(self).items() if values is not None}

    def with_ramp(self, ramp: Values) -> "Response[Values]":
        return Response(self.blend, self.gain, self.top, self.rate, ramp, self.wheel)

    def steady(self, command: Values) -> Values:
        """The velocity [..., 2, B] at which the robot settles under a command."""
        wanted = self.gain @ command
        if self.wheel is not None:  # both wheels slow down in proportion, which keeps the curve
            wanted = wanted / (self.wheel @ abs(wanted)).clip(min=1.0)
        return wanted.clip(-self.top, self.top)

    def change(self, velocity: Values, steady: Values) -> Values:
        """How much `velocity` [2, B] changes in one step on its way to `steady`."""
        return (self.rate * (steady - velocity)).clip(-self.ramp, self.ramp)
