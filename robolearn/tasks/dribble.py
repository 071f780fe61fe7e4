"""Dribble past a defender that sees the forward late (section 3.2 of Buck, Beetz and Schmitt)."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import DribbleSettings
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Shape
from robolearn.robot.state import Robot, State, length_of
from robolearn.runtime.rows import Row, Table
from robolearn.tasks.base import Task

TURN_RATE = math.radians(120)
REACH = 0.1  # the defender takes the ball when the footprints' circles are this close
LEAD = 0.5  # how far past the defender the target begins
INTERCEPT_TIMES = torch.arange(17)[:, None] * 0.25
VIEW = 4  # the rows of one remembered view of the forward: x, y, yaw and speed
TRIED_SPEEDS = 31  # how many top speeds of the defender the online estimate tries
MOST_TRIED_DELAYS = 16


class Range(NamedTuple):
    low: float
    high: float

    @classmethod
    def of(cls, setting: float | list[float]) -> "Range":
        return cls(*setting) if isinstance(setting, list) else cls(setting, setting)

    @property
    def varies(self) -> bool:
        return self.low < self.high


class Defender(Table[Tensor]):
    """The context."""

    top_speed = Row()
    delay = Row()  # seconds


class Dribble(Task):
    """The memory is the forward's recent past, oldest first."""

    settings: DribbleSettings
    area = Area(-2.6, 4.4, -2.8, 2.8)

    def __init__(self, settings: DribbleSettings, robot: RobotSettings, limits: Limits | None = None) -> None:
        super().__init__(settings, robot, limits)
        slowdown = self.speed / settings.speed
        self.speeds = Range(*(slowdown * speed for speed in Range.of(settings.defender_speed)))
        self.least_delay, self.most_delay = (robot.steps(delay) for delay in Range.of(settings.defender_delay))
        self.memory_steps = self.most_delay
        self.contact = 2 * robot.radius + REACH

    def actions(self) -> Sequence[tuple[float, float]]:
        """Equation 17."""
        return [(self.speed, rate) for rate in (-TURN_RATE, 0, TURN_RATE)]

    def starts(self, count: int, chance: Chance) -> State:
        forward = Robot.at(-2, chance.uniform(-2, 2, count), 0)
        return self._meeting(forward, Robot.at(torch.full((count,), 3), 0, math.pi), chance)

    def scattered(self, count: int, chance: Chance) -> State:
        """Both robots under way, with the defender facing more or less towards the forward."""
        distance = chance.uniform(self.contact + 0.1, 3, count)
        bearing = chance.uniform(-1.7, 1.7, count)
        forward = Robot.at(0, 0, chance.uniform(-1.5, 1.5, count), self.speed)
        yaw = bearing + math.pi + chance.normal(count)
        speed = chance.uniform(0, self.speeds.low, count)
        return self._meeting(forward, Robot.at(distance * bearing.cos(), distance * bearing.sin(), yaw, speed), chance)

    def _meeting(self, forward: Robot, defender: Robot, chance: Chance) -> State:
        count = len(forward.x)
        steps = self.least_delay + chance.integers(self.most_delay - self.least_delay + 1, count)
        top_speed = chance.uniform(self.speeds.low, self.speeds.high, count)
        return State.of(forward, defender, context=[top_speed, steps * self.robot.period])

    def hidden_context(self) -> Mapping[str, Sequence[float]]:
        """The defender's top speed and delay, if either differs between episodes."""
        delays = self.most_delay - self.least_delay + 1
        if delays == 1 and not self.speeds.varies:
            return {}
        steps = torch.linspace(self.least_delay, self.most_delay, min(delays, MOST_TRIED_DELAYS)).round()
        return {
            "top_speed": torch.linspace(*self.speeds, TRIED_SPEEDS if self.speeds.varies else 1).tolist(),
            "delay": (steps * self.robot.period).tolist(),
        }

    def top_speed(self, state: State) -> Tensor | float:
        """The defender's top speed, kept within the task's range."""
        return Defender(state.context).top_speed.clamp(*self.speeds) if self.speeds.varies else self.speeds.low

    def memorable(self, state: State) -> Tensor:
        forward = state.robot
        return torch.stack([forward.x, forward.y, forward.yaw, forward.v])

    def delayed_view(self, state: State) -> Tensor:
        """The forward's `memorable` rows, as late as the defender sees them."""
        if self.least_delay == self.most_delay:
            return state.memory[:VIEW] if self.most_delay else self.memorable(state)
        views = torch.cat([state.memory, self.memorable(state)]).unflatten(0, (self.most_delay + 1, VIEW))
        steps = (Defender(state.context).delay / self.robot.period).round()
        age = steps.clamp(self.least_delay, self.most_delay).long()
        return views.gather(0, (self.most_delay - age).expand(1, VIEW, -1)).squeeze(0)

    def _view(self, state: State) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The forward's position and velocity as the defender believes them to be, in the defender's frame."""
        x, y, yaw, speed = self.delayed_view(state)
        _, defender = state.robots
        heading = yaw - defender.yaw
        return *defender.sees(x, y), speed * heading.cos(), speed * heading.sin()

    def opponent_features(self, state: State) -> list[Tensor]:
        """The defender's view, and its speed and delay where those differ between episodes."""
        ahead, left, *velocity = self._view(state)
        distance = length_of(ahead, left).clamp_min(1e-3)
        features = [distance, ahead / distance, left / distance, *velocity]
        defender = Defender(state.context)
        if self.speeds.varies:
            features.append(defender.top_speed.clamp(*self.speeds))
        if self.least_delay < self.most_delay:
            period = self.robot.period
            features.append(defender.delay.clamp(self.least_delay * period, self.most_delay * period))
        return features

    def opponent_commands(self, state: State) -> list[Tensor]:
        """Head for the earliest point at which the forward, going straight on, can be met or is missed least."""
        ahead, left, speed_ahead, speed_left = self._view(state)
        top_speed = self.top_speed(state)
        ahead = ahead + INTERCEPT_TIMES * speed_ahead
        left = left + INTERCEPT_TIMES * speed_left
        miss = (length_of(ahead, left) - INTERCEPT_TIMES * top_speed).relu()
        first = miss.min(0, keepdim=True).indices
        error = torch.atan2(left.gather(0, first), ahead.gather(0, first))
        return [torch.cat([top_speed * error.cos().relu(), (2 * error).clamp(-TURN_RATE, TURN_RATE)])]

    def features(self, state: State) -> list[Tensor]:
        """The observable part (equation 11) and the hidden part (equation 12), with vectors in place of angles."""
        forward, defender = state.robots
        heading = defender.yaw - forward.yaw
        return [
            defender.x - forward.x,
            *forward.sees(defender.x, defender.y),
            forward.yaw.cos(),
            forward.yaw.sin(),
            heading.cos(),
            heading.sin(),
            defender.velocity,
            *self.opponent_features(state),
        ]

    def succeeded(self, state: State) -> Tensor:
        forward, defender = state.robots
        return forward.x - defender.x > LEAD

    def clearance(self, state: State) -> Tensor:
        forward, defender = state.robots
        return length_of(forward.x - defender.x, forward.y - defender.y) - self.contact

    def markings(self, state: State) -> Sequence[Shape]:
        _, defender = state.robots
        return [Box(float(defender.x) + LEAD + 10, 0, 20, 40)]
