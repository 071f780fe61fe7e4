"""Navigate's context."""

import torch
from torch import Tensor

from robolearn.robot.state import Robot, State, length_of, wrap
from robolearn.runtime.exchange import Destination
from robolearn.runtime.rows import Row


class Mission(Destination[Tensor]):
    """A run's destination, and where in the state's `Terrain` its surroundings are."""

    step_limit = Row()
    sheet = Row()  # of the fields
    crowd = Row()  # the column of the movers

    @classmethod
    def of(cls, state: State) -> "Mission":
        return cls(state.context)

    @classmethod
    def to(cls, destination: Tensor, step_limit: Tensor, sheet: Tensor, crowd: Tensor) -> "Mission":
        """From the rows of a `Destination`, and the further ones [B]."""
        return cls(torch.cat([destination, torch.stack([step_limit, sheet, crowd])]))

    def distance_from(self, robot: Robot) -> Tensor:
        """In a straight line."""
        return length_of(robot.x - self.x, robot.y - self.y)

    def heading_error(self, robot: Robot) -> Tensor:
        """Zero where the goal has no heading."""
        return wrap(robot.yaw - self.yaw).abs() * self.has_yaw
