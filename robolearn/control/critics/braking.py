"""The braking check, which does not depend on V."""

import torch
from torch import Tensor

from robolearn.control.candidates import Candidates, apart_from_braking
from robolearn.control.critics.base import Critic, Verdict
from robolearn.control.setup import Setup
from robolearn.robot.state import positions_of, tile
from robolearn.runtime.motion import SPEED

SPACING = 0.1  # metres that any point of the robot moves between two checked poses, unless one step takes it farther
HAIR = 0.005  # metres
SPEED_MARGIN = 0.015  # seconds: the margin grows with speed, as the checked poses lie farther apart


class BrakingCritic(Critic):
    """Forbids candidates after which the robot could not stop `task.braking_margin` short of every obstacle,
    and those that go faster, or farther back, than the robot's condition allows."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._checked = setup.projection.history + _checked_steps(setup)
        speeds = self.task.commands[SPEED]
        forward = speeds[speeds > 0]
        self._slowest = float(forward.min() if len(forward) else speeds.abs().max()) + 1e-4
        """A speed that caution never forbids."""

    def __call__(self, candidates: Candidates, blank: Verdict) -> Verdict:
        condition = candidates.state.robot.condition
        room, room_if_braking = apart_from_braking(self._least_room(candidates))
        margin = self.task.settings.braking_margin
        wanted = margin + condition.margin

        # Where even braking at once comes closer than wanted, whatever comes no closer than that is allowed.
        # Down to half of the task's margin it may come a hair closer, or the robot could not move along a wall.
        floor = torch.minimum(room_if_braking, wanted - margin / 2)
        needed = torch.minimum(torch.maximum(room_if_braking - HAIR, floor), wanted)
        slow_enough = candidates.speeds.abs() <= condition.top_speed.clamp_min(self._slowest)
        in_view = (candidates.speeds >= 0) | (condition.reverses > 0)
        return Verdict(allowed=slow_enough & in_view & (room >= needed))

    def _least_room(self, candidates: Candidates) -> Tensor:
        """Along each way to rest [A + 1, B]."""
        way = candidates.stopping
        state = candidates.state
        x, y, yaw = (each[self._checked].flatten() for each in (way.x, way.y, way.yaw))
        speed = way.v[self._checked].abs()
        context = tile(state.context, len(x) // state.size)
        poses = state._replace(robots=(way._replace(x=x, y=y, yaw=yaw),), context=context)
        return (self.task.obstacle_clearance(poses).reshape(speed.shape) - SPEED_MARGIN * speed).amin(0)


def _checked_steps(setup: Setup) -> Tensor:
    """The steps of the longest way to rest that lie `SPACING` apart, and its last."""
    robot = setup.task.robot
    speed, turn_rate = setup.largest_action
    corner_speed = robot.radius * turn_rate if robot.polygon else 0
    moved = (speed + corner_speed) * robot.period * torch.linspace(1, 0, setup.braking_steps + 1).cumsum(0)
    checked = (moved / SPACING).floor().diff(prepend=-torch.ones(1)) > 0
    checked[-1] = True
    return positions_of(checked)
