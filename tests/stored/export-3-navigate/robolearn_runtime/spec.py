"""The contract between training and the robot: all that the runtime knows of a controller. Exports store it as JSON."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from .arrays import Array
from .response import Response


@dataclass(frozen=True)
class NavigationSpec:
    """What a controller that navigates adds. Lengths are in metres."""

    half_width: float  # of the circles that cover the robot
    corners: Sequence[Sequence[float]]  # of the footprint, anticlockwise; a disc has none
    tolerance: float  # of the goal, unless the user sets another
    view: float  # how far from the robot the policy reads its fields
    sight: float  # the most clearance that the policy tells apart
    braking_reach: float  # the most clearance that the braking check tells apart
    progress_a_metre: float  # the task's progress for each metre of route left; it is negative


@dataclass(frozen=True)
class Spec:
    """Units are metres, seconds and radians. Pairs are a speed and a turn rate."""

    task: str
    period: float  # between two commands
    time_limit: float | None  # of an episode
    robots: int  # in the task, ours included
    context: Sequence[float]  # the task's context until the user gives another
    memory_size: int  # the numbers in the task's memory
    area: Sequence[float] | None  # left, right, bottom and top of where V was trained, if that is one place
    radius: float  # of the circle that contains the robot
    graze: float  # by how much a pose may overlap an obstacle before the robot stops
    brakes: bool  # whether the controller has the braking check
    action_noise: float  # the spread of the noise on the turn rate that V was trained for
    least_command: Sequence[float]  # that may be sent
    most_command: Sequence[float]
    largest_action: Sequence[float]  # in size, among those that the policy chooses from
    history: int  # the past commands on which P depends
    delay: float  # P's dead time, in steps
    response: Response[Array]  # P's delay-and-lag model
    navigation: NavigationSpec | None = None
    has_map: bool = False  # whether the export holds a map
    memory_steps: int = 0  # for how many past steps the task's memory holds a view
    hidden_context: Mapping[str, Sequence[float]] = field(default_factory=dict)  # the values that each row may have

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), indent=2, default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Spec":
        fields = json.loads(text)
        response = Response(**{name: np.array(rows) for name, rows in fields.pop("response").items() if rows})
        navigation = fields.pop("navigation")
        return cls(**fields, response=response, navigation=navigation and NavigationSpec(**navigation))
