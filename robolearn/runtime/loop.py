"""The control loop. `drive`, `api.load` and every export run this.

measurement, scan -> estimate -> surroundings -> policy -> actuation -> guard -> command, status
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .actuation import Actuation
from .arrays import Array, Grid
from .episode import Episode
from .errors import RobolearnError
from .estimation.state import StateEstimate
from .exchange import Clock, Flags, PolicyFunction, Reply, Request
from .motion import MOTION_SIZE, OTHERS, OURS, VELOCITY
from .options import Options
from .spec import Spec
from .status import Command, Status
from .surroundings import Scan, Scene, Steering, Surroundings


class ControlLoop:
    """From a measurement to a command, once every period. Time is the count of steps, or the caller's `now`.

    Unless it `adapts`, the loop takes the robot to be the model's, as it must where the robot does not obey it.
    """

    def __init__(self, spec: Spec, policy: PolicyFunction, surroundings: Surroundings, adapts: bool) -> None:
        self.spec = spec
        self.options = Options()
        self.time_limit = spec.time_limit or math.inf
        self.episode = Episode(spec)
        self.estimate: StateEstimate | None = None
        """None until the episode's first measurement."""
        self._is_told_context = False
        self._policy = policy
        self._surroundings = surroundings
        self._adapts = adapts
        self._actuation = Actuation(spec, adapts)

    def reset(self, context: Sequence[float] | None) -> None:
        self._surroundings.reset(context)
        self._is_told_context = self._is_told_context or context is not None
        self.episode = Episode(self.spec)
        self.estimate = None

    def step(self, state: ArrayLike, age: float, scan: Scan | None, scan_age: float, now: float | None) -> Command:
        request = self.request(state, age, scan, scan_age, now)
        return request if isinstance(request, Command) else self.finish(self._policy(request))

    def request(
        self,
        state: ArrayLike,
        age: float = 0.0,
        scan: Scan | None = None,
        scan_age: float = 0.0,
        now: float | None = None,
    ) -> Request[Grid] | Command:
        """The first half of `step`: what to ask the policy, or else the command to stop."""
        measured = np.array(state, float, ndmin=2)
        if measured.shape != (self.spec.robots, MOTION_SIZE):
            raise RobolearnError(f"the state must be (x, y, yaw, v, w) for each of {self.spec.robots} robots")
        if not _is_finite(measured, age, scan_age, now or 0):
            return self.stop(Status.NON_FINITE_INPUT)
        if self.estimate is not None and now is not None:
            self.estimate.clock.tell(now)
        if abs(age) > self.options.max_age + 1e-6:
            return self.stop(Status.STALE_INPUT)

        estimate = self._measure(measured, max(age, 0), now)
        if estimate.pose_is_frozen:
            return self.stop(Status.STALE_INPUT)
        self._surroundings.see(scan, max(scan_age, 0), estimate, self.options)
        if self.episode.ended:
            return self.stop(self.episode.ended)
        motions = estimate.for_policy(measured, age)
        scene = self._surroundings.scene(motions, estimate, self.options, self.episode.recovery)
        return self.stop(scene) if isinstance(scene, Status) else self._request_in(scene, estimate)

    def _measure(self, measured: Array, age: float, now: float | None) -> StateEstimate:
        if self.estimate is None:
            self.estimate = StateEstimate(self.spec, measured, age, now, self._adapts)
        else:
            self.estimate.measure(measured[OURS], age)
        if (opponent := self.episode.opponent) is not None:
            clock = self.estimate.clock
            opponent.observe(measured[OTHERS, VELOCITY] * clock.pace, self.estimate.steps - age / clock.step_seconds)
        return self.estimate

    def _context_in(self, scene: Scene) -> Array:
        """The scene's, unless it is hidden and the caller has not told it."""
        opponent = self.episode.opponent
        return scene.context if opponent is None or self._is_told_context else opponent.context

    def _request_in(self, scene: Scene, estimate: StateEstimate) -> Request[Grid]:
        self._actuation.rescale(estimate, self.options, scene)
        clock = Clock(np.zeros(Clock.size, np.float32))
        clock.time = estimate.policy_time
        clock.begins = self.episode.decisions == 0
        return Request(
            motion=scene.motions.astype(np.float32),
            history=self._actuation.history(estimate),
            condition=self._actuation.condition(estimate, self.options, scene),
            clock=clock.rows,
            timer=self.episode.recovery.timer.rows,
            context=self._context_in(scene).astype(np.float32) if len(scene.context) else None,
            memory=self.episode.memory,
            fields=scene.fields,
        )

    def finish(self, reply: Reply[Grid]) -> Command:
        """The second half of `step`: from the policy's reply to the command."""
        estimate = self.estimate
        assert estimate is not None, "a reply follows a request"
        if not all(map(_is_finite, reply.named().values())):
            return self.stop(Status.NON_FINITE_INPUT)

        flags = Flags(reply.flags)
        if float(flags.clearance) < -self.spec.graze - estimate.pose.margin(self.spec.radius):
            if self.spec.brakes:  # the robot may go on once its pose is clear
                return self.stop(Status.IN_COLLISION)
            self.episode.ended = Status.FAILED
        else:
            self.episode.advance(reply, self.time_limit)
        if self.episode.opponent is not None and reply.expected is not None:
            self.episode.opponent.expect(reply.expected, estimate.steps + estimate.robot.extra_delay)
        if self.episode.ended:
            return self.stop(self.episode.ended)

        commands = reply.commands.astype(float)
        chosen = Steering(self._actuation.command(commands[OURS], estimate), _status_under_way(flags))
        commands[OURS], status = self._surroundings.steer(chosen, estimate, self.options)
        if status is Status.STUCK:
            self.episode.ended = status
        estimate.sent(commands)
        v, w = commands[OURS].tolist()
        return Command(v, w, str(status))

    def stop(self, status: str) -> Command:
        """Command zero for this step, in place of `step`."""
        if self.estimate is not None:
            self.estimate.sent(np.zeros((self.spec.robots, 2)))
            if self.episode.opponent is not None:
                self.episode.opponent.skip()
        return Command(0.0, 0.0, str(status))


def _is_finite(array: Array | Grid, *numbers: float) -> bool:
    """For so few numbers, a sum in Python is quicker than numpy."""
    return math.isfinite(sum(array.ravel().tolist(), sum(numbers)))


def _status_under_way(flags: Flags[Grid]) -> Status:
    if flags.blocked:
        return Status.BLOCKED
    return Status.ESCAPING if flags.escaping else Status.DRIVING
