"""Simulated people, who walk from one random aim to the next. Tensors are [N, B]: N people in each of B runs."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from robolearn.navigation.movers import PERSON_RADIUS
from robolearn.robot.chance import Chance
from robolearn.robot.state import wrap

STEP = 0.1  # seconds, at which paths are laid down
ARRIVED = 1.0  # metres from an aim, at which another is drawn


class Habits(NamedTuple):
    """How people walk. Each may be a number or a tensor [N, B]."""

    speed: Any
    turn_rate: Any = 1.5
    whim: Any = 0.1  # how often a second the aim is drawn anew on the way
    pause: Any = 0.0  # how often a second somebody stops, for two seconds on average
    courtesy: Any = 0.0  # 1 for those who give way to the robot
    follows: Any = False  # whether somebody keeps to the course of the one before, as in a group


class Walkers:
    """Aims are uniform within `spread` of `middle` [2, 1, B]. `room` gives the clearance [N, B] at positions."""

    def __init__(
        self,
        position: Tensor,
        habits: Habits,
        middle: Any,
        spread: Any,
        chance: Chance,
        room: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        self.position, self.habits, self.middle, self.spread, self.chance, self.room = (
            position,
            habits,
            middle,
            spread,
            chance,
            room,
        )
        self.aim, self.standing = self._aims(), torch.zeros_like(position[0], dtype=torch.bool)
        self.heading = torch.atan2(*(self.aim - position).flip(0))

    def _aims(self) -> Tensor:
        return self.middle + self.spread * self.chance.uniform(-1, 1, *self.position.shape)

    def step(self, seconds: float, robot: Tensor | None = None) -> None:
        """Walk on. `robot` [2, 1, B] is its position, for those who give way."""
        habits, luck = self.habits, self.chance.uniform(0, 1, 2, *self.heading.shape) / seconds
        self.aim = torch.where(
            (torch.hypot(*(self.aim - self.position)) < ARRIVED) | (luck[0] < habits.whim), self._aims(), self.aim
        )
        self.standing = self.standing ^ (luck[1] < torch.where(self.standing, 0.5, habits.pause))
        wanted, speed = torch.atan2(*(self.aim - self.position).flip(0)), habits.speed * ~self.standing
        if habits.follows is not False:
            wanted, speed = (
                torch.where(habits.follows, own.roll(1, 0), other)
                for own, other in ((self.heading, wanted), (speed, speed))
            )
        if robot is not None:
            bearing = wrap(torch.atan2(*(robot - self.position).flip(0)) - self.heading)
            yields = habits.courtesy * (torch.hypot(*(robot - self.position)) < 1.6) * (bearing.abs() < 0.9)
            wanted, speed = torch.where(yields > 0, self.heading - bearing.sign(), wanted), speed * (1 - 0.4 * yields)
        most = torch.as_tensor(habits.turn_rate * seconds)
        self.heading = self.heading + wrap(wanted - self.heading).clamp(-most, most)
        onward = self.position + speed * seconds * torch.stack([self.heading.cos(), self.heading.sin()])
        if self.room is not None:
            blocked = self.room(onward) < PERSON_RADIUS
            self.aim = torch.where(blocked & (wrap(wanted - self.heading).abs() < 0.1), self._aims(), self.aim)
            onward = torch.where(blocked, self.position, onward)
        self.position = onward

    def paths(self, seconds: float) -> Tensor:
        """The people of a single run over time [T, 4, N]: x, y, heading, and 1 as they count for contacts."""
        rows = []
        for _ in range(math.ceil(seconds / STEP) + 2):
            rows.append(torch.cat([self.position, self.heading[None], torch.ones_like(self.heading)[None]]))
            self.step(STEP)
        return torch.stack(rows)[..., 0]
