"""The robots that ours might be, and how well each has predicted the measured velocities.

The commands are played through the model once for each of several accelerations. A hypothesis is one of those replays,
shifted by a delay and scaled by the gain that fits it best. Time is counted in control steps.
"""

import math

import numpy as np

from ..arrays import Array, Indices, Mask
from ..motion import SPEED, TURN
from ..response import Response

ACCELERATIONS = np.array([1, 0.85, 0.72, 0.6, 0.5, 0.42, 0.33, 0.25, 1.2, 1.5, 2, 3, 5, 10])  # times the model's
NEXT_WEAKER = 0.85  # about the ratio of two neighbours among those under 1
CHANGE_COST = 1 + 0.05 * np.abs(np.log(ACCELERATIONS / ACCELERATIONS[:, None]))  # from a row's to a column's
NOMINAL = 0  # the model's place among the accelerations, and among the delays
EXTRA_DELAY = 0.7  # the most seconds beyond the model's
DELAY_GRAIN = 0.05  # seconds
GAINS = (0.3, 2.0)
REMEMBERED = 3.0  # seconds of commands
GAIN_MEMORY = 0.4  # seconds
ERROR_MEMORY = 4.0  # seconds
LARGE_ERROR = 0.05  # beyond this an error counts only linearly, so that one event does not outweigh seconds of evidence
BETTER = 0.6  # another hypothesis takes over once its error is under this share of the current one's
EXPLAINED = 0.96  # the share of the recent velocities' power that a gain must explain to be believed
AXES = np.array([SPEED, TURN])


class Replays:
    """The velocities [2, A] that the model would have had under each acceleration, at each recent step."""

    def __init__(self, model: Response[Array], period: float, velocity: Array) -> None:
        """The robot is taken to have held `velocity` [2] so far."""
        self._model = model.with_ramp(model.ramp * ACCELERATIONS)
        self._newest_first = np.tile(velocity[:, None], (math.ceil(REMEMBERED / period), 1, len(ACCELERATIONS)))

    def sent(self, command: Array) -> None:
        replays = self._newest_first
        latest = replays[0].copy()
        replays[1:] = replays[:-1]
        replays[0] = latest + self._model.change(latest, self._model.steady(command[:, None]))

    def at(self, ago: Array) -> Array:
        """The replays [N, 2, A] as they were some steps `ago` [N]."""
        replays = self._newest_first
        ago = np.minimum(np.maximum(ago, 0), len(replays) - 1.001)
        whole = ago.astype(int)
        later = replays.take(whole, 0)
        earlier = replays.take(whole + 1, 0)
        return later + (ago - whole)[:, None, None] * (earlier - later)


class Hypotheses:
    """Tables are [D, 2, A], by delay, axis and acceleration. Velocities are shares of the largest action."""

    def __init__(self, model_delay: float, period: float) -> None:
        grain = max(DELAY_GRAIN / period, 0.5)
        shifts = np.arange(-(model_delay // grain), EXTRA_DELAY / period / grain + 1)
        self.delays = model_delay + grain * shifts[np.abs(shifts).argsort(kind="stable")]
        self.delay_index = NOMINAL
        self.acceleration_index: Indices = np.full(2, NOMINAL)
        """With `delay_index`, the hypothesis that is believed."""

        self._gain_fading = math.exp(-period / GAIN_MEMORY)
        self.error_fading = math.exp(-period / ERROR_MEMORY)
        shape = (len(self.delays), 2, len(ACCELERATIONS))
        self._errors: Array = np.zeros(shape)
        self._gains: Array = np.ones(shape)
        self._products: Array = np.zeros(shape)  # of replayed and measured velocities
        self._squares: Array = np.zeros(shape)  # of replayed velocities
        self._power: Array = np.zeros(2)  # the squares of measured velocities

    @property
    def delay(self) -> float:
        return float(self.delays[self.delay_index])

    @property
    def acceleration(self) -> Array:
        return ACCELERATIONS[self.acceleration_index]

    def believed(self, table: Array) -> Array:
        """A table's entries [2] for the hypothesis that is believed."""
        return table[self.delay_index][AXES, self.acceleration_index]

    def weigh(self, replayed: Array, measured: Array, gain: Array, usual_error: Array) -> Array:
        """Take in a `measured` velocity [2], believe the best hypothesis, and return by how much each one missed.

        Gains are drawn towards the present `gain` [2], and more so the larger the `usual_error` [2].
        """
        errors = np.abs(self._gains * replayed - measured[:, None])
        self._errors = self.error_fading * self._errors + errors * np.minimum(errors, LARGE_ERROR)
        self._products = self._gain_fading * self._products + replayed * measured[:, None]
        self._squares = self._gain_fading * self._squares + replayed * replayed
        self._power = self._gain_fading * self._power + measured**2
        prior = 0.01 + (5 * usual_error[:, None]) ** 2
        self._gains = ((self._products + prior * gain[:, None]) / (self._squares + prior)).clip(*GAINS)
        self._choose()
        return errors

    def _choose(self) -> None:
        """Keep the current delay and accelerations unless others are clearly better. Of equals, the nearest wins."""
        errors = (self._errors + 2e-4) * CHANGE_COST[self.acceleration_index]
        by_delay = errors.min(2).prod(1) * (1 + 0.02 * np.abs(self.delays - self.delay))
        if by_delay.min() < BETTER * by_delay[self.delay_index]:
            self.delay_index = int(by_delay.argmin())
        at_delay = errors[self.delay_index]
        outdone = at_delay.min(1) < BETTER * self.believed(errors)
        self.acceleration_index = np.where(outdone, at_delay.argmin(1), self.acceleration_index)

    def fitted_gain(self) -> tuple[Array, Mask]:
        """The believed hypothesis's gain [2], and whether it explains the recent motion [2]."""
        explains = self.believed(self._products) ** 2 > EXPLAINED * self.believed(self._squares) * self._power
        return self.believed(self._gains), explains
