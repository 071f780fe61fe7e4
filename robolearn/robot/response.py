"""How a robot's velocity answers its commands: a delay, gains, a lag and limits."""

from typing import NamedTuple

from torch import Tensor


class Response(NamedTuple):
    """The delay-and-lag model that P is built on. Rows are speed and turn rate, and time is in control steps.

    Each tensor may have leading dimensions that hold several models at once.
    """

    blend: Tensor  # [1, 1] the dead time's fraction of a step: the share of the older of two commands
    gain: Tensor  # [2, 2] steady velocity for each unit of command
    top: Tensor  # [2, 1] the largest steady velocity
    rate: Tensor  # [2, 1] the share of the remaining gap that one step closes
    ramp: Tensor  # [2, 1] the largest change of velocity in one step
    wheel: Tensor | None = None  # [1, 2] the share of the outer wheel's top speed that a unit of each velocity takes

    def steady(self, command: Tensor) -> Tensor:
        """The velocity [..., 2, B] at which the robot settles under a command."""
        wanted = self.gain @ command
        if self.wheel is not None:  # both wheels slow down in proportion, which keeps the curve
            wanted = wanted / (self.wheel @ wanted.abs()).clamp_min(1)
        return wanted.clamp(-self.top, self.top)

    def change(self, velocity: Tensor, steady: Tensor) -> Tensor:
        """How much `velocity` [2, B] changes in one step on its way to `steady`."""
        return (self.rate * (steady - velocity)).clamp(-self.ramp, self.ramp)
