"""The tasks as Gymnasium environments: `gymnasium.make("robolearn.envs:Dribble-v0")`."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from robolearn.config.composition import compose
from robolearn.config.schema import Plain
from robolearn.config.training import train_settings
from robolearn.control.rollout import Rollout
from robolearn.control.trace import Outcome
from robolearn.physics.simulator import Simulator
from robolearn.recipes.choice import recipe_for
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics
from robolearn.runtime.errors import RobolearnError, require_extra
from robolearn.tasks.base import Task
from robolearn.tasks.loading import make_task

require_extra("gym", "gymnasium")
import gymnasium  # noqa: E402

Observation = NDArray[np.float32]
FARTHEST = 1e4  # bounds every feature


class TaskEnv(gymnasium.Env[Observation, np.int64]):
    """The action indexes the task's action set, the observation is V's input, and the reward is the final ±1.

    `overrides` are those of `train`, such as {"task.scatter": True}. The time limit is part of a task and pays -1, so
    it terminates an episode and nothing truncates one. After `reset(seed=s)`, successive episodes start as those of
    `drive seed=s` do. `dynamics` replaces PyBullet, for instance with a run's P.
    """

    def __init__(
        self,
        task: str | Path | Task,
        robot: str = "pioneer",
        overrides: Plain | None = None,
        dynamics: Dynamics | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode is not None:
            raise RobolearnError(f"render_mode must be None, not '{render_mode}'; `drive` draws episodes")
        if not isinstance(task, Task):
            choices = {"task": task, "robot": robot, "task.spread": 0, **(overrides or {})}
            settings = train_settings(compose("train", choices))
            task = make_task(settings.task, settings.robot)
        recipe = recipe_for(task)
        self.task = task
        self.observer = recipe.observer()
        self.scenario = recipe.scenario()
        self.simulator = Simulator(self.scenario, Chance())
        self.dynamics = dynamics or self.simulator
        self.series: int | None = None
        self.episode = 0
        _, self._actions = task.commands.shape
        self.action_space = gymnasium.spaces.Discrete(self._actions)
        self.observation_space = gymnasium.spaces.Box(-FARTHEST, FARTHEST, self._begin(0, 0).shape, np.float32)

    def _begin(self, seed: int, episode: int) -> Observation:
        chance = Chance(seed, "noise", episode)
        judged = self.scenario.task
        start = self.scenario.starts(seed, [episode])
        self.simulator.equip(chance.child("sensors"))
        with torch.inference_mode():
            self.rollout = Rollout(judged, self.dynamics, start, chance, judged.settings.action_noise)
        return self._observation()

    def _observation(self) -> Observation:
        return self.observer.observe(self.rollout.moments[-1].measured).flatten().numpy()

    def reset(self, *, seed: int | None = None, options: Plain | None = None) -> tuple[Observation, Plain]:
        super().reset(seed=seed)
        self.episode += 1
        if seed is not None or self.series is None:
            self.series = int(self.np_random.integers(2**32)) if seed is None else seed
            self.episode = 0
        return self._begin(self.series, self.episode), {}

    @torch.inference_mode()
    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, Plain]:
        if not len(self.rollout.runs):
            raise gymnasium.error.ResetNeeded("the episode has ended; call reset()")
        if not 0 <= action < self._actions:
            raise gymnasium.error.InvalidAction(f"{action} is not in {self.action_space}")
        self.rollout.step(self.task.commands[:, int(action), None])
        if len(self.rollout.runs):
            return self._observation(), 0.0, False, False, {}
        outcome = Outcome(int(self.rollout.outcome))
        won = outcome == Outcome.SUCCESS
        info = {"outcome": outcome.name.lower(), "is_success": won}
        return self._observation(), 1.0 if won else -1.0, True, False, info

    def close(self) -> None:
        self.simulator.close()


for _name in ("Corridor", "Dribble", "Passage", "Navigate"):
    gymnasium.register(f"{_name}-v0", "robolearn.envs:TaskEnv", kwargs={"task": _name.lower()})
gymnasium.register("Task-v0", "robolearn.envs:TaskEnv")  # takes task=, the path of a task's YAML file
