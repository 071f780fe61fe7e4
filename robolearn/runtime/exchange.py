"""What the control loop asks the policy at each step, and what the policy replies.

The loop fills these records with numpy's arrays, and the policy reads them as torch's tensors with the batch added.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Generic

from .arrays import Grid, Values
from .rows import Row, Span, Table

NO_HIGH = -1e6
"""`Timer.high` before the first decision, so that any level counts as a new high."""

OUTPUT = "reply_"
"""Begins the name of each output of the ONNX graph, since no output may be named like an input."""


class Condition(Table[Values]):
    """How a robot differs from its model, and how careful it has to be."""

    speed_gain = Row()  # gains and accelerations are shares of the model's
    turn_gain = Row()
    speed_acceleration = Row()
    turn_acceleration = Row()
    margin = Row()  # metres of clearance to keep, beyond the task's
    top_speed = Row()  # the highest that may be commanded
    reverses = Row()  # 1 if it may back up
    noisy = Row()  # 1 unless the robot has been seen to turn without noise

    gain = Span(speed_gain, turn_gain)
    acceleration = Span(speed_acceleration, turn_acceleration)
    strength = Span(speed_gain, turn_acceleration)


class Clock(Table[Values]):
    time = Row()  # seconds since the episode began
    begins = Row()  # 1 until the episode's first decision has been made


class Timer(Table[Values]):
    """Recovery's record of progress."""

    high = Row()  # the highest level so far
    waited = Row()  # the steps since


class Destination(Table[Values]):
    """The context of a controller that navigates."""

    x = Row()
    y = Row()
    tolerance = Row()  # metres
    yaw = Row()
    has_yaw = Row()  # 1 if the heading counts

    position = Span(x, y)


class Movers(Table[Values]):
    """Tracked movers, one to a column."""

    x = Row()
    y = Row()
    vx = Row()
    vy = Row()
    ax = Row()
    ay = Row()
    spread = Row()  # of the velocity
    present = Row()  # 1 where the column holds a mover

    position = Span(x, y)
    velocity = Span(vx, vy)
    acceleration = Span(ax, ay)
    all_but_position = Span(vx, present)


class Flags(Table[Values]):
    """What the policy found out on its way to the command. All but the clearance are 0 or 1."""

    arrived = Row()  # the state is in the target
    escaping = Row()  # recovery chose the command
    blocked = Row()  # the critics forbade every candidate
    clearance = Row()  # of the state, in metres


@dataclass(frozen=True)
class Fields(Generic[Values]):
    """The surroundings of a robot that navigates, in a window around it. Grids are [rows, columns], in metres."""

    clearance_grid: Values  # to the nearest obstacle
    distance_grid: Values  # along the route to the goal
    room_grid: Values  # to the edge of the space that is known to be free
    to_unit: Values  # [2, 3] from (x, y, 1) to coordinates that run from -1 to 1 across the grids
    movers: Values | None = None  # `Movers`


@dataclass(frozen=True)
class Request(Generic[Values]):
    """The policy's inputs for one decision. ONNX has no empty inputs, so what a task lacks is None."""

    motion: Values  # [R, 5] of each robot, ours first
    history: Values  # [H + 1, R, 2] the commands sent to each, oldest first; P reads the last H
    condition: Values  # `Condition` of our robot
    clock: Values  # `Clock`
    timer: Values  # `Timer`
    context: Values | None = None  # [Q]
    memory: Values | None = None  # [M] as the last reply gave it
    fields: Fields[Values] | None = None

    def named(self) -> dict[str, Values]:
        """Every array, under its name among the inputs of the ONNX graph."""
        own = {name: array for name, array in vars(self).items() if array is not None and name != "fields"}
        return (
            own
            if self.fields is None
            else own | {name: grid for name, grid in vars(self.fields).items() if grid is not None}
        )

    @classmethod
    def from_named(cls, arrays: Mapping[str, Values]) -> "Request[Values]":
        own = dict(arrays)
        window = {field.name: own.pop(field.name) for field in fields(Fields) if field.name in own}
        return cls(**own, fields=Fields(**window) if window else None)


@dataclass(frozen=True)
class Reply(Generic[Values]):
    """The policy's outputs. What a task lacks is None."""

    commands: Values  # [R, 2] ours, then those expected of the other robots
    flags: Values  # `Flags`
    timer: Values  # `Timer`, for the next request
    memory: Values | None = None  # [M] likewise
    expected: Values | None = None  # [R - 1, 2, H] the other robots' commands under each hypothesis about the context

    def named(self) -> dict[str, Values]:
        """Every array, under its name among the outputs of the ONNX graph."""
        return {OUTPUT + name: array for name, array in vars(self).items() if array is not None}

    @classmethod
    def from_named(cls, arrays: Mapping[str, Values]) -> "Reply[Values]":
        return cls(**{name.removeprefix(OUTPUT): array for name, array in arrays.items()})


PolicyFunction = Callable[[Request[Grid]], Reply[Grid]]
