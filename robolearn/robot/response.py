"""How a robot's velocity answers its commands: a delay, gains, a lag and limits."""

from typing import NamedTuple

import torch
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

    def change(self, velocity: Tensor, command: Tensor) -> Tensor:
        """The change of `velocity` [2, B] in a step in which `command` [2, B] acts."""
        steady = (self.gain @ command).clamp(-self.top, self.top)
        return (self.rate * (steady - velocity)).clamp(-self.ramp, self.ramp)
