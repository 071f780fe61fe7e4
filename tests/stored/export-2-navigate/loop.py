"""The control loop, from measurement to command and status. `drive`, `api.load` and every export run this.

measurement -> filter -> estimate of the robot -> state when the command will act -> policy -> command, status
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from .errors import RobolearnError
from .adaptation import Array, RobotEstimate, carried
from .filtering import PoseFilter

MAX_AGE = 0.3
STUCK_AFTER = 20.0  # seconds without progress
MOST_BOOST = 1.3  # by which a weak robot's commands may be raised
CAUTIOUS_SPEED, CAUTIOUS_MARGIN = 0.35, 0.03  # under full caution: the share of the top speed, and more clearance
OUTSIDE = 1.0  # metres beyond a task's area, where V knows nothing
ABSURD = 4.0  # times the largest command: such a velocity is a driver's glitch, or a jump taken for speed

Request = dict[str, NDArray[np.float32]]
"""The policy's inputs for one decision."""

Reply = Sequence[NDArray[np.float32]]
"""The policy's outputs: each robot's command, the carry, and flags."""


class Command(NamedTuple):
    """Only "driving" and "escaping" come with motion. docs/deployment.md lists every status."""

    v: float
    w: float
    status: str


class ControlLoop:
    """A controller with its command history. Call `step` once every `period` seconds, and send what it returns."""

    def __init__(self, about: Mapping[str, Any], policy: Callable[[Request], Reply], max_age: float = MAX_AGE) -> None:
        """`about` is `Policy.about`. A measurement older than `max_age` seconds is stale."""
        self.about, self.policy, self.max_age = about, policy, max_age
        self.period: float = about["period"]
        self.time_limit: float = about["time_limit"]
        self._context, self._carry = np.array([*about["context"], 0]), np.zeros(about["carry"], np.float32)
        self._least, self._most = np.array(about["limits"]).T
        self._speed_limit, self._clearance = math.inf, 0.0
        self._scale = np.ones(2)  # what is sent for each unit of the policy's command
        self.reset()

    def reset(self, context: Sequence[float] | None = None) -> None:
        """Begin a new episode, with the task's `context` if that changes. The robot is estimated afresh."""
        if context is not None:
            if len(context) != len(self.about["context"]) or not np.isfinite(context).all():
                raise RobolearnError(f"the context must be {len(self.about['context'])} finite numbers")
            self._context = np.array([*context, 0])
        self._robot: RobotEstimate | None = None
        self._fresh = np.ones(2)  # whether the task's memory and recovery's timer begin anew
        self._steps, self._driven, self._ended = 0, 0, cast(str | None, None)

    def set_map(self, grid: Any, resolution: float, origin: Sequence[float]) -> None:
        raise RobolearnError(f"a {self.about['task']} controller takes no map")

    def set_goal(self, x: float, y: float, yaw: float | None = None) -> None:
        raise RobolearnError(f"a {self.about['task']} controller takes no goal")

    def set_speed_limit(self, speed: float | None) -> None:
        """Command no more than this many metres a second. None lifts the limit."""
        self._speed_limit = math.inf if speed is None else checked(speed, "the speed limit", 0, math.inf)

    def set_clearance(self, metres: float) -> None:
        """Keep this much more room from obstacles than the controller was trained to."""
        self._clearance = checked(metres, "the extra clearance", 0, 1)

    @property
    def estimate(self) -> dict[str, Any] | None:
        """The robot's delay, gains and acceleration as estimated so far, or None before the first measurement."""
        return self._robot.report() if self._robot else None

    def view(self) -> dict[str, Array]:
        """What the loop knows of its surroundings, as points to draw."""
        return {}

    def step(self, state: Any, age: float = 0.0, scan: Any = None, scan_age: float = 0.0) -> Command:
        """The command for a measurement that is `age` seconds old, and any new laser scan.

        `state` is (x, y, yaw, v, w), or one such row for each robot of the task, ours first.
        """
        request = self.request(state, age, scan, scan_age)
        return request if isinstance(request, Command) else self.finish(self.policy(request))

    def request(self, state: Any, age: float = 0.0, scan: Any = None, scan_age: float = 0.0) -> Request | Command:
        """The first half of `step`: what to ask the policy, or else the command to stop."""
        motion = np.array(state, float, ndmin=2)
        if motion.shape != (self.about["robots"], 5):
            raise RobolearnError(f"the state must be (x, y, yaw, v, w) for each of {self.about['robots']} robots")
        if not math.isfinite(sum(motion.ravel().tolist(), age + scan_age)):
            return self.stop("non-finite input")
        if abs(age) > self.max_age + 1e-6:
            return self.stop("stale input")
        robot = self._measure(motion, max(age, 0) / self.period)
        self._see(scan, max(scan_age, 0))
        # The policy allows for the model's delay. It is given the state from which that is all there is to wait.
        ahead = robot.delay - robot.model_delay
        motion[0] = self._motion(-ahead)
        for other in motion[1:]:
            other[:] = carried(other, other[None, 3:], age + ahead * self.period, other[3:])
        inputs = self._ended or self._surroundings(motion)
        if isinstance(inputs, str):
            return self.stop(inputs)
        condition, history = self._condition(robot), self._history.copy()
        history[:, 0] /= self._scale
        episode = [(self._steps + ahead) * self.period, *self._fresh]
        inputs |= {"history": history, "carry": self._carry, "condition": condition, "episode": episode}
        return {name: np.asarray(values, np.float32) for name, values in inputs.items()}

    def _measure(self, motion: Array, age: float) -> RobotEstimate:
        """Take in a measurement that is `age` steps old."""
        ours, absurd = motion[0].copy(), np.abs(motion[0, 3:]) > ABSURD * np.array(self.about["largest_command"]) + 0.5
        if absurd.any():
            ours[3:] = np.where(absurd, self._robot.velocities(np.array([age]))[0] if self._robot else 0, ours[3:])
        if self._robot is None:  # so far, the robots were commanded to hold their velocity
            self._robot, self._filter = RobotEstimate(self.about, ours[3:]), PoseFilter(ours)
            self._history = np.tile([ours[3:], *motion[1:, 3:]], (self.about["history"] + 1, 1, 1))
        elif (passed := self._steps - age - self._measured_at) > 0.01:
            self._filter.update(ours, passed * self.period)
            if self.about["adapts"]:
                self._robot.observe(ours[3:], age)
        else:  # the same measurement again
            return self._robot
        self._measured_at: float = self._steps - age
        return self._robot

    def _motion(self, ago: float) -> Array:
        """Our robot's motion some steps `ago`, which may lie ahead."""
        assert self._robot is not None
        return self._robot.moved(self._filter.motion, self._steps - self._measured_at, ago)

    def _condition(self, robot: RobotEstimate) -> list[float]:
        """The rows of `Robot.condition`. Commands are scaled so that the robot matches its model, within its limits."""
        brakes, largest = self.about["brakes"], np.array(self.about["largest_command"]).clip(1e-6)
        top, boost = largest[0], (np.maximum(self._most, -self._least) / largest).clip(1, MOST_BOOST)
        self._scale = np.minimum(1 / robot.gain, boost)
        self._scale[0] = min(self._scale[0], max(self._speed_limit, 1e-6) / top / max(robot.gain[0], 1))
        acceleration = robot.gain * robot.acceleration
        margin = (
            self._clearance + CAUTIOUS_MARGIN * robot.caution + self._filter.margin(self.about["radius"] + 0.5 * top)
        )
        speed = top * (1 - (1 - CAUTIOUS_SPEED) * robot.caution)
        return [
            *robot.gain * self._scale,
            *(np.minimum(acceleration, 1) if brakes else acceleration),
            margin,
            speed,
            robot.noisy,
        ]

    def _see(self, scan: Any, age: float) -> None:
        if scan is not None:
            raise RobolearnError(f"a {self.about['task']} controller takes no scans")

    def _surroundings(self, motion: Array) -> dict[str, Any] | str:
        """The policy's inputs that say where the robots are, or the status with which to stop."""
        (x, y), (left, right, bottom, top) = motion[0, :2], self.about["area"] or (-math.inf, math.inf) * 2
        if not (left - OUTSIDE < x < right + OUTSIDE and bottom - OUTSIDE < y < top + OUTSIDE):
            return "off the map"
        return {"motion": motion, "context": self._context}

    def finish(self, reply: Reply) -> Command:
        """The second half of `step`: from the policy's reply to the command."""
        commands, carry, flags = reply
        arrived, escaping, waited, clearance = flags.tolist()
        if not math.isfinite(sum(carry.tolist(), clearance)):
            return self.stop("non-finite input")
        if clearance < -self.about["graze"] - self._filter.margin(self.about["radius"]):
            # With the braking check the robot may go on once its pose is clear. Without, its task has failed.
            self._ended = None if self.about["brakes"] else "failed"
            return self.stop(self._ended or "in collision")
        self._carry, self._fresh, self._driven = carry.copy(), np.zeros(2), self._driven + 1
        ends = {
            "at goal": arrived,
            "stuck": waited * self.period > STUCK_AFTER,
            "out of time": (self._driven - 1) * self.period >= self.time_limit,
        }
        if ended := next((status for status, reached in ends.items() if reached), None):
            self._ended = ended
            return self.stop(ended)
        sent = commands.astype(float)
        sent[0] = self._ramped(sent[0] * self._scale).clip(self._least, self._most)
        self._send(sent)
        return Command(float(sent[0, 0]), float(sent[0, 1]), "escaping" if escaping else "driving")

    def _ramped(self, command: Array) -> Array:
        """The braking check counts on the model's acceleration, so a robot that has more is not asked for it."""
        robot = self._robot
        if robot is None or not (self.about["brakes"] and self.about["adapts"]):
            return command
        coming = robot.velocities(np.array([-robot.delay]))[0] / robot.gain / robot.model.gain.diagonal()
        step = (
            1.02 * (robot.model.ramp / robot.model.rate)[:, 0] / robot.model.gain.diagonal() / np.maximum(robot.gain, 1)
        )
        last = self._history[-1, 0]
        return command.clip(np.minimum(last, coming) - step, np.maximum(last, coming) + step)

    def stop(self, status: str) -> Command:
        """Command zero for this step, in place of `step`."""
        self._send(np.zeros((self.about["robots"], 2)))
        return Command(0.0, 0.0, status)

    def _send(self, commands: Array) -> None:
        if self._robot is not None:
            self._robot.sent(commands[0])
            self._history, self._steps = np.concatenate([self._history[1:], commands[None]]), self._steps + 1


def checked(value: float, name: str, least: float, most: float) -> float:
    if not least <= value <= most:
        raise RobolearnError(f"{name} must be a number from {least:g} to {most:g}, not {value}")
    return float(value)
