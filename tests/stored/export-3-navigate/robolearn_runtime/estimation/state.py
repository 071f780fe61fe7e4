"""Where the robot is and will be, from its latest measurement and the commands sent since.

Velocities are per nominal second, in which each step counts as one period. So to the policy, a loop that runs late
looks like a faster robot, and its commands are scaled down as they are for one.
"""

import numpy as np

from ..arrays import Array
from ..geometry import Pose, inverse, mounted
from ..motion import OTHERS, OURS, POSE, VELOCITY, V, coasted
from ..spec import Spec
from .pose import PoseFilter
from .robot import RobotEstimate, RobotReport
from .speedometer import Reading, Speedometer
from .timekeeper import Timekeeper
from .trail import Outlook, Trail

ABSURD = 4.0  # times the largest action: such a velocity is a driver's glitch, or a jump taken for speed
ABSURD_SLACK = 0.5  # m/s and rad/s on top of that, for a robot whose actions are all slow
FASTEST = 1.5  # times the largest action, that the robot may really reach
SAME_MOMENT = 0.01  # steps within which two measurements are one


class StateEstimate:
    """Begins with the first `measured` motions [R, 5], which are `age` seconds old. It alone keeps the commands."""

    def __init__(self, spec: Spec, measured: Array, age: float, now: float | None, adapts: bool) -> None:
        self.period = spec.period
        self._adapts = adapts
        self._absurd = ABSURD * np.array(spec.largest_action) + ABSURD_SLACK
        ours = measured[OURS].copy()
        ours[VELOCITY] = np.where(self._is_absurd(ours), 0, ours[VELOCITY])

        self.clock = Timekeeper(spec.period, now)
        self.robot = RobotEstimate(spec, ours[VELOCITY])
        self.pose = PoseFilter(ours)
        self.trail = Trail(-age, ours[VELOCITY])
        """Only a robot that navigates extends it."""
        self.reported_velocity: Array = ours[VELOCITY]
        """The base's, which no pose has made any smaller."""
        self.history: Array = np.tile([ours[VELOCITY], *measured[OTHERS, VELOCITY]], (spec.history + 1, 1, 1))
        """The latest commands [H + 1, R, 2], oldest first. At first the robots were told to hold their velocity."""
        self.steps = 0
        """Since the first measurement came."""
        self._speedometer = Speedometer(ours, FASTEST * np.array(spec.largest_action)) if spec.navigation else None
        self._measured_at = -age
        self._command_before = ours[VELOCITY]
        self._outlook: Outlook | None = None

    def _is_absurd(self, motion: Array) -> Array:
        return np.abs(motion[VELOCITY]) > self._absurd

    def measure(self, motion: Array, age: float) -> None:
        """Take in our robot's `motion` of `age` seconds ago."""
        self._outlook = None  # which may have been asked for since the last step
        ago = age / self.clock.step_seconds
        passed = self._steps_since_measured - ago
        if passed <= SAME_MOMENT:
            return
        self._measured_at = self.time - age
        motion = motion.copy()
        if (absurd := self._is_absurd(motion)).any():
            motion[VELOCITY] = np.where(absurd, self.robot.velocity(ago) / self.clock.pace, motion[VELOCITY])
        self.reported_velocity = motion[VELOCITY] * max(self.clock.pace, self.clock.told_pace)
        reading = Reading(motion[VELOCITY] * self.clock.pace, np.zeros(2))
        if self._speedometer is not None:
            reading = self._checked(self._speedometer, motion.copy(), ago, passed)
        motion[VELOCITY] = reading.velocity
        self.pose.update(motion, passed * self.period)
        if self._adapts and reading.mean_velocity is None:
            self.robot.observe(reading.velocity, ago)
        elif self._adapts and reading.mean_velocity is not None:
            self.robot.observe(reading.mean_velocity, ago + passed / 2)

    def _checked(self, speedometer: Speedometer, motion: Array, ago: float, passed: float) -> Reading:
        """The velocity that the poses bear out. The trail goes on by it."""
        trusted_reports = speedometer.trusts_reports
        if self._adapts:
            speedometer.note_commands(motion[VELOCITY], self.history[-1, OURS], self._command_before)
        modelled = self.robot.velocities(np.array([ago + passed, ago]))
        reading = speedometer.read(motion, passed * self.period, self.clock.told_pace, self.pose.noise, modelled)
        self.clock.infer(speedometer.pace)
        self.trail.extend(self._measured_at, reading.travel)
        if trusted_reports and not speedometer.trusts_reports:
            self.robot.unlearn()
        return reading

    def sent(self, commands: Array) -> None:
        """Take in each robot's command [R, 2], and go on to the next step."""
        self.robot.sent(commands[OURS])
        self._command_before = self.history[-1, OURS]
        self.history = np.concatenate([self.history[1:], commands[None]])
        self.steps += 1
        self.clock.advance()
        self._outlook = None

    def report(self) -> RobotReport:
        trusts_reports = self._speedometer is None or self._speedometer.trusts_reports
        return self.robot.report(self.clock.pace, "base" if trusts_reports else "poses")

    @property
    def speed_by_poses(self) -> float:
        """When the latest measurement was made. The poses show wrong reports some steps before those are given up."""
        return float(self.pose.motion[V] + (self._speedometer.unreported_speed if self._speedometer else 0))

    @property
    def pose_is_frozen(self) -> bool:
        """Whether the localiser repeats one pose, though the base has gone on."""
        return self._speedometer is not None and self._speedometer.pose_is_frozen

    @property
    def time(self) -> float:
        """Seconds since the first measurement came."""
        return self.clock.seconds

    @property
    def age(self) -> float:
        """Seconds since the latest measurement was made."""
        return self.time - self._measured_at

    @property
    def _steps_since_measured(self) -> float:
        return self.age / self.clock.step_seconds

    @property
    def modelled_velocity(self) -> Array:
        """What the commands should have given [2] when the latest measurement was made."""
        return self.robot.velocity(self._steps_since_measured)

    def motion(self, ago: float = 0.0) -> Array:
        """Our robot's motion some steps `ago`, which may lie ahead."""
        return self.robot.moved(self.pose.motion, self._steps_since_measured, ago)

    def outlook(self) -> Outlook:
        """The trail, and where the commands sent so far will take the robot."""
        if self._outlook is None:
            start = self._steps_since_measured
            velocities, stride = self.robot.forecast(self.pose.motion[VELOCITY], start, -self.robot.delay)
            promptness = 1.0 if self._speedometer is None else self._speedometer.promptness
            seconds = stride * self.clock.step_seconds
            self._outlook = self.trail.continued(velocities, promptness, stride * self.period, seconds)
        return self._outlook

    def correct_trail(self, pose: Pose, onto: Pose) -> None:
        """See `Trail.move`."""
        self.trail.move(pose, onto)
        self._outlook = None

    @property
    def trail_origin(self) -> Pose:
        """Where the trail's frame lies in the localiser's."""
        return mounted(self.pose.motion[POSE].tolist(), inverse(self.trail.latest))

    @property
    def policy_time(self) -> float:
        """The time of the motions that `for_policy` gives."""
        return self.time + self.robot.extra_delay * self.clock.step_seconds

    def for_policy(self, measured: Array, age: float) -> Array:
        """The motions [R, 5] at the moment from which only the model's delay is left until this step's command acts.

        The policy allows for that much itself. Other robots hold the velocities that were `measured` `age` seconds ago.
        """
        seconds = age + self.robot.extra_delay * self.clock.step_seconds
        others = [coasted(other, other[VELOCITY], seconds) for other in measured[OTHERS]]
        for other in others:
            other[VELOCITY] *= self.clock.pace
        return np.array([self.motion(-self.robot.extra_delay), *others])
