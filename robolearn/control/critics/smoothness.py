"""The critic of changing the command."""

import torch

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import Critic, Verdict
from robolearn.control.setup import Setup
from robolearn.runtime.motion import TURN

SPEED_SHARE = 0.2  # what a change of speed costs, beside a change of turn rate
TURNING = 0.4  # and what turning at all costs


class SmoothnessCritic(Critic):
    """A change of turn rate from nothing to the largest costs `task.smoothness` seconds, except under action noise."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._unit = torch.tensor(setup.largest_action).clamp_min(1e-3)[:, None, None]
        self._cost = self.task.settings.smoothness * 2 * (1 - self.task.discount) / self.task.robot.period

    def __call__(self, candidates: Candidates, blank: Verdict) -> Verdict:
        robot = candidates.state.robot
        last = robot.pending[-1] if len(robot.pending) else robot.velocity
        speed_change, turn_change = ((candidates.commands[..., None] - last[:, None]).abs() / self._unit).unbind(0)
        turning = candidates.turn_rates.abs() / self._unit[TURN]
        # The root makes small corrections dear, which would otherwise follow every ripple of V.
        change = SPEED_SHARE * speed_change + turn_change.sqrt() + TURNING * turning.sqrt()
        calm = 1 - robot.condition.noisy if self.setup.noise else 1.0
        return Verdict(value=-self._cost * calm * change)
