"""States of many runs at once. The batch is the last dimension of every tensor, so arithmetic runs along memory."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from robolearn.robot.chance import Chance

NOMINAL = torch.tensor([1.0, 1, 1, 1, 0, 1e3, 1])[:, None]
"""A robot's condition: its gains in speed and turn rate, and its two accelerations, as shares of its model's; the
clearance that it keeps beyond the task's; the highest speed that it may be commanded; and 1 unless it has been seen
to turn without noise."""


class Robot(NamedTuple):
    """One robot in each of B runs."""

    x: Tensor  # [B] metres
    y: Tensor  # [B] metres
    yaw: Tensor  # [B] radians, not wrapped
    velocity: Tensor  # [2, B] speed and turn rate
    pending: Tensor  # [K, 2, B] the last K commands, oldest first
    condition: Tensor  # [7, B] see `NOMINAL`

    @classmethod
    def at(cls, x: Tensor | float, y: Tensor | float, yaw: Tensor | float, v: Tensor | float = 0.0) -> "Robot":
        """Robots at poses, at rest or going straight at speed `v`. At least one argument is a tensor [B]."""
        parts = torch.broadcast_tensors(*(torch.as_tensor(part, dtype=torch.float32) for part in (x, y, yaw, v, 0.0)))
        return cls.of(torch.stack(parts))

    @classmethod
    def of(cls, motion: Tensor, pending: Tensor | None = None, condition: Tensor = NOMINAL) -> "Robot":
        """Robots from a table [5, B] of x, y, yaw, v and w."""
        pending = motion.new_zeros(0, 2, motion.shape[1]) if pending is None else pending
        return cls(motion[0], motion[1], motion[2], motion[3:], pending, condition.expand(-1, motion.shape[1]))

    @property
    def v(self) -> Tensor:
        return self.velocity[0]

    @property
    def w(self) -> Tensor:
        return self.velocity[1]

    @property
    def motion(self) -> Tensor:
        """x, y, yaw, v and w as one table [5, B]."""
        return torch.cat([torch.stack([self.x, self.y, self.yaw]), self.velocity])

    def with_motion(self, motion: Tensor) -> "Robot":
        """These robots with their poses and velocities replaced by a table [5, B]."""
        return Robot.of(motion, self.pending, self.condition)

    def with_history(self, length: int) -> "Robot":
        """Keep `length` commands. If that many are not known, the robots were told to hold their velocity."""
        known = self.pending.shape[0]
        if known >= length:
            return self._replace(pending=self.pending[known - length :])
        return self._replace(pending=self.velocity.expand(length, -1, -1))

    def after_sending(self, command: Tensor) -> "Robot":
        """These robots with `command` [2, B] as the newest of their pending commands."""
        if self.pending.shape[0] <= 1:
            return self._replace(pending=command[None]) if self.pending.shape[0] else self
        return self._replace(pending=torch.cat([self.pending[1:], command[None]]))

    def sees(self, x: Tensor | float, y: Tensor | float) -> tuple[Tensor, Tensor]:
        """Where a point of the world lies in the robot's frame: how far ahead, and how far to the left."""
        dx, dy, cos, sin = x - self.x, y - self.y, self.yaw.cos(), self.yaw.sin()
        return cos * dx + sin * dy, cos * dy - sin * dx

    def points(self, ahead: Tensor, left: Tensor) -> tuple[Tensor, Tensor]:
        """World coordinates of points given in the robot's frame. Points [N, 1] give results [N, B]."""
        cos, sin = self.yaw.cos(), self.yaw.sin()
        return self.x + cos * ahead - sin * left, self.y + sin * ahead + cos * left


class State(NamedTuple):
    """The robots, ours first, and the task's own state."""

    robots: tuple[Robot, ...]
    context: Tensor  # [Q, B] fixed for an episode, such as a goal
    memory: Tensor  # [M, B] changes every step, such as an opponent's delayed view
    time: Tensor  # [B] seconds since the episode began
    world: Any = None  # what the whole batch shares, such as maps

    @classmethod
    def of(cls, *robots: Robot, context: Sequence[Tensor] = ()) -> "State":
        nothing = torch.zeros(0, len(robots[0].x))
        return cls(
            robots, torch.stack(list(context)).float() if context else nothing, nothing, torch.zeros(len(robots[0].x))
        )

    @property
    def robot(self) -> Robot:
        """The robot under our control."""
        return self.robots[0]

    @property
    def size(self) -> int:
        return self.robot.x.shape[0]

    def tensors(self) -> list[Tensor]:
        return [*(tensor for robot in self.robots for tensor in robot), self.context, self.memory, self.time]

    @classmethod
    def from_tensors(cls, tensors: Sequence[Tensor], world: Any = None) -> "State":
        """The inverse of `tensors`."""
        each = len(Robot._fields)
        robots = tuple(Robot(*tensors[first : first + each]) for first in range(0, len(tensors) - 3, each))
        return cls(robots, tensors[-3], tensors[-2], tensors[-1], world)

    def each(self, function: Callable[[Tensor], Tensor]) -> "State":
        return State.from_tensors([function(tensor) for tensor in self.tensors()], self.world)

    def take(self, index: Tensor) -> "State":
        """The runs at integer positions `index`."""
        return self.each(lambda tensor: pick(tensor, index))

    def where(self, mask: Tensor) -> "State":
        """The runs for which `mask` [B] is true."""
        return self.take(mask.nonzero()[:, 0])

    def with_robot(self, robot: Robot) -> "State":
        return self._replace(robots=(robot, *self.robots[1:]))

    def drawn(self, count: int, chance: Chance) -> "State":
        """`count` of the runs at random."""
        return self.take(chance.integers(self.size, count))

    def repeated(self, times: int) -> "State":
        """The whole batch `times` over, one copy after another."""
        return self.each(lambda tensor: tile(tensor, times))

    def with_history(self, length: int) -> "State":
        return self._replace(robots=tuple(robot.with_history(length) for robot in self.robots))


def pick(tensor: Tensor, index: Tensor) -> Tensor:
    """Columns `index` of a tensor [..., B]. Gathering is several times faster than `index_select` on this layout."""
    return tensor.gather(-1, index.expand(*tensor.shape[:-1], -1))


def tile(tensor: Tensor, times: int) -> Tensor:
    """A tensor [..., B] repeated along the batch, as [..., times * B]."""
    *rows, size = tensor.shape
    return tensor.unsqueeze(-2).expand(*rows, times, size).reshape(*rows, times * size)


def rows(tensors: Sequence[Tensor]) -> Tensor:
    """Tensors [B] and [N, B] as the rows of one table. `torch.vstack` would be exported as a slow loop."""
    return torch.cat([tensor[None] if tensor.ndim == 1 else tensor for tensor in tensors])


def join(states: Sequence[State]) -> State:
    """Several batches as one."""
    return State.from_tensors(
        [torch.cat(parts, -1) for parts in zip(*(state.tensors() for state in states))], states[0].world
    )


def wrap(angle: Tensor) -> Tensor:
    """Angles brought into ±π."""
    return angle - (angle / math.tau).round() * math.tau
