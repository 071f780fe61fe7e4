"""How a robot's velocity answers its commands: a delay, gains, a lag and limits."""

from typing import Any, NamedTuple


class Response(NamedTuple):
    """The delay-and-lag model that P is built on. Rows are speed and turn rate, and time is in control steps.

    It works on torch's tensors and on numpy's arrays. Each may have leading dimensions that hold several models.
    """

    blend: Any  # [1, 1] the dead time's fraction of a step: the share of the older of two commands
    gain: Any  # [2, 2] steady velocity for each unit of command
    top: Any  # [2, 1] the largest steady velocity
    rate: Any  # [2, 1] the share of the remaining gap that one step closes
    ramp: Any  # [2, 1] the largest change of velocity in one step
    wheel: Any = None  # [1, 2] the share of the outer wheel's top speed that a unit of each velocity takes

    def steady(self, command: Any) -> Any:
        """The velocity [..., 2, B] at which the robot settles under a command."""
        wanted = self.gain @ command
        if self.wheel is not None:  # both wheels slow down in proportion, which keeps the curve
            wanted = wanted / (self.wheel @ abs(wanted)).clip(min=1.0)
        return wanted.clip(-self.top, self.top)

    def change(self, velocity: Any, steady: Any) -> Any:
        """How much `velocity` [2, B] changes in one step on its way to `steady`."""
        return (self.rate * (steady - velocity)).clip(-self.ramp, self.ramp)
