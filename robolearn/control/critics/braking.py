"""The braking check, which does not depend on V."""

from typing import TYPE_CHECKING

import torch

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import Critic, Scores
from robolearn.robot.state import tile

if TYPE_CHECKING:
    from robolearn.control.controller import Controller

SPACING = 0.1  # metres that any point of the robot moves between two checked poses, unless one step takes it farther
HAIR = 0.005  # metres
SPEED_MARGIN = 0.015  # seconds: the margin grows with speed, as the checked poses lie farther apart


class BrakingCritic(Critic):
    """Forbids candidates after which the robot could not stop `task.braking_margin` short of every obstacle,
    and those that are faster than the robot's condition allows."""

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        robot, steps, history = self.task.robot, controller.braking_steps, controller.projection.history
        speed, turn_rate = self.task.commands.abs().amax(1).tolist()
        sweep = (speed + (robot.radius * turn_rate if robot.polygon else 0)) * robot.period
        moved = sweep * torch.linspace(1, 0, steps + 1).cumsum(0)
        checked = (moved / SPACING).floor().diff(prepend=-torch.ones(1)) > 0
        checked[-1] = True
        forward = self.task.commands[0][self.task.commands[0] > 0]
        self.slowest = float(forward.min() if len(forward) else speed) + 1e-4  # which caution never forbids
        self.checked = history + checked.nonzero()[:, 0]
        """The steps of the way to rest at which the clearance is read."""

    def __call__(self, candidates: Candidates, scores: Scores) -> Scores:
        if not self.task.brakes:
            return scores
        task, future, state = self.task, candidates.stopping, candidates.state
        x, y, yaw = (each[self.checked].flatten() for each in (future.x, future.y, future.yaw))
        speed = future.v[self.checked].abs()
        context = tile(state.context, len(x) // state.size)
        poses = state._replace(robots=(future._replace(x=x, y=y, yaw=yaw),), context=context)
        room = task.obstacle_clearance(poses).reshape(speed.shape) - SPEED_MARGIN * speed
        least, margin = room.amin(0), task.settings.braking_margin
        # Where even braking at once comes closer than the margin, whatever comes no closer than that is allowed.
        # Down to half of the task's margin it may come a hair closer, or the robot could not move along a wall.
        braked, wanted = least[-1:], margin + state.robot.condition[4]
        needed = torch.minimum(torch.maximum(braked - HAIR, torch.minimum(braked, wanted - margin / 2)), wanted)
        slow = candidates.commands[:1].T.abs() <= state.robot.condition[5].clamp_min(self.slowest)
        return scores.allowing(slow & (least[:-1] >= needed))
