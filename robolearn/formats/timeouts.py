"""Finds after how long without a command a base stops by itself.

Keyboard teleoperation sends one command a key press. To take each as held would blame the base's stops on its gains.
A short timeout with a high gain moves a robot as far as a long one with a low gain, and only the shape of each burst
tells them apart. So the timeout is fitted together with a simple robot, at a finer step than the control period.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, optimize

from robolearn.config.robot import LONGEST_DEAD_TIME, steps_in
from robolearn.formats.resampling import Resampled
from robolearn.runtime.arrays import Array, Indices

SHORTEST = 0.2  # seconds of a timeout that is looked for
TIMEOUTS = np.geomspace(SHORTEST, 5.0, 15)  # from the best of which the fit begins
DEAD_TIMES = np.arange(0.05, LONGEST_DEAD_TIME, 0.1)  # likewise
FEWEST_LAPSES = 3  # of commands, that must bear a timeout out
CLEARLY = 0.6  # of the squared miss without a timeout, under which it must bring that where the two differ

STRETCH = 8.0  # seconds that are predicted in one go
MOST_STRETCHES = 30
FINE_STEP = 0.02  # seconds, at most
SMOOTHED = 0.2  # seconds over which noise in the poses is averaged out
WILD = 0.2  # of the usual velocity: a larger miss weighs less than its square


class Base(NamedTuple):
    """A simple robot. Accelerations are in usual velocities a second."""

    timeout: float
    dead_time: float
    speed_gain: float = 1.0
    turn_gain: float = 1.0
    speed_lag: float = 0.1
    turn_lag: float = 0.1
    acceleration: float = 8.0
    turn_acceleration: float = 8.0


LEAST = Base(0.05, 1e-3, 0.01, 0.01, 0.005, 0.005, 0.2, 0.2)
MOST = Base(1e6, 2 * LONGEST_DEAD_TIME, 100, 100, 3, 3, 1e3, 1e3)
NEVER = MOST.timeout / 2


class Stretches:
    """S stretches of T steps, in each of which the commands pause. Velocities are shares of the usual ones."""

    def __init__(self, logs: Sequence[Resampled], starts: Sequence[Indices]) -> None:
        period = logs[0].period
        steps = steps_in(STRETCH, period)
        self._logs = logs
        self._fine_steps = steps_in(period, FINE_STEP)
        self._fine_step = period / self._fine_steps
        self._smoothed_over = steps_in(SMOOTHED, period)
        offsets = np.arange(steps * self._fine_steps + 1) * self._fine_step
        self._edges = [log.times[first, None] + offsets for log, first in zip(logs, starts)]

        velocities = np.hstack(
            [log.velocity[:, first[:, None] + np.arange(steps + 1)] for log, first in zip(logs, starts)]
        )
        self._usual = np.sqrt(np.square(velocities).mean((1, 2), keepdims=True)) + 1e-6
        velocities = velocities / self._usual
        self._initial = velocities[..., 0]
        self.measured = self._smoothed(velocities[..., 1:])
        """[2, S, T]"""

    def _smoothed(self, velocities: Array) -> Array:
        return np.asarray(ndimage.uniform_filter1d(velocities, self._smoothed_over))

    def predicted(self, base: Base) -> Array:
        """[2, S, T]"""
        told = [
            log.command_between(edges - base.dead_time, base.timeout) for log, edges in zip(self._logs, self._edges)
        ]
        wanted = np.hstack(told) / self._usual * np.reshape([base.speed_gain, base.turn_gain], (2, 1, 1))
        rate = 1 - np.exp(-self._fine_step / np.array([[base.speed_lag], [base.turn_lag]]))
        ramp = self._fine_step * np.array([[base.acceleration], [base.turn_acceleration]])
        velocity = self._initial
        after = []
        for steady in np.moveaxis(wanted, -1, 0):
            velocity = velocity + np.minimum(np.maximum(rate * (steady - velocity), -ramp), ramp)
            after.append(velocity)
        by_step = np.stack(after, -1).reshape(*self.measured.shape, self._fine_steps)
        return self._smoothed(by_step.mean(-1))

    def fitted(self, timeouts: Sequence[float]) -> Base:
        """The robot that explains the stretches best, starting from the best of some `timeouts`."""
        guesses = [Base(*pair) for pair in itertools.product(timeouts, DEAD_TIMES)]

        def misses(logarithms: Array) -> Array:
            return (self.predicted(Base(*np.exp(logarithms))) - self.measured).ravel()

        start = np.log(max(guesses, key=self._likeness))
        bounds = (np.log(LEAST), np.log(MOST))
        found = optimize.least_squares(
            misses, start, bounds=bounds, loss="soft_l1", f_scale=WILD, ftol=1e-4, max_nfev=40
        )
        return Base(*np.exp(found.x).tolist())

    def _likeness(self, base: Base) -> float:
        """How well a robot explains the stretches but for its gains."""
        predicted = self.predicted(base)
        return float(((predicted * self.measured).sum((1, 2)) / np.sqrt(np.square(predicted).sum((1, 2)) + 1e-9)).sum())


def find_timeout(logs: Sequence[Resampled]) -> float:
    """In seconds. It is infinite unless the logs clearly show one."""
    silences = np.concatenate([[], *(log.silences_in_motion() for log in logs)])
    testable = [timeout for timeout in TIMEOUTS.tolist() if (silences > 1.1 * timeout).sum() >= FEWEST_LAPSES]
    if not testable:
        return math.inf
    starts = [_starts_of_pauses(log) for log in logs]
    every = 1 + sum(map(len, starts)) // MOST_STRETCHES
    if not any(map(len, starts)):
        return math.inf
    stretches = Stretches(logs, [first[::every] for first in starts])

    base = stretches.fitted(testable)
    lapsing = stretches.predicted(base)
    holding = stretches.predicted(stretches.fitted([NEVER]))
    weights = np.square(lapsing - holding)
    with_timeout, without = ((weights * np.square(each - stretches.measured)).sum() for each in (lapsing, holding))
    is_borne_out = (silences > 1.1 * base.timeout).sum() >= FEWEST_LAPSES and with_timeout < CLEARLY * without
    return round(base.timeout, 3) if is_borne_out else math.inf


def _starts_of_pauses(log: Resampled) -> Indices:
    """The first samples of stretches that have no fault, and in which the commands pause."""
    steps = steps_in(STRETCH, log.period)
    is_faulty = np.array(list(log.faults().values())).max(0)
    pauses = np.abs(log.command(SHORTEST) - log.command(math.inf)).max(0) > 1e-3
    starts = []
    first = 0
    while first + steps < len(is_faulty):
        stretch = slice(first, first + steps + 1)
        is_telling = pauses[stretch].any() and not is_faulty[stretch].any()
        if is_telling:
            starts.append(first)
        first += steps if is_telling else 1 + steps // 8
    return np.array(starts, int)
