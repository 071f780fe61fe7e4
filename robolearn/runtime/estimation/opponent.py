"""What the other robots' motion shows of a task's hidden context, such as a defender's top speed and delay.

A hypothesis is one value for each row of the context. At every step the policy says what the other robots would be
commanded under each. The robot model turns those commands into velocities, and the measured velocities judge them.
"""

import itertools
from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from ..arrays import Array, Grid
from ..spec import Spec

LEAST_MISS = 0.002  # m/s and rad/s by which even the true hypothesis misses a velocity, in the mean
INDEPENDENT_SHARE = 0.5  # of the measurements: neighbouring misses are alike, so each counts for less than one
LONGEST_GAP = 5  # steps between two measurements, beyond which the first predicts nothing about the second
NEAR_LIMIT = 0.05  # of the range of a row
KEPT_STEPS = 100  # of expected commands, which is more than any dead time and age together


class Estimated(TypedDict):
    value: float
    spread: float  # a standard deviation
    at_limit: bool  # whether it is at an end of the range that was tried, so that the truth may lie beyond


class Expected(NamedTuple):
    step: float
    commands: Grid  # [R - 1, 2, H]


class Sighting(NamedTuple):
    step: float
    velocities: Array  # [R - 1, 2, 1]


def hypotheses_of(hidden_context: Mapping[str, Sequence[float]]) -> Array:
    """Every combination [Q, H] of the values that the context's rows may have."""
    return np.array(list(itertools.product(*hidden_context.values())), float).T


class OpponentEstimate:
    """Of one episode. It begins in the middle of the hypotheses. Time is in steps since the first measurement."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._hypotheses = hypotheses_of(spec.hidden_context)
        _, count = self._hypotheses.shape
        self._misses = np.zeros((2, count))
        """Each hypothesis's summed misses of the speed and of the turn rate."""
        self._judged = 0
        """The measurements in those sums."""
        self._expected: deque[Expected] = deque(maxlen=KEPT_STEPS)
        self._latest: Sighting | None = None
        self._steps_to_refill = 0
        """Until the task's memory no longer has a gap."""

    def expect(self, commands: Grid, step: float) -> None:
        """Take in the other robots' `commands` [R - 1, 2, H] at a `step`, under each hypothesis."""
        if self._steps_to_refill:
            self._steps_to_refill -= 1
        else:
            self._expected.append(Expected(step, commands))

    def skip(self) -> None:
        """Allow for a step without a decision. It leaves a gap in the task's memory, which would shorten a delay."""
        self._expected.clear()
        self._steps_to_refill = self._spec.memory_steps

    def observe(self, velocities: Array, step: float) -> None:
        """Take in the other robots' `velocities` [R - 1, 2], as they were measured at a `step`."""
        earlier = self._latest
        if earlier is not None and round(step - earlier.step) < 1:  # the same measurement again
            return
        self._latest = Sighting(step, velocities[..., None])
        if earlier is not None and self._can_predict(earlier, step):
            misses = np.abs(self._predicted(earlier, step) - self._latest.velocities)
            self._misses += misses.mean(0)
            self._judged += 1

    def _can_predict(self, earlier: Sighting, step: float) -> bool:
        knows_commands = bool(self._expected) and self._expected[0].step <= earlier.step - self._spec.delay
        return knows_commands and step - earlier.step <= LONGEST_GAP

    def _predicted(self, earlier: Sighting, step: float) -> Array:
        """The velocities [R - 1, 2, H] at a `step`, from an `earlier` measurement."""
        response = self._spec.response
        velocities = earlier.velocities
        for passed in range(round(step - earlier.step)):
            acting = self._commands_at(earlier.step + passed - self._spec.delay)
            velocities = velocities + response.change(velocities, response.steady(acting))
        return velocities

    def _commands_at(self, step: float) -> Array:
        """Those expected at any `step` since the first that is kept, interpolated."""
        later = self._expected[-1]
        for earlier in reversed(self._expected):
            if earlier.step <= step:
                break
            later = earlier
        share = (step - earlier.step) / (later.step - earlier.step) if later is not earlier else 0.0
        return np.asarray((1 - share) * earlier.commands + share * later.commands, float)

    def _weights(self) -> Array:
        """The chance [H] of each hypothesis, if misses follow a Laplace distribution of unknown scale."""
        mean_misses = self._misses / max(self._judged, 1) + LEAST_MISS
        log_likelihood = -INDEPENDENT_SHARE * self._judged * np.log(mean_misses).sum(0)
        weights = np.exp(log_likelihood - log_likelihood.max())
        return np.asarray(weights / weights.sum())

    @property
    def context(self) -> Array:
        """The estimate [Q]."""
        return self._hypotheses @ self._weights()

    def report(self) -> dict[str, Estimated]:
        """The estimate of each row of the context, by its name."""
        values = self.context
        spreads = np.sqrt(np.square(self._hypotheses - values[:, None]) @ self._weights())
        rows = zip(self._spec.hidden_context.items(), values.tolist(), spreads.tolist())
        return {
            name: Estimated(value=round(value, 3), spread=round(spread, 3), at_limit=_is_at_limit(value, tried))
            for (name, tried), value, spread in rows
        }


def _is_at_limit(value: float, tried: Sequence[float]) -> bool:
    least = min(tried)
    most = max(tried)
    return min(value - least, most - value) < NEAR_LIMIT * (most - least)
