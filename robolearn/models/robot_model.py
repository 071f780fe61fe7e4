"""All that is learned about a robot. It knows no task, so one model serves every task."""

from typing import NamedTuple

from robolearn.config.robot import Limits
from robolearn.models.inverse import InverseProjection
from robolearn.models.projection import Projection


class RobotModel(NamedTuple):
    projection: Projection
    inverse: InverseProjection
    limits: Limits  # the commands that the driving data covers
    objection: str | None = None  # why `fit` advised against training with it
