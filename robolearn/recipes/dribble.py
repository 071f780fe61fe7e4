"""What dribble changes in the usual recipe, and the paper's own recipe for it (section 3.2)."""

import math

import torch
from torch import Tensor

from robolearn.control.observer import Observer
from robolearn.control.rollout import Driver
from robolearn.learning.random_driving import random_turns
from robolearn.learning.recipe import Recipe
from robolearn.recipes.paper import PaperRecipe
from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State, axes_at, length_of, rows, wrap
from robolearn.tasks.base import turning_at
from robolearn.tasks.dribble import TURN_RATE, Dribble

SWERVING_SHARE = 0.7  # of the exploration runs; the others take random actions
RANDOM_SPREAD = math.radians(70)  # of their turn rates

# The ranges from which each swerving run draws. They are wide, so that most swerves fail.
APPROACH = 0.5  # radians between the heading before the swerve and the x axis, either way
TRIGGER = (1.0, 3.0)  # metres from the defender, at which it begins
DURATION = (0.3, 1.9)  # seconds
DEPARTURE = 0.9  # as APPROACH, after the swerve

STEERING_GAIN = 3.0  # turn rate for each radian off the heading
STEERING_LEAD = 0.25  # seconds by which steering allows for the present turn

MEETING_SIGNS = (1, 1, -1, 1, -1)  # a mirror changes the sign of the two sines that `_meeting` gives


class DribbleRecipe(Recipe):
    pictured_headings = (0.0,)
    pictured_with_ball = True


class DribbleObserver(Observer):
    """Equations 11 and 12 and nothing else, with each angle as its cosine and sine."""

    task: Dribble
    mirror_signs = (*MEETING_SIGNS, 1, -1, *MEETING_SIGNS, 1, 1)  # of the other inputs, only the turn rate changes

    def observe(self, state: State) -> Tensor:
        forward, defender = state.robots
        x, y, yaw, speed = self.task.delayed_view(state)
        top_speed = self.task.top_speed(state) * torch.ones_like(speed)
        observable = [*_meeting(forward.x, forward.y, forward.yaw, defender), forward.v, forward.w]
        hidden = [*_meeting(x, y, yaw, defender), speed, top_speed]
        return rows([*observable, *hidden])


def _meeting(x: Tensor, y: Tensor, yaw: Tensor, defender: Robot) -> list[Tensor]:
    """For a forward at a pose: the distance d, the defender's bearing α, and the forward's heading φ against α."""
    dx = defender.x - x
    dy = defender.y - y
    distance = length_of(dx, dy).clamp_min(1e-3)
    ahead, left = axes_at(yaw).inward(dx, dy)
    return [distance, dx / distance, dy / distance, ahead / distance, -left / distance]


class Swerves:
    """The paper's hand-coded policy, for `count` runs: drive up the field, swerve once and suddenly, and drive on."""

    def __init__(self, task: Dribble, count: int, chance: Chance) -> None:
        self._task = task
        self._approach = chance.uniform(-APPROACH, APPROACH, count)
        self._trigger = chance.uniform(*TRIGGER, count)
        self._turn_rate = torch.where(chance.happens(0.5, count), TURN_RATE, -TURN_RATE)
        self._duration = chance.uniform(*DURATION, count)
        self._departure = chance.uniform(-DEPARTURE, DEPARTURE, count)
        self._elapsed = torch.zeros(count)
        """Seconds since each swerve began."""

    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        forward, defender = measured.robots
        is_near = length_of(defender.x - forward.x, defender.y - forward.y) < self._trigger[runs]
        has_begun = is_near | (self._elapsed[runs] > 0)
        self._elapsed[runs] += has_begun * self._task.robot.period
        is_swerving = has_begun & (self._elapsed[runs] <= self._duration[runs])

        heading = torch.where(has_begun, self._departure[runs], self._approach[runs])
        error = wrap(heading - forward.yaw - STEERING_LEAD * forward.w)
        steering = (STEERING_GAIN * error).clamp(-TURN_RATE, TURN_RATE)
        turn_rate = torch.where(is_swerving, self._turn_rate[runs], steering)
        return turning_at(turn_rate, self._task)


class PaperDribbleRecipe(PaperRecipe, DribbleRecipe):
    task: Dribble
    observer_class = DribbleObserver

    def exploration(self, steps: int, count: int, chance: Chance) -> Tensor:
        return random_turns(self.task, RANDOM_SPREAD, steps, count, chance)

    def explorer(self, count: int, chance: Chance) -> Driver:
        """Some runs swerve once, and the others take random actions."""
        at_random = super().explorer(count, chance)
        swerving = Swerves(self.task, count, chance)
        swerves = chance.happens(SWERVING_SHARE, count)

        def drive(measured: State, step: int, runs: Tensor) -> Tensor:
            return torch.where(swerves[runs], swerving(measured, step, runs), at_random(measured, step, runs))

        return drive
