"""Where the robot would come to rest after one more command, as the guard reckons it.

It errs on the long side. Velocities change evenly within a step, the brakes are no better than the model's, and of
the reported speed, the modelled one and the one that the poses show, the largest counts. Time is in steps.
"""

import math

import numpy as np

from .arrays import Array
from .estimation.state import StateEstimate
from .geometry import mounted
from .motion import SPEED, V

BRAKE_TRUST = 0.95  # the share of the estimated deceleration that is counted on
HESITATION = 0.6  # steps for which the robot may go on before it brakes, beyond the doubt in its delay
LAG_REMAINDER = 0.03  # the share of the speed at which a lagging robot counts as stopped
SPACING = 0.08  # metres that any point of the robot moves between two poses of a way
POSES = (4, 32)  # the fewest and the most
SPEED_SHARES = np.array([1, 0.66, 0.33, 0])  # between the slowest speed and the wanted one


def speeds_down_to(slowest: float, wanted: float) -> Array:
    """The few speeds that are tried in place of a `wanted` one, which comes first."""
    return slowest + SPEED_SHARES * (wanted - slowest)


def _excess_speed(estimate: StateEstimate) -> float:
    """By how much the robot may be faster than is believed: as its poses, its base or its commands say.

    It may also be going the other way.
    """
    believed = estimate.pose.motion[V]
    speeds = (believed, estimate.speed_by_poses, estimate.reported_velocity[SPEED], estimate.modelled_velocity[SPEED])
    return float(max(speeds, key=abs) - believed)


class Brakes:
    """Of a robot with this `radius`, from the moment at which this step's command acts."""

    def __init__(self, estimate: StateEstimate, radius: float) -> None:
        robot = estimate.robot
        outlook = estimate.outlook()
        self._radius = radius
        self._period = estimate.period
        self._hesitation = HESITATION + robot.doubtful_delay
        self._gain = robot.gain
        self._model = robot.model
        self._rate = robot.model.rate.ravel()
        self._speeding_up = robot.model.ramp.ravel() * np.maximum(robot.gain * robot.acceleration, 1)
        self._slowing_down = (
            BRAKE_TRUST * robot.model.ramp.ravel() * np.minimum(robot.gain * robot.least_acceleration, 1)
        )

        self._excess = np.array([_excess_speed(estimate), 0])
        self._velocity = outlook.velocity + self._excess
        self.start = mounted(outlook.end, (self._excess[SPEED] * (estimate.age + robot.delay * self._period), 0, 0))

    @property
    def deceleration(self) -> float:
        return float(self._slowing_down[SPEED] / self._period)

    def speeds_after(self, speeds: Array) -> Array:
        """The most that commands of these `speeds` [N] bring the robot to, when it goes ahead."""
        return self._gain[SPEED] * speeds + self._excess[SPEED]

    def farthest(self, speed: float) -> float:
        """A bound on the metres of any way after a command of at most this `speed`."""
        fastest = max(float(self.speeds_after(np.array(speed))), self._velocity[SPEED])
        lagging = 1 / self._rate[SPEED]
        return float(fastest * self._period * (1 + self._hesitation + lagging) + fastest**2 / (2 * self.deceleration))

    def slowest_speed(self, wanted: float) -> float:
        """The command nearest to the `wanted` speed that already brakes as hard as the robot can."""
        onward = math.copysign(1, wanted)
        after_braking = (onward * self._velocity[SPEED] - self._slowing_down[SPEED] / BRAKE_TRUST) / self._gain[SPEED]
        return onward * min(max(after_braking, 0), abs(wanted))

    def ways(self, commands: Array) -> Array:
        """The poses [3, N, T] through one step of each of the `commands` [N, 2], and braking from there."""
        before = self._velocity
        change = self._rate * (self._gain * self._model.steady(commands.T).T + self._excess * (commands != 0) - before)
        most = np.where(change * before < 0, self._slowing_down, self._speeding_up)
        after = before + change.clip(-most, most)
        size = np.abs(after)

        fastest = np.maximum(size.max(0), np.abs(before))
        lagging = math.log(LAG_REMAINDER) / math.log(max(1 - self._rate.min(), 1e-6))
        steps = max(float((fastest / self._slowing_down).max()), lagging)
        travel = float(fastest @ (1, self._radius)) * self._period * steps
        count = min(max(math.ceil(travel / SPACING), min(POSES)), max(POSES))
        braked_for = np.arange(count + 1) * (steps / count)
        ramped = size[..., None] - self._slowing_down[:, None] * braked_for
        lagged = size[..., None] * (1 - self._rate[:, None]).clip(1e-6) ** braked_for
        braking = np.sign(after)[..., None] * np.maximum(ramped, lagged)

        first_move = ((before + after) / 2 + self._hesitation * after)[..., None] * self._period
        later_moves = (braking[..., 1:] + braking[..., :-1]) * (self._period * steps / count / 2)
        ahead, turn = np.concatenate([first_move, later_moves], -1).transpose(1, 0, 2)
        yaw = self.start.yaw + turn.cumsum(-1)
        heading = yaw - turn / 2
        x = self.start.x + (ahead * np.cos(heading)).cumsum(-1)
        y = self.start.y + (ahead * np.sin(heading)).cumsum(-1)
        return np.array([x, y, yaw])
