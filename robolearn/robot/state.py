"""States of many runs at once. The batch is the last dimension of every tensor, so arithmetic runs along memory."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.runtime.exchange import Condition
from robolearn.runtime.geometry import Axes
from robolearn.runtime.motion import OTHERS, OURS, SPEED, TURN, VELOCITY, YAW, X, Y

UNLIMITED_SPEED = 1e3


def nominal_condition(count: int = 1) -> Condition[Tensor]:
    """The condition of robots that are as their model has them, and need no extra care."""
    condition = Condition(torch.zeros(Condition.size, count))
    condition.strength = 1.0
    condition.top_speed = UNLIMITED_SPEED
    condition.reverses = 1.0
    condition.noisy = 1.0
    return condition


NOMINAL = nominal_condition().rows


def axes_at(yaw: Tensor) -> Axes[Tensor]:
    return Axes(yaw.cos(), yaw.sin())


class Robot(NamedTuple):
    """One robot in each of B runs."""

    x: Tensor  # [B] metres
    y: Tensor  # [B] metres
    yaw: Tensor  # [B] radians, not wrapped
    velocity: Tensor  # [2, B] speed and turn rate
    pending: Tensor  # [K, 2, B] the last K commands, oldest first
    condition_rows: Tensor  # [8, B] see `condition`

    @classmethod
    def at(cls, x: Tensor | float, y: Tensor | float, yaw: Tensor | float, v: Tensor | float = 0.0) -> "Robot":
        """Robots at poses, at rest or going straight at speed `v`. At least one argument is a tensor [B]."""
        parts = torch.broadcast_tensors(*(torch.as_tensor(part, dtype=torch.float32) for part in (x, y, yaw, v, 0.0)))
        return cls.of(torch.stack(parts))

    @classmethod
    def of(cls, motion: Tensor, pending: Tensor | None = None, condition: Tensor = NOMINAL) -> "Robot":
        """Robots from a table [5, B] of x, y, yaw, v and w."""
        count = motion.shape[-1]
        pending = motion.new_zeros(0, 2, count) if pending is None else pending
        return cls(motion[X], motion[Y], motion[YAW], motion[VELOCITY], pending, condition.expand(-1, count))

    @property
    def v(self) -> Tensor:
        return self.velocity[SPEED]

    @property
    def w(self) -> Tensor:
        return self.velocity[TURN]

    @property
    def position(self) -> Tensor:
        """x and y as one table [2, B]."""
        return torch.stack([self.x, self.y])

    @property
    def pose(self) -> Tensor:
        """x, y and yaw as one table [3, B]."""
        return torch.stack([self.x, self.y, self.yaw])

    @property
    def motion(self) -> Tensor:
        """x, y, yaw, v and w as one table [5, B]."""
        return torch.cat([self.pose, self.velocity])

    @property
    def condition(self) -> Condition[Tensor]:
        return Condition(self.condition_rows)

    @property
    def axes(self) -> Axes[Tensor]:
        return axes_at(self.yaw)

    def with_motion(self, motion: Tensor) -> "Robot":
        """These robots with their poses and velocities replaced by a table [5, B]."""
        return Robot.of(motion, self.pending, self.condition_rows)

    def with_condition(self, condition: Condition[Tensor]) -> "Robot":
        return self._replace(condition_rows=condition.rows)

    def with_history(self, length: int) -> "Robot":
        """Keep `length` commands. If that many are not known, the robots were told to hold their velocity."""
        known = len(self.pending)
        if known >= length:
            return self._replace(pending=self.pending[known - length :])
        return self._replace(pending=self.velocity.expand(length, -1, -1))

    def after_sending(self, command: Tensor) -> "Robot":
        """These robots with `command` [2, B] as the newest of their pending commands."""
        known = len(self.pending)
        if known == 0:
            return self
        return self._replace(pending=command[None] if known == 1 else torch.cat([self.pending[1:], command[None]]))

    def sees(self, x: Tensor | float, y: Tensor | float) -> tuple[Tensor, Tensor]:
        """Where a point of the world lies in the robot's frame: how far ahead, and how far to the left."""
        return self.axes.inward(x - self.x, y - self.y)

    def points(self, ahead: Tensor, left: Tensor) -> tuple[Tensor, Tensor]:
        """World coordinates of points given in the robot's frame. Points [N, 1] give results [N, B]."""
        return self.axes.placed(self.x, self.y, ahead, left)


