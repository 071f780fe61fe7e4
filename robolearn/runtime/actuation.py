"""Fits the policy, which knows the model's robot, to the robot that is being driven."""

import math

import numpy as np

from .arrays import Array, Grid
from .estimation.state import StateEstimate
from .exchange import Condition
from .motion import OURS, SPEED
from .options import Options
from .spec import Spec
from .surroundings import Scene

MOST_BOOST = 1.3  # by which a weak robot's commands may be raised
CAUTIOUS_SPEED = 0.35  # the share of the top speed under full caution
CAUTIOUS_MARGIN = 0.03  # metres of further clearance under full caution
HEADING_LEVER = 0.5  # seconds at top speed over which a wrong heading counts towards the margin
CREEPING = 0.3  # m/s that are always allowed among people, so that the robot can get out of the way
RAMP_SLACK = 1.02  # times the model's acceleration, which commands may ask for


class Actuation:
    """Scales commands so that the robot matches its model, and tells the policy what difference remains."""

    def __init__(self, spec: Spec, adapts: bool) -> None:
        self._spec = spec
        self._ramps = spec.brakes and adapts
        self._least = np.array(spec.least_command)
        self._most = np.array(spec.most_command)
        largest = np.array(spec.largest_action).clip(1e-6)
        self._top_speed = largest[SPEED]
        self._boost = (np.maximum(self._most, -self._least) / largest).clip(1, MOST_BOOST)
        self._safe_speed = math.inf
        self._scale: Array = np.ones(2)
        """What is sent for each unit of the policy's command."""

    def rescale(self, estimate: StateEstimate, options: Options, scene: Scene) -> None:
        """Undo the robot's gain as far as its limits allow, and keep to the speed limit."""
        gain = estimate.robot.gain
        self._safe_speed = max(scene.top_speed, CREEPING) / gain[SPEED]
        within_limit = max(options.speed_limit, 1e-6) / self._top_speed / max(gain[SPEED] / estimate.clock.pace, 1)
        self._scale = np.minimum(1 / gain, self._boost)
        self._scale[SPEED] = min(self._scale[SPEED], within_limit)

    def history(self, estimate: StateEstimate) -> Grid:
        """The commands sent, with ours in the policy's units."""
        history = estimate.history.copy()
        history[:, OURS] /= self._scale
        return history.astype(np.float32)

    def condition(self, estimate: StateEstimate, options: Options, scene: Scene) -> Grid:
        """The `Condition` of the robot under the scaled commands."""
        robot = estimate.robot
        acceleration = robot.gain * robot.acceleration
        pose_margin = estimate.pose.margin(self._spec.radius + HEADING_LEVER * self._top_speed)
        doubt = CAUTIOUS_MARGIN * robot.caution + pose_margin

        condition = Condition(np.zeros(Condition.size))
        condition.gain = robot.gain * self._scale
        condition.acceleration = np.minimum(acceleration, 1) if self._spec.brakes else acceleration
        condition.margin = options.clearance + max(doubt, scene.least_margin)
        cautious_speed = self._top_speed * (1 - (1 - CAUTIOUS_SPEED) * robot.caution)
        condition.top_speed = min(cautious_speed, scene.top_speed / condition.speed_gain)
        condition.reverses = float(scene.may_reverse)
        condition.noisy = float(robot.is_noisy)
        return condition.rows.astype(np.float32)

    def command(self, chosen: Array, estimate: StateEstimate) -> Array:
        """What to send [2] for the policy's `chosen` command."""
        command = chosen * self._scale
        command[SPEED] = min(command[SPEED], self._safe_speed)  # even the slowest action may be too fast
        if self._ramps:
            command = self._ramped(command, estimate)
        return command.clip(self._least, self._most)

    def _ramped(self, command: Array, estimate: StateEstimate) -> Array:
        """The braking check counts on the model's acceleration, so a robot that has more is not asked for it."""
        robot = estimate.robot
        model = robot.model
        model_gain = model.gain.diagonal()
        coming = robot.velocity(-robot.delay) / robot.gain / model_gain
        step = RAMP_SLACK * (model.ramp / model.rate).ravel() / model_gain / np.maximum(robot.gain, 1)
        last = estimate.history[-1, OURS]
        return command.clip(np.minimum(last, coming) - step, np.maximum(last, coming) + step)
