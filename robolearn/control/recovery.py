"""Recovery takes over at a local maximum of V: along any way to the target, the value would keep rising."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import RANK_STEP
from robolearn.control.observer import speed_varies
from robolearn.control.scores import Scores
from robolearn.control.setup import Setup
from robolearn.robot.state import in_each_column
from robolearn.runtime.exchange import NO_HIGH, Timer

SETBACK = 1.0  # after so deep a fall, as when the robot is carried off, the old high no longer counts
SAFE_DROP = 0.3  # candidates that V rates this much below its favourite are passed over: V knows the obstacles


class Timing(NamedTuple):
    patience: float  # seconds without a new high, after which an escape begins
    duration: float  # seconds that it lasts, unless a new high comes sooner; then V gets its turn again
    rise: float = 0.01  # how much higher than the last a level must be to count as a new high
    forgets: bool = True  # whether a failed escape drops the old high, which may have been an error of V


FOLLOWING = Timing(patience=3.0, duration=3.0)
NUDGING = Timing(patience=2.0, duration=0.8)


class Choice(NamedTuple):
    action: Tensor  # [B]
    escaping: Tensor  # [B] whether recovery chose it
    timer: Tensor  # `Timer` [2, B], for the next decision


def fresh_timer(count: int) -> Tensor:
    timer = Timer(torch.zeros(Timer.size, count))
    timer.high = NO_HIGH
    return timer.rows


class Recovery:
    """Follows V+ if the controller has one, or else nudges the robot with a safe action picked at random."""

    def __init__(self, setup: Setup, timing: Timing | None = None) -> None:
        self.setup = setup
        # A robot that cannot slow down has no time for a nudge.
        self._nudges = setup.observer.guide is not None and speed_varies(setup.task)
        self.timing = timing or (NUDGING if self._nudges else FOLLOWING)
        self.wait = setup.task.robot.steps(self.timing.patience)
        self.cycle = setup.task.robot.steps(self.timing.patience + self.timing.duration)

    def level(self, candidates: Candidates, best: Tensor) -> Tensor:
        """What keeps rising on the way to the target [B], from the `best` candidate's value."""
        return best if candidates.progress is None else best + candidates.progress

    def preference(self, candidates: Candidates, timer: Timer[Tensor]) -> Tensor | None:
        """How an escape ranks the candidates [A, B], or None if there is no way to escape."""
        if (positive_value := self.setup.networks.positive_value) is not None:
            return positive_value(candidates.features).reshape(candidates.shape)
        if not self._nudges:
            return None
        # The last high stays the same throughout an escape, and serves as its random number.
        numbers = torch.arange(1.0, len(candidates.speeds) + 1)[:, None]
        draw = (numbers * (97 * timer.high).frac() * 37).sin()
        return draw + 2 * (candidates.speeds != 0)

    def __call__(self, candidates: Candidates, scores: Scores, timer: Timer[Tensor]) -> Choice:
        greedy = scores.best(scores.total)
        best = in_each_column(scores.value, greedy)
        timer = self._advanced(timer, self.level(candidates, best))
        if (preference := self.preference(candidates, timer)) is None:
            return Choice(greedy, torch.zeros_like(scores.brakes), timer.rows)
        escaping = timer.waited.fmod(self.cycle) >= self.wait
        far_worse = scores.value < best - SAFE_DROP
        escape = scores.best(preference + scores.rank - RANK_STEP / 4 * far_worse)
        return Choice(torch.where(escaping, escape, greedy), escaping, timer.rows)

    def _advanced(self, timer: Timer[Tensor], level: Tensor) -> Timer[Tensor]:
        high = timer.high
        waited = timer.waited + 1
        afresh = (level > high + self.timing.rise) | (level < high - SETBACK)
        if self.timing.forgets:
            afresh = afresh | (waited >= self.cycle)
        return Timer(torch.stack([torch.where(afresh, level, high), torch.where(afresh, 0, waited)]))
