"""Simulated people, who walk from one random aim to the next. Tensors are [N, B]: N people in each of B runs."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.state import wrap
from robolearn.runtime.tracking.tracks import PERSON_RADIUS

ARRIVED = 1.0  # metres from an aim, at which another is drawn
RESUMING = 0.5  # how often a second somebody who stands walks on
GIVING_WAY = 1.6  # metres from the robot within which the courteous turn aside
IN_THE_WAY = 0.9  # if it lies within this angle of their heading
SLOWING = 0.4  # the share of their speed that they then give up


class Habits(NamedTuple):
    """How people walk. Each may be a number or a tensor [N, B]."""

    speed: Tensor
    turn_rate: Tensor | float = 1.5
    whim: Tensor | float = 0.1  # how often a second the aim is drawn anew on the way
    pause: Tensor | float = 0.0  # how often a second somebody stops
    courtesy: Tensor | float = 0.0  # 1 for those who give way to the robot
    follows: Tensor | None = None  # whether somebody keeps to the course of the one before, as in a group


class Ground(NamedTuple):
    """Where people walk."""

    middle: Tensor | float  # [2, 1, B]; aims are uniform within `spread` of it
    spread: Tensor | float
    clearance: Callable[[Tensor], Tensor] | None = None  # [N, B] from walls, at positions [2, N, B]


class Walkers:
    def __init__(self, position: Tensor, habits: Habits, ground: Ground, chance: Chance) -> None:
        self.position = position
        self._habits = habits
        self._ground = ground
        self._chance = chance
        self._aim = self._aims()
        self.heading = self._bearing_of(self._aim)
        self._standing = torch.zeros_like(self.heading, dtype=torch.bool)

    def _aims(self) -> Tensor:
        return self._ground.middle + self._ground.spread * self._chance.uniform(-1, 1, *self.position.shape)

    def _bearing_of(self, point: Tensor) -> Tensor:
        dx, dy = point - self.position
        return torch.atan2(dy, dx)

    def _distance_to(self, point: Tensor) -> Tensor:
        return torch.hypot(*(point - self.position))

    def step(self, seconds: float, robot: Tensor | None = None) -> None:
        """Walk on. `robot` [2, 1, B] is its position, for those who give way."""
        habits = self._habits
        aim_luck, pause_luck = self._chance.uniform(0, 1, 2, *self.heading.shape) / seconds
        wants_new_aim = (self._distance_to(self._aim) < ARRIVED) | (aim_luck < habits.whim)
        self._aim = torch.where(wants_new_aim, self._aims(), self._aim)
        self._standing = self._standing ^ (pause_luck < torch.where(self._standing, RESUMING, habits.pause))

        wanted = self._bearing_of(self._aim)
        speed = habits.speed * ~self._standing
        if habits.follows is not None:
            wanted = torch.where(habits.follows, self.heading.roll(1, 0), wanted)
            speed = torch.where(habits.follows, speed.roll(1, 0), speed)
        if robot is not None:
            bearing = wrap(self._bearing_of(robot) - self.heading)
            yields = habits.courtesy * (self._distance_to(robot) < GIVING_WAY) * (bearing.abs() < IN_THE_WAY)
            wanted = torch.where(torch.as_tensor(yields > 0), self.heading - bearing.sign(), wanted)
            speed = speed * (1 - SLOWING * yields)

        most_turn = torch.as_tensor(habits.turn_rate * seconds)
        self.heading = self.heading + wrap(wanted - self.heading).clamp(-most_turn, most_turn)
        onward = self.position + speed * seconds * torch.stack([self.heading.cos(), self.heading.sin()])
        if self._ground.clearance is not None:
            blocked = self._ground.clearance(onward) < PERSON_RADIUS
            faces_the_wall = blocked & (wrap(wanted - self.heading).abs() < 0.1)
            self._aim = torch.where(faces_the_wall, self._aims(), self._aim)
            onward = torch.where(blocked, self.position, onward)
        self.position = onward
