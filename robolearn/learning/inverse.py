"""The inverse projection P- (equation 7): from a state and the command that led to it, to the state before."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from robolearn.learning.fitting import Fitter, held_out_runs
from robolearn.learning.identification import BLOCK
from robolearn.learning.networks import Mlp, part
from robolearn.learning.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving
from robolearn.robot.kinematics import STEP_OF_VELOCITY, step_between, stepped
from robolearn.robot.state import Robot

WIDTH, EPOCHS, MOST_PATTERNS = 24, 200, 4000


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

    def forward(self, robot: Robot, acting: Tensor, effort: Tensor) -> Robot:
        """The robot before a step in which the command `acting` [2, B] acted. Pending commands are left as they are."""
        change, slip = self.network(torch.cat([robot.velocity, acting, effort])).split_with_sizes([2, 3])
        return stepped(robot, -torch.addmm(slip, STEP_OF_VELOCITY, robot.velocity), robot.velocity - change)


def fit_inverse(driving: Driving, projection: Projection, fitter: Fitter, chance: Chance) -> InverseProjection:
    """Fit P- to the transitions that P was fitted to."""
    index = driving.starts(1)
    index = index[chance.order(len(index))[:MOST_PATTERNS]]
    before, after = driving.motion[:, index], driving.motion[:, index + 1]
    change, slip = after[3:] - before[3:], step_between(before[:3], after[:3]) - STEP_OF_VELOCITY @ after[3:]
    ramp = torch.minimum(projection.response.ramp, change.abs().amax(1, keepdim=True).clamp_min(1e-3))
    inverse = InverseProjection(Mlp([6, WIDTH, WIDTH, 5], chance), ramp)
    acting = projection.acting_in(driving.windows(index, 1))[0]
    inputs, targets = torch.cat([after[3:], acting, inverse.effort(before[3:], after[3:])]), torch.cat([change, slip])
    inverse.network.scaled_for(inputs, targets.std(1, keepdim=True))
    held = held_out_runs(driving.run[index] * len(driving.run) + index // BLOCK, chance)
    fitter.regress("inverse_projection", inverse.network, inputs, targets, held, EPOCHS)
    return inverse
