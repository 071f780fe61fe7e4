"""The critic of changing the command."""

from typing import TYPE_CHECKING

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import Critic, Scores

if TYPE_CHECKING:
    from robolearn.control.controller import Controller

SPEED_SHARE, TURNING = 0.2, 0.4  # what a change of speed, and turning at all, cost beside a change of turn rate


class SmoothnessCritic(Critic):
    """A change of turn rate from nothing to the largest costs `task.smoothness` seconds, except under action noise."""

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        self.unit = self.task.commands.abs().amax(1).clamp_min(1e-3)[:, None, None]
        self.cost = self.task.settings.smoothness * 2 * (1 - self.task.discount) / self.task.robot.period

    def __call__(self, candidates: Candidates, scores: Scores) -> Scores:
        if not self.cost:
            return scores
        robot, commands = candidates.state.robot, candidates.commands[..., None]
        last = (robot.pending[-1] if len(robot.pending) else robot.velocity)[:, None]
        speed, turn = ((commands - last).abs() / self.unit).unbind(0)
        # The root makes small corrections dear, which would otherwise follow every ripple of V.
        change = SPEED_SHARE * speed + turn.sqrt() + TURNING * (commands[1].abs() / self.unit[1]).sqrt()
        calm = 1 - robot.condition[6] if self.controller.noise else 1.0
        return scores._replace(value=scores.value - self.cost * calm * change)
