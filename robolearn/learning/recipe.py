"""How a kind of task is learned and driven. This recipe serves every task that a user writes."""

import math
from collections.abc import Callable, Sequence

from torch import Tensor

from robolearn.config.commands import DriveSettings
from robolearn.control.controller import Controller, CriticMaker, RecoveryMaker
from robolearn.control.critics.base import Critic
from robolearn.control.critics.braking import BrakingCritic
from robolearn.control.critics.collision import CollisionCritic
from robolearn.control.critics.goal import GoalCritic
from robolearn.control.critics.smoothness import SmoothnessCritic
from robolearn.control.critics.value import ValueCritic
from robolearn.control.observer import Observer
from robolearn.control.policy import Policy
from robolearn.control.recovery import Recovery
from robolearn.control.rollout import Driver
from robolearn.control.setup import Networks, Setup
from robolearn.control.spec import spec_of
from robolearn.learning.fitting import Fitter
from robolearn.learning.random_driving import random_actions
from robolearn.models.guide import Guide
from robolearn.models.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.state import State
from robolearn.runtime.errors import RobolearnError
from robolearn.tasks.base import Task
from robolearn.tasks.scenario import Localiser, Scenario
from robolearn.tasks.starts import open_starts

MARGIN = 0.05  # the default clearance to keep in hand
BRAKED_MARGIN = 0.01  # and with the braking check


class Recipe:
    searches = True
    """Whether the learner looks for the target and for starts. If not, the task's own starts cover its world."""

    tries_weak_robots = False
    """Whether trials include robots that are weaker than their model. Only then is a trained V told of weakness, as
    it may otherwise be far off for such a robot."""

    pictured_headings: Sequence[float] = tuple(step * math.pi / 4 for step in range(8))
    """Those of which a picture of V shows the best."""

    pictured_with_ball = False

    def __init__(self, task: Task) -> None:
        self.task = task
        self.brakes = self._brakes()
        """Whether the braking check applies."""
        default_margin = BRAKED_MARGIN if self.brakes else MARGIN
        self.margin = default_margin if task.settings.margin is None else task.settings.margin
        self._own_critics = _own_critics(task)

    def _brakes(self) -> bool:
        return self.task.settings.braking and bool(self.task.obstacles())

    # How it is driven

    def critics(self) -> list[CriticMaker]:
        critics: list[CriticMaker] = [ValueCritic, GoalCritic, CollisionCritic]
        if self.task.settings.smoothness:
            critics.append(SmoothnessCritic)
        if self.brakes:
            critics.append(BrakingCritic)
        return [*critics, *self._own_critics]

    def recovery(self) -> RecoveryMaker:
        return Recovery

    def observer(self, guide: Guide | None = None) -> Observer:
        """That of the trained controller."""
        return Observer(self.task, guide, sees_strength=self.tries_weak_robots)

    def controller(
        self, observer: Observer, projection: Projection, networks: Networks, lookahead: int, noise: float = 0.0
    ) -> Controller:
        setup = Setup(observer, projection, networks, lookahead, self.margin, noise)
        return Controller(setup, self.critics(), self.recovery())

    def policy(self, controller: Controller) -> Policy:
        return Policy(controller, spec_of(controller.setup, self.example(), self.brakes))

    def scenario(self, drive: DriveSettings | None = None) -> Scenario:
        """Where episodes play, under the settings of `drive`."""
        if drive is not None and (given := drive.navigation_keys):
            raise RobolearnError(f"{given[0]}= is not for a run of {self.task.settings.name}, which has no map")
        return Scenario(self.task, drive, self.localiser())

    def localiser(self) -> Localiser | None:
        """What estimates the pose in a simulation, in place of odometry."""
        return None

    def example(self) -> State:
        """A single state, for its shapes and the default context."""
        return open_starts(self.task, 1, Chance(0, "episode", 0))

    # How it is learned

    def exploration(self, steps: int, count: int, chance: Chance) -> Tensor:
        """Random commands for `count` exploration runs [steps, 2, count]."""
        return random_actions(self.task, steps, count, chance)

    def explorer(self, count: int, chance: Chance) -> Driver:
        """What drives `count` exploration runs."""
        script = self.exploration(self.task.step_limit, count, chance)
        return lambda measured, step, runs: script[step][:, runs]

    def observer_in_practice(self, guide: Guide | None) -> Observer:
        """That of training, in which V sees how weak each robot is."""
        return Observer(self.task, guide, sees_strength=True)

    def exploration_starts(self, count: int, chance: Chance) -> State:
        return open_starts(self.task, count, chance)

    def learn_more(
        self, controller: Controller, fitter: Fitter, chance: Chance, report: Callable[[str], None]
    ) -> tuple[Controller, int]:
        """Any stages that follow refinement. Returns the controller after them, and the steps that they imagined."""
        return controller, 0


def _own_critics(task: Task) -> list[type[Critic]]:
    listed = task.critics if isinstance(task.critics, Sequence) else [None]
    critics = [each for each in listed if isinstance(each, type) and issubclass(each, Critic)]
    if len(critics) < len(listed):
        raise RobolearnError(f"{type(task).__name__}.critics must be a tuple of subclasses of Critic")
    return critics
