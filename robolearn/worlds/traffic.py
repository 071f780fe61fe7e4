"""Bystanders, carts and doors. Each follows a path at its own time, and stops short of what is in its way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robolearn.robot.scenery import Box, Disc, Shape, corners
from robolearn.runtime.arrays import Array
from robolearn.runtime.body import Body
from robolearn.runtime.geometry import Pose, mounted, placed
from robolearn.runtime.rows import Row, Table

STEP = 0.1  # seconds, at which paths are laid down
BYSTANDER_RADIUS = 0.25
LEG_RADIUS = 0.07
STANCE = 0.1  # metres from a person's centre to each leg's side
SWING = 0.2  # and how far a leg swings
COURTESY = 0.1  # metres from the robot or another thing at which a thing stops
FAR_OFF = 0.5  # metres
PATIENCE = 3.0  # seconds after which it turns back, or one bystander squeezes past another


class Progress(Table[Array]):
    """How far each thing has got, one to a column. All are zero at first."""

    time = Row()  # on its path
    turned_back = Row()  # 1 while it goes the other way
    waited = Row()  # seconds


@dataclass(frozen=True)
class Thing:
    """A bystander; or with a `size` (length, width), a cart or a door. It retraces its `path` [T, 3] of poses."""

    path: Array
    size: tuple[float, float] | None = None
    foresight: float = 0.0  # seconds for which it also keeps out of the robot's way ahead

    def pose(self, time: float) -> Pose:
        span = len(self.path) - 1
        place = abs((time / STEP + span) % (2 * span) - span)
        index = min(int(place), span - 1)
        before, after = self.path[index : index + 2]
        return Pose(*(before + (place - index) * (after - before)).tolist())

    def shapes(self, time: float, is_waiting: bool) -> list[Shape]:
        """What a lidar sees of it."""
        pose = self.pose(time)
        if self.size is not None:
            return [self.outline(pose)]
        speed = 0.0 if is_waiting else math.dist(pose.position, self.pose(time + STEP).position) / STEP
        return [*legs_of(pose, SWING * min(speed, 1) * math.sin(math.tau * time))]

    def outline(self, pose: Pose) -> Shape:
        """What must not be touched."""
        return (
            Disc(pose.x, pose.y, BYSTANDER_RADIUS) if self.size is None else Box(pose.x, pose.y, *self.size, pose.yaw)
        )

    def nearest(self, pose: Pose, robot: Pose, body: Body) -> tuple[float, Array]:
        """Its distance from a `robot` when it is at `pose`, and the point [2] that this is measured to."""
        points = placed(pose, self._points)
        gaps = body.distance_from(np.array(robot), points) - (BYSTANDER_RADIUS if self.size is None else 0)
        return float(gaps.min()), points[:, gaps.argmin()]

    def has_room_among(self, others: Sequence["Thing"]) -> bool:
        """At first."""
        return all(self.nearest(self.pose(0), other.pose(0), other._body)[0] > COURTESY for other in others)

    def gaps(self, pose: Pose, way: Sequence[Pose], body: Body, others: Sequence[tuple["Thing", Pose]]) -> Array:
        """From it at `pose` to the robot along its `way`, and to `others`. What is far off counts as infinitely so."""
        bodies = [*((body, at) for at in way), *((other._body, at) for other, at in others)]
        return np.array(
            [
                self.nearest(pose, at, other)[0]
                if math.dist(pose.position, at.position) < self._body.radius + other.radius + FAR_OFF
                else math.inf
                for other, at in bodies
            ]
        )

    @cached_property
    def _body(self) -> Body:
        if self.size is None:
            return Body([], BYSTANDER_RADIUS)
        return Body(corners(Box(0, 0, *self.size))[:-1], radius=math.hypot(*self.size) / 2)

    @property
    def _points(self) -> Array:
        """A bystander's middle, or the outline of a box [2, N]."""
        return np.zeros((2, 1)) if self.size is None else self._body.outline


def legs_of(pose: Pose, swing: float) -> list[Disc]:
    return [Disc(*pose.point(side * swing, side * STANCE), LEG_RADIUS) for side in (-1, 1)]


def advanced(
    things: Sequence[Thing], progress: Progress, seconds: float, robot: Pose, speed: float, body: Body
) -> Progress:
    """The `progress` so many seconds later, around a `robot` that goes at this `speed`."""
    later = Progress(progress.rows.copy())
    for number, thing in enumerate(things):
        time = progress.time[number]
        onward = time + (-seconds if progress.turned_back[number] else seconds)
        others = [(other, other.pose(at)) for other, at in zip(things, later.time) if other is not thing]
        way = [robot, mounted(robot, (speed * thing.foresight, 0, 0))]
        gaps_now, gaps = (thing.gaps(thing.pose(at), way, body, others) for at in (time, onward))
        is_held_by = gaps < np.minimum(gaps_now, COURTESY)  # the robot at each place of its way, and each other thing
        may_pass = np.array([False] * len(way) + [thing.size is None and other.size is None for other, _ in others])
        is_patient = progress.waited[number] < PATIENCE
        later.waited[number] = (progress.waited[number] + seconds) * is_held_by.any()
        if is_patient and is_held_by.any():
            continue
        if (is_held_by & ~may_pass).any():
            later.turned_back[number] = 1 - progress.turned_back[number]
            later.waited[number] = 0
        else:
            later.time[number] = onward
    return later
