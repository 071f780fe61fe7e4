"""The control loop, from measurement to command and status. `drive`, `api.load` and every export run this."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from robolearn.errors import RobolearnError

MAX_AGE = 0.3
STUCK_AFTER = 20.0  # seconds without progress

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
        self._context, self._carry = np.array([*about["context"], 0]), np.zeros(about["carry"], np.float32)
        self.reset()

    def reset(self, context: Sequence[float] | None = None) -> None:
        """Begin a new episode, with the task's `context` if that changes."""
        if context is not None:
            if len(context) != len(self.about["context"]) or not np.isfinite(context).all():
                raise RobolearnError(f"the context must be {len(self.about['context'])} finite numbers")
            self._context = np.array([*context, 0])
        self._history: NDArray[np.float32] | None = None  # [K + 1, R, 2] the latest commands, oldest first
        self._fresh = np.ones(2)  # whether the task's memory and recovery's timer begin anew
        self._steps, self._ended = 0, cast(str | None, None)

    def set_map(self, grid: Any, resolution: float, origin: Sequence[float]) -> None:
        raise RobolearnError(f"a {self.about['task']} controller takes no map")

    def set_goal(self, x: float, y: float) -> None:
        raise RobolearnError(f"a {self.about['task']} controller takes no goal")

    def step(self, state: Any, age: float = 0.0) -> Command:
        """The command for a measurement that is `age` seconds old.

        `state` is (x, y, yaw, v, w), or one such row for each robot of the task, ours first.
        """
        request = self.request(state, age)
        return request if isinstance(request, Command) else self.finish(self.policy(request))

    def request(self, state: Any, age: float = 0.0) -> Request | Command:
        """The first half of `step`: what to ask the policy, or else the command to stop."""
        motion = np.array(state, float, ndmin=2)
        if motion.shape != (self.about["robots"], 5):
            raise RobolearnError(f"the state must be (x, y, yaw, v, w) for each of {self.about['robots']} robots")
        if not math.isfinite(sum(motion.ravel().tolist(), age)):
            return self._stop("non-finite input")
        if abs(age) > self.max_age:
            return self._stop("stale input")
        if self._history is None:  # so far, the robots were commanded to hold their velocity
            self._history = np.tile(motion[:, 3:].astype(np.float32), (self.about["history"] + 1, 1, 1))
        inputs = self._ended or self._surroundings(motion)
        if isinstance(inputs, str):
            return self._stop(inputs)
        inputs |= {"history": self._history, "carry": self._carry, "episode": [self._steps * self.period, *self._fresh]}
        return {name: np.asarray(values, np.float32) for name, values in inputs.items()}

    def _surroundings(self, motion: NDArray[np.float64]) -> dict[str, Any] | str:
        """The policy's inputs that say where the robots are, or the status with which to stop."""
        return {"motion": motion, "context": self._context}

    def finish(self, reply: Reply) -> Command:
        """The second half of `step`: from the policy's reply to the command."""
        commands, carry, flags = reply
        arrived, escaping, waited = flags.tolist()
        if not math.isfinite(sum(carry.tolist())):
            return self._stop("non-finite input")
        self._carry, self._fresh = carry, np.zeros(2)
        if arrived or waited * self.period > STUCK_AFTER:
            self._ended = "at goal" if arrived else "stuck"
            return self._stop(self._ended)
        self._remember(commands)
        (v, w), limits = commands[0].tolist(), self.about["limits"]
        v = min(max(v, limits["least_speed"]), limits["most_speed"])
        w = min(max(w, limits["least_turn_rate"]), limits["most_turn_rate"])
        return Command(v, w, "escaping" if escaping else "driving")

    def _stop(self, status: str) -> Command:
        self._remember(np.zeros((self.about["robots"], 2), np.float32))
        return Command(0.0, 0.0, status)

    def _remember(self, commands: NDArray[np.float32]) -> None:
        if self._history is not None:
            self._steps += 1
            self._history = np.concatenate([self._history[1:], commands[None]])
