"""Recovery takes over at a local maximum of V: along any way to the target, the value would keep rising."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import PRIORITY_STEP, Scores

if TYPE_CHECKING:
    from robolearn.control.controller import Controller

SETBACK = 1.0  # after so deep a fall, as when the robot is carried off, the old high no longer counts
NUDGE = (2.0, 0.8)  # `Recovery.patience` and `duration` without V+
SAFE_DROP = 0.3  # candidates that V rates this much below its favourite are passed over: V knows the obstacles


class Recovery:
    """Follows V+ if the controller has one, or else nudges the robot with a safe action picked at random.

    Its timer [2, B] holds the highest value so far and the steps since.
    """

    patience = 3.0  # seconds without a new high, after which an escape begins
    duration = 3.0  # seconds that it lasts, unless a new high comes sooner; then V gets its turn again
    rise = 0.01  # how much higher than the last a value must be to count as a new high
    forgets = True  # whether a failed escape drops the old high, which may have been an error of V

    def __init__(self, controller: "Controller") -> None:
        self.controller, self.task = controller, controller.task
        # A robot that cannot slow down has no time for a nudge.
        self.nudges = self.task.guide is not None and bool(self.task.commands[0].std(correction=0) > 0)
        patience, duration = NUDGE if self.nudges else (self.patience, self.duration)
        self.wait, self.cycle = self.task.robot.steps(patience), self.task.robot.steps(patience + duration)

    @staticmethod
    def new_timer(count: int) -> Tensor:
        return torch.tensor([[-1e6], [0.0]]).expand(2, count)

    def level(self, candidates: Candidates, best: Tensor) -> Tensor:
        """What keeps rising on the way to the target [B], from the `best` candidate's value."""
        return best if candidates.progress is None else best + candidates.progress

    def preference(self, candidates: Candidates, timer: Tensor) -> Tensor | None:
        """How an escape ranks the candidates [A, B], or None if there is no way to escape."""
        if (value := self.controller.positive_value) is not None:
            return value(candidates.features).reshape(candidates.shape)
        if not self.nudges:
            return None
        # The last high stays the same throughout an escape, and serves as its random number.
        draw = (torch.arange(1.0, candidates.shape[0] + 1)[:, None] * (97 * timer[0]).frac() * 37).sin()
        return draw + 2 * (candidates.commands[:1].T != 0)

    def __call__(self, candidates: Candidates, scores: Scores, timer: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The action [B], whether the escape chose it [B], and the next timer."""
        action, (peak, waited) = scores.total.max(0).indices, timer.unbind(0)
        best = scores.value.gather(0, action[None])[0]
        level = self.level(candidates, best)
        afresh = (level > peak + self.rise) | (level < peak - SETBACK)
        if self.forgets:
            afresh = afresh | (waited + 1 >= self.cycle)
        waited = torch.where(afresh, 0, waited + 1)
        timer = torch.stack([torch.where(afresh, level, peak), waited])
        if (preference := self.preference(candidates, timer)) is None:
            return action, torch.zeros_like(afresh), timer
        escaping = waited.fmod(self.cycle) >= self.wait
        rank = preference + scores.priority - PRIORITY_STEP / 4 * (scores.value < best - SAFE_DROP)
        return torch.where(escaping, rank.max(0).indices, action), escaping, timer
