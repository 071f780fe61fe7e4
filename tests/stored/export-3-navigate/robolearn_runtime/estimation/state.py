"""Where the robot is and will be, from its latest measurement and the commands sent since."""

import numpy as np

from ..arrays import Array
from ..motion import OTHERS, OURS, VELOCITY, coasted
from ..spec import Spec
from .pose import PoseFilter
from .robot import RobotEstimate

ABSURD = 4.0  # times the largest action: such a velocity is a driver's glitch, or a jump taken for speed
ABSURD_SLACK = 0.5  # m/s and rad/s on top of that, for a robot whose actions are all slow
SAME_MOMENT = 0.01  # steps within which two measurements are one


class StateEstimate:
    """Begins with the first `measured` motions [R, 5], which are `age` seconds old. It alone keeps the commands."""

    def __init__(self, spec: Spec, measured: Array, age: float, adapts: bool) -> None:
        self._period = spec.period
        self._adapts = adapts
        self._fastest = ABSURD * np.array(spec.largest_action) + ABSURD_SLACK
        ours = measured[OURS].copy()
        ours[VELOCITY] = np.where(self._is_absurd(ours), 0, ours[VELOCITY])

        self.robot = RobotEstimate(spec, ours[VELOCITY])
        self.pose = PoseFilter(ours)
        self.history: Array = np.tile([ours[VELOCITY], *measured[OTHERS, VELOCITY]], (spec.history + 1, 1, 1))
        """The latest commands [H + 1, R, 2], oldest first. At first the robots were told to hold their velocity."""
        self.steps = 0
        """Since the first measurement came."""
        self._measured_at = -age / self._period

    def _is_absurd(self, motion: Array) -> Array:
        return np.abs(motion[VELOCITY]) > self._fastest

    def measure(self, motion: Array, age: float) -> None:
        """Take in our robot's `motion` of `age` seconds ago."""
        ago = age / self._period
        passed = self.steps - ago - self._measured_at
        if passed <= SAME_MOMENT:
            return
        motion = motion.copy()
        if (absurd := self._is_absurd(motion)).any():
            motion[VELOCITY] = np.where(absurd, self.robot.velocity(ago), motion[VELOCITY])
        self.pose.update(motion, passed * self._period)
        if self._adapts:
            self.robot.observe(motion[VELOCITY], ago)
        self._measured_at = self.steps - ago

    def sent(self, commands: Array) -> None:
        """Take in each robot's command [R, 2], and go on to the next step."""
        self.robot.sent(commands[OURS])
        self.history = np.concatenate([self.history[1:], commands[None]])
        self.steps += 1

    @property
    def time(self) -> float:
        """Seconds since the first measurement came."""
        return self.steps * self._period

    @property
    def age(self) -> float:
        """Seconds since the latest measurement was made."""
        return (self.steps - self._measured_at) * self._period

    def motion(self, ago: float = 0.0) -> Array:
        """Our robot's motion some steps `ago`, which may lie ahead."""
        return self.robot.moved(self.pose.motion, self.steps - self._measured_at, ago)

    @property
    def policy_time(self) -> float:
        """The time of the motions that `for_policy` gives."""
        return (self.steps + self.robot.extra_delay) * self._period

    def for_policy(self, measured: Array, age: float) -> Array:
        """The motions [R, 5] at the moment from which only the model's delay is left until this step's command acts.

        The policy allows for that much itself. Other robots hold the velocities that were `measured` `age` seconds ago.
        """
        ahead = self.robot.extra_delay
        others = [coasted(other, other[VELOCITY], age + ahead * self._period) for other in measured[OTHERS]]
        return np.array([self.motion(-ahead), *others])
