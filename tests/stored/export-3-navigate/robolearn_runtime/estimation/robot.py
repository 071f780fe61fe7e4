"""Learns the robot while it drives: how its delay, gains and acceleration differ from the model's."""

import math
from typing import TypedDict

import numpy as np

from ..arrays import Array
from ..motion import SPEED, TURN, VELOCITY, carried
from ..spec import Spec
from .hypotheses import AXES, NEXT_WEAKER, NOMINAL, Hypotheses, Replays

# Errors are shares of the largest action.
SURPRISE = 0.12  # an error this far beyond the usual restores full caution
UNREST = 0.012  # a usual error of the turn rate from which it counts as noisy
DISTURBED = 0.025  # the same, for the best of all hypotheses
MOVING = 0.03  # a velocity from which a good prediction is evidence
LEAST_GAIN_CHANGE = 0.02

FIRST_SETTLING = 0.2  # seconds of motion as predicted, after which caution is gone
LATER_SETTLING = 1.0  # the same, once the robot has been a surprise
UNLIMITED = 1000  # an acceleration that stands for no limit


class RobotReport(TypedDict):
    """An estimate in seconds, metres and radians, with "v" and "w" as the keys of each pair."""

    delay: float
    gain: dict[str, float]
    acceleration: dict[str, float | None]  # None where there is no limit
    settled: bool
    period: float  # between two calls of `step`
    velocity_from: str  # "base", or "poses" if they have shown the base's velocities to be wrong
    scan_lateness: float  # by which scans are older than their stamps say


class TurnNoise:
    """Watches the turn rate for action noise."""

    def __init__(self) -> None:
        self.unrest = 0.0
        """The believed hypothesis's error, which rises fast and falls slowly."""
        self.disturbed = False
        """Whether there has been a time at which no hypothesis predicted the turn rate."""
        self._errors: Array = np.zeros(())
        self._weight = 0.0

    def note_miss(self, miss: float) -> None:
        rate = 0.5 if miss > self.unrest else 0.003
        self.unrest += rate * (miss - self.unrest)

    def note_errors(self, errors: Array) -> None:
        self._errors = 0.98 * self._errors + 0.02 * errors
        self._weight = 0.98 * self._weight + 0.02
        self.disturbed |= bool(self._errors.min() > DISTURBED * self._weight)


