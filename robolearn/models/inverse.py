"""The inverse projection P- (equation 7): from a state and the command that led to it, to the state before."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from robolearn.models.networks import Mlp, part
from robolearn.robot.kinematics import step_at, stepped
from robolearn.robot.state import Robot


class InverseProjection(nn.Module):
    """An MLP in the robot's own frame.

    A robot that has reached its commanded velocity may have come from any velocity within one step's acceleration.
    So P- takes one input more than equation 7: the `effort`, the share of the acceleration limit `ramp` [2, 1] that
    the step used, from -1 to 1.
    """

    ramp: Tensor

    def __init__(self, network: Mlp, ramp: Tensor) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("ramp", ramp)

    @classmethod
    def restored(cls, tensors: Mapping[str, Tensor]) -> "InverseProjection":
        return cls(Mlp.restored(part(tensors, "network")), tensors["ramp"])

    def effort(self, before: Tensor, after: Tensor) -> Tensor:
        return ((after - before) / self.ramp).clamp(-1, 1)

    def forward(self, robot: Robot, acting: Tensor, effort: Tensor, period: float) -> Robot:
        """The robot before a step in which the command `acting` [2, B] acted. Pending commands are left as they are."""
        change, slip = self.network(torch.cat([robot.velocity, acting, effort])).split_with_sizes([2, 3])
        return stepped(robot, -slip - step_at(robot.velocity, period), robot.velocity - change)
