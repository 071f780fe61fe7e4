"""Dribble past a defender that sees the forward late (section 3.2 of Buck, Beetz and Schmitt)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import DribbleSettings
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, Box, Shape
from robolearn.robot.state import Robot, State
from robolearn.tasks.base import Task

TURN_RATE = math.radians(120)
REACH = 0.1  # the defender takes the ball when the footprints' circles are this close
LEAD = 0.5  # how far past the defender the target begins
INTERCEPT_TIMES = torch.arange(17)[:, None] * 0.25
VIEW = 4  # the rows of one remembered view of the forward: x, y, yaw and speed


def _span(value: float | list[float]) -> tuple[float, float]:
    return (value[0], value[1]) if isinstance(value, list) else (value, value)


class Dribble(Task):
    """The context is the defender's top speed and delay. The memory is the forward's recent past, oldest first."""

    settings: DribbleSettings
    area = Area(-2.6, 4.4, -2.8, 2.8)
    pictured_headings = (0.0,)
    carries_ball = True

    def __init__(self, settings: DribbleSettings, robot: RobotSettings, limits: Limits | None = None) -> None:
        super().__init__(settings, robot, limits)
        slowdown = self.speed / settings.speed
        self.speeds = tuple(slowdown * speed for speed in _span(settings.defender_speed))
        self.delays = tuple(robot.steps(delay) for delay in _span(settings.defender_delay))
        self.memory_steps = self.delays[1]
        self.contact = 2 * robot.radius + REACH

    def actions(self) -> Sequence[tuple[float, float]]:
        """Equation 17."""
        return [(self.speed, rate) for rate in (-TURN_RATE, 0, TURN_RATE)]

    def starts(self, count: int, chance: Chance) -> State:
        forward = Robot.at(-2, chance.uniform(-2, 2, count), 0)
        return self._meeting(forward, Robot.at(torch.full((count,), 3), 0, math.pi), chance)

    def scattered(self, count: int, chance: Chance) -> State:
        """Both robots under way, with the defender facing more or less towards the forward."""
        distance, bearing = chance.uniform(self.contact + 0.1, 3, count), chance.uniform(-1.7, 1.7, count)
        forward = Robot.at(0, 0, chance.uniform(-1.5, 1.5, count), self.speed)
        yaw, speed = bearing + math.pi + chance.normal(count), chance.uniform(0, self.speeds[0], count)
        return self._meeting(forward, Robot.at(distance * bearing.cos(), distance * bearing.sin(), yaw, speed), chance)

    def _meeting(self, forward: Robot, defender: Robot, chance: Chance) -> State:
        count, (least, most) = len(forward.x), self.delays
        delay = (least + chance.integers(most - least + 1, count)) * self.robot.period
        return State.of(forward, defender, context=[chance.uniform(self.speeds[0], self.speeds[1], count), delay])

    def _top_speed(self, state: State) -> Tensor | float:
        return state.context[0].clamp(*self.speeds) if self.speeds[0] < self.speeds[1] else self.speeds[0]

    def memorable(self, state: State) -> Tensor:
        forward = state.robot
        return torch.stack([forward.x, forward.y, forward.yaw, forward.v])

    def _view(self, state: State) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The forward's position and velocity as the defender believes them to be, in the defender's frame."""
        least, most = self.delays
        if least == most:
            x, y, yaw, speed = state.memory[:VIEW] if most else self.memorable(state)
        else:
            views = torch.cat([state.memory, self.memorable(state)]).unflatten(0, (most + 1, VIEW))
            age = (state.context[1] / self.robot.period).round().clamp(least, most).long()
            x, y, yaw, speed = views.gather(0, (most - age).expand(1, VIEW, -1))[0]
        defender = state.robots[1]
        heading = yaw - defender.yaw
        return *defender.sees(x, y), speed * heading.cos(), speed * heading.sin()

    def _varying(self, state: State) -> list[Tensor]:
        """The defender's speed and delay, where they differ between episodes."""
        spans = self.speeds, [delay * self.robot.period for delay in self.delays]
        return [state.context[row].clamp(low, high) for row, (low, high) in enumerate(spans) if low < high]

    def opponent_features(self, state: State) -> list[Tensor]:
        ahead, left, *velocity = self._view(state)
        distance = (ahead * ahead + left * left).sqrt().clamp_min(1e-3)
        return [distance, ahead / distance, left / distance, *velocity, *self._varying(state)]

    def opponent_commands(self, state: State) -> list[Tensor]:
        """Head for the earliest point at which the forward, going straight on, can be met or is missed least."""
        ahead, left, speed_ahead, speed_left = self._view(state)
        top_speed = self._top_speed(state)
        ahead, left = ahead + INTERCEPT_TIMES * speed_ahead, left + INTERCEPT_TIMES * speed_left
        miss = ((ahead * ahead + left * left).sqrt() - INTERCEPT_TIMES * top_speed).relu()
        first = miss.min(0, keepdim=True).indices
        error = torch.atan2(left.gather(0, first), ahead.gather(0, first))
        return [torch.cat([top_speed * error.cos().relu(), (2 * error).clamp(-TURN_RATE, TURN_RATE)])]

    def features(self, state: State) -> list[Tensor]:
        """The observable part (equation 11) and the hidden part (equation 12), with vectors in place of angles."""
        forward, defender = state.robots
        heading = defender.yaw - forward.yaw
        observable = [
            defender.x - forward.x,
            *forward.sees(defender.x, defender.y),
            forward.yaw.cos(),
            forward.yaw.sin(),
        ]
        return [*observable, heading.cos(), heading.sin(), defender.velocity, *self.opponent_features(state)]

    def succeeded(self, state: State) -> Tensor:
        forward, defender = state.robots
        return forward.x - defender.x > LEAD

    def clearance(self, state: State) -> Tensor:
        forward, defender = state.robots
        return ((forward.x - defender.x).square() + (forward.y - defender.y).square()).sqrt() - self.contact

    def markings(self, state: State) -> Sequence[Shape]:
        return [Box(float(state.robots[1].x) + LEAD + 10, 0, 20, 40)]