class RobotEstimate:
    """Time is counted in control steps. Pairs are for speed and turn rate."""

    def __init__(self, spec: Spec, velocity: Array) -> None:
        """The robot is taken to have held `velocity` [2] so far."""
        self.model = spec.response
        self._spec = spec
        self._unit = np.array(spec.largest_action).clip(0.05)
        self._replays = Replays(spec.response, spec.period, velocity)
        self.unlearn()

    def unlearn(self) -> None:
        """Forget all that the measured velocities have shown."""
        self.gain: Array = np.ones(2)
        """Times the model's."""
        self.caution = 1.0
        """1 until the robot has been seen to move as predicted, and again whenever it does not; then down to 0."""
        self._hypotheses = Hypotheses(self._spec.delay, self._spec.period)
        self._turn_noise = TurnNoise()
        self._usual_error: Array = np.zeros(2)
        self._settling = FIRST_SETTLING

    @property
    def delay(self) -> float:
        return self._hypotheses.delay

    @property
    def extra_delay(self) -> float:
        """Beyond the model's."""
        return self.delay - self._spec.delay

    @property
    def doubtful_delay(self) -> float:
        """By how much the delay may be longer than estimated: it may be the model's, or more while under caution."""
        return max(-self.extra_delay, 0) + self.caution

    @property
    def acceleration(self) -> Array:
        """Times the model's, before the gain."""
        return self._hypotheses.acceleration

    @property
    def least_acceleration(self) -> Array:
        """That may be counted on. A robot that is weaker than its model may lie between two hypotheses."""
        return np.where(self.acceleration < 1, NEXT_WEAKER * self.acceleration, self.acceleration)

    @property
    def is_noisy(self) -> bool:
        """Whether the turn rate has missed its prediction of late, as under action noise."""
        return bool(self._turn_noise.unrest > UNREST)

    def sent(self, command: Array) -> None:
        """Take in this step's command [2]."""
        self._replays.sent(command)

    def velocities(self, ago: Array) -> Array:
        """The robot's velocity [N, 2] some steps `ago` [N], as estimated. It is known until `delay` steps ahead."""
        return self.gain * self._replays.at(ago + self.delay)[:, AXES, self._hypotheses.acceleration_index]

    def velocity(self, ago: float) -> Array:
        return self.velocities(np.array([ago])).squeeze(0)

    def observe(self, velocity: Array, ago: float) -> None:
        """Take in a `velocity` [2] that was measured some steps `ago`."""
        hypotheses = self._hypotheses
        measured = velocity / self._unit
        replayed = self._replays.at(ago + hypotheses.delays) / self._unit[:, None]
        miss = np.abs(self.gain * hypotheses.believed(replayed) - measured)
        errors = hypotheses.weigh(replayed, measured, self.gain, self._usual_error)

        fitted, explains = hypotheses.fitted_gain()
        differs = np.abs(fitted - self.gain) > LEAST_GAIN_CHANGE + self._usual_error
        self.gain = np.where(explains & differs, fitted, self.gain)
        self._allow_for_noise(miss, errors)
        self._update_caution(miss, measured)

        least_error = errors.min((0, 2))
        latest_error = np.minimum(least_error + miss, 2 * miss) / 2
        self._usual_error += (1 - hypotheses.error_fading) * (latest_error - self._usual_error)

    def _allow_for_noise(self, miss: Array, errors: Array) -> None:
        """Under action noise turning says little about the robot, so the speed's gain stands for both."""
        self._turn_noise.note_miss(miss[TURN])
        if self._spec.action_noise > 0:
            self._turn_noise.note_errors(errors[:, TURN])
        if self._turn_noise.disturbed:
            self.gain[TURN] = self.gain[SPEED]
            self._hypotheses.acceleration_index[TURN] = NOMINAL

    def _update_caution(self, miss: Array, measured: Array) -> None:
        if (miss > SURPRISE + 4 * self._usual_error).any():
            if self.caution < 1:
                self._settling = LATER_SETTLING
            self.caution = 1.0
        elif (np.abs(measured) > MOVING).any():
            self.caution = max(self.caution - self._spec.period / self._settling, 0.0)

    def moved(self, motion: Array, start: float, stop: float) -> Array:
        """A `motion` of `start` steps ago, carried by the commands sent to `stop` steps ago."""
        if abs(start - stop) < 0.01:
            return motion
        velocities, stride = self.forecast(motion[VELOCITY], start, stop)
        held = velocities[1:] if start > stop else velocities[:-1]  # each step is taken at its later velocity
        return carried(motion, held, stride * self._spec.period, velocities[-1])

    def forecast(self, velocity: Array, start: float, stop: float) -> tuple[Array, float]:
        """The velocities [N, 2] from `start` to `stop` steps ago, given the first; and the steps between two."""
        count = max(math.ceil(abs(start - stop) - 0.01), 1)
        stride = (start - stop) / count
        times = [*(start - step * stride for step in range(count)), stop]  # np.linspace is slow for so few
        velocities = self.velocities(np.array(times))
        return velocities + (velocity - velocities[0]), stride

    def report(self, pace: float, velocity_from: str) -> RobotReport:
        """In real seconds, for a loop that runs at this `pace`."""
        period = self._spec.period * pace
        gain = self.gain / pace
        gains = (gain * self.model.gain.diagonal()).round(3).tolist()
        limits = (gain * self.acceleration * self.model.ramp.ravel() / period).round(2).tolist()
        return {
            "delay": round(self.delay * period, 3),
            "gain": dict(zip("vw", gains)),
            "acceleration": {axis: limit if limit < UNLIMITED else None for axis, limit in zip("vw", limits)},
            "settled": self.caution == 0,
            "period": round(period, 3),
            "velocity_from": velocity_from,
            "scan_lateness": 0.0,
        }
