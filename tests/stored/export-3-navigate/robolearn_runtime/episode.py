"""What the control loop remembers of an episode from one decision to the next."""

import numpy as np

from .arrays import Grid
from .estimation.opponent import OpponentEstimate
from .exchange import NO_HIGH, Flags, Reply, Timer
from .spec import Spec
from .status import Status

STUCK_AFTER = 20.0  # seconds without progress


class RecoveryState:
    """Recovery's timer, which the policy advances and the loop keeps."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        """Forget the progress so far, as it says nothing about a new goal."""
        self.timer = Timer(np.zeros(Timer.size, np.float32))
        self.timer.high = NO_HIGH
        self._excused = 0

    @property
    def idle_steps(self) -> float:
        """Since the last progress, less those that were excused."""
        return float(self.timer.waited) - self._excused

    def excuse(self) -> None:
        """This step does not count towards being stuck."""
        self._excused += 1

    def shift(self, change: float) -> None:
        """Allow for a `change` of the level that is not the robot's doing."""
        self.timer.high += change

    def advance(self, timer: Grid) -> None:
        self.timer = Timer(timer.copy())
        self._excused = min(self._excused, int(self.timer.waited))


class Episode:
    """The task's memory, recovery's state, the estimate of a hidden context, and whether the episode has ended."""

    def __init__(self, spec: Spec) -> None:
        self._period = spec.period
        self.memory: Grid | None = np.zeros(spec.memory_size, np.float32) if spec.memory_size else None
        self.recovery = RecoveryState()
        self.opponent = OpponentEstimate(spec) if spec.hidden_context else None
        self.decisions = 0
        self.ended: Status | None = None

    def advance(self, reply: Reply[Grid], time_limit: float) -> None:
        """Take in a decision, and end the episode if it shows the robot to have arrived, be stuck or be late."""
        elapsed = self.decisions * self._period
        self.decisions += 1
        self.memory = reply.memory
        self.recovery.advance(reply.timer)
        if Flags(reply.flags).arrived:
            self.ended = Status.AT_GOAL
        elif self.recovery.idle_steps * self._period > STUCK_AFTER:
            self.ended = Status.STUCK
        elif elapsed >= time_limit:
            self.ended = Status.OUT_OF_TIME

    def set_off(self) -> None:
        """Go on towards a new goal."""
        self.ended = None
        self.recovery.restart()
