"""Worlds as tensors that a batch of runs can read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robolearn.robot.fields import sample
from robolearn.robot.state import Robot, State
from robolearn.worlds.course import Course

NO_DISTANCE = np.zeros((1, 1), np.float32)


class Terrain(NamedTuple):
    """The fields of several courses whose plans have the same grid, one sheet each or one for all."""

    clearance: Tensor  # [sheets, rows, columns]
    distance: Tensor  # likewise: along the path to the goal
    room: Tensor  # likewise: the clearance within the space that is known to be free
    to_unit: Tensor  # [2, 3] from (x, y, 1) to coordinates from -1 to 1 within a sheet
    courses: Sequence[Course] = ()
    movers: Tensor | None = None  # `Movers` [8, K, crowds] as the controller has tracked them

    @classmethod
    def of(cls, courses: Sequence[Course]) -> "Terrain":
        first, *others = (course.plan for course in courses)
        if all(plan is first for plan in others):
            clearance = torch.from_numpy(first.clearance[None])
        else:
            clearance = torch.from_numpy(np.stack([plan.clearance for plan in (first, *others)]))
        distance = np.stack([NO_DISTANCE if course.distance is None else course.distance for course in courses])
        return cls(clearance, torch.from_numpy(distance), clearance, torch.from_numpy(first.to_unit), courses)

    def places(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """The coordinates at which to `sample` points [N, B]."""
        across, up = (row.unbind(0) for row in self.to_unit.unbind(0))
        return _affine(x, y, *across), _affine(x, y, *up)

    def distance_at(self, robot: Robot, sheet: Tensor) -> Tensor:
        return sample(self.distance, *self.places(robot.x[None], robot.y[None]), sheet).squeeze(0)


def terrain_of(state: State) -> Terrain:
    assert isinstance(state.world, Terrain), "a state of navigate has a terrain"
    return state.world


def _affine(x: Tensor, y: Tensor, per_x: Tensor, per_y: Tensor, offset: Tensor) -> Tensor:
    return per_x * x + per_y * y + offset