class State(NamedTuple):
    """The robots, ours first, and the task's own state."""

    robots: tuple[Robot, ...]
    context: Tensor  # [Q, B] fixed for an episode, such as a goal
    memory: Tensor  # [M, B] changes every step, such as an opponent's delayed view
    time: Tensor  # [B] seconds since the episode began
    world: object = None  # what the whole batch shares, such as maps; only its task knows what it is

    @classmethod
    def of(cls, *robots: Robot, context: Sequence[Tensor] = ()) -> "State":
        count = len(robots[OURS].x)
        nothing = torch.zeros(0, count)
        return cls(robots, torch.stack(list(context)).float() if context else nothing, nothing, torch.zeros(count))

    @property
    def robot(self) -> Robot:
        """The robot under our control."""
        return self.robots[OURS]

    @property
    def others(self) -> tuple[Robot, ...]:
        return self.robots[OTHERS]

    @property
    def size(self) -> int:
        return len(self.robot.x)

    def tensors(self) -> list[Tensor]:
        return [*(tensor for robot in self.robots for tensor in robot), self.context, self.memory, self.time]

    @classmethod
    def from_tensors(cls, tensors: Sequence[Tensor], world: object = None) -> "State":
        """The inverse of `tensors`."""
        *of_robots, context, memory, time = tensors
        each = len(Robot._fields)
        robots = tuple(Robot(*of_robots[first : first + each]) for first in range(0, len(of_robots), each))
        return cls(robots, context, memory, time, world)

    def each(self, function: Callable[[Tensor], Tensor]) -> "State":
        return State.from_tensors([function(tensor) for tensor in self.tensors()], self.world)

    def take(self, index: Tensor) -> "State":
        """The runs at integer positions `index`."""
        return self.each(lambda tensor: pick(tensor, index))

    def single(self, position: int) -> "State":
        """One of the runs, as a batch of one."""
        return self.take(torch.tensor([position]))

    def where(self, mask: Tensor) -> "State":
        """The runs for which `mask` [B] is true."""
        return self.take(positions_of(mask))

    def with_robot(self, robot: Robot) -> "State":
        return self._replace(robots=(robot, *self.others))

    def drawn(self, count: int, chance: Chance) -> "State":
        """`count` of the runs at random."""
        return self.take(chance.integers(self.size, count))

    def repeated(self, times: int) -> "State":
        """The whole batch `times` over, one copy after another."""
        return self.each(lambda tensor: tile(tensor, times))

    def with_history(self, length: int) -> "State":
        return self._replace(robots=tuple(robot.with_history(length) for robot in self.robots))


def positions_of(mask: Tensor) -> Tensor:
    """Where a `mask` [N] is true."""
    return mask.nonzero().squeeze(1)


def pick(tensor: Tensor, index: Tensor) -> Tensor:
    """Columns `index` of a tensor [..., B]. Gathering is several times faster than `index_select` on this layout."""
    return tensor.gather(-1, index.expand(*tensor.shape[:-1], -1))


def in_each_column(table: Tensor, row: Tensor) -> Tensor:
    """The entries [B] of a table [N, B] at each column's own `row` [B]."""
    return table.gather(0, row[None]).squeeze(0)


def tile(tensor: Tensor, times: int) -> Tensor:
    """A tensor [..., B] repeated along the batch, as [..., times * B]."""
    *rows, size = tensor.shape
    if size == 1:  # as in every decision on a robot
        return tensor.expand(*rows, times)
    return tensor.unsqueeze(-2).expand(*rows, times, size).reshape(*rows, times * size)


def rows(tensors: Sequence[Tensor]) -> Tensor:
    """Tensors [B] and [N, B] as the rows of one table. `torch.vstack` would be exported as a slow loop."""
    return torch.cat([tensor[None] if tensor.ndim == 1 else tensor for tensor in tensors])


def join(states: Sequence[State]) -> State:
    """Several batches as one, in the world of the first."""
    tensors = [torch.cat(parts, -1) for parts in zip(*(state.tensors() for state in states))]
    return State.from_tensors(tensors, states[0].world)


def wrap(angle: Tensor) -> Tensor:
    """Angles brought into ±π."""
    return angle - (angle / math.tau).round() * math.tau


def length_of(dx: Tensor, dy: Tensor) -> Tensor:
    """`torch.hypot`, which has no ONNX translation."""
    return (dx.square() + dy.square()).sqrt()
