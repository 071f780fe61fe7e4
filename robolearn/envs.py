"""The tasks as Gymnasium environments: `gymnasium.make("robolearn.envs:Dribble-v0")`."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from robolearn.config.composition import compose
from robolearn.config.training import train_settings
from robolearn.control.rollout import Outcome, Rollout
from robolearn.errors import RobolearnError, require_extra
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics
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
        overrides: dict[str, Any] | None = None,
        dynamics: Dynamics | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode is not None:
            raise RobolearnError(f"render_mode must be None, not '{render_mode}'; `drive` draws episodes")
        if not isinstance(task, Task):
            settings = train_settings(
                compose("train", {"task": task, "robot": robot, "task.spread": 0, **(overrides or {})})
            )
            task = make_task(settings.task, settings.robot)
        self.task = task
        self.scenario = self.task.scenario()
        self.simulator = Simulator(self.scenario, Chance())
        self.dynamics = dynamics or self.simulator
        self.series: int | None = None
        self.episode = 0
        self.action_space = gymnasium.spaces.Discrete(self.task.commands.shape[1])
        self.observation_space = gymnasium.spaces.Box(-FARTHEST, FARTHEST, self._begin(0, 0).shape, np.float32)

    def _begin(self, seed: int, episode: int) -> Observation:
        chance = Chance(seed, "noise", episode)
        world, start = self.scenario.task, self.scenario.starts(seed, [episode])
        self.simulator.chance = chance.child("sensors")
        with torch.inference_mode():
            self.rollout = Rollout(world, self.dynamics, start, chance, world.settings.action_noise)
        return self._observation()

    def _observation(self) -> Observation:
        return self.task.observe(self.rollout.reached[-1][2])[:, 0].numpy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.episode += 1
        if seed is not None or self.series is None:
            self.series, self.episode = int(self.np_random.integers(2**32)) if seed is None else seed, 0
        return self._begin(self.series, self.episode), {}

    @torch.inference_mode()
    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not len(self.rollout.runs):
            raise gymnasium.error.ResetNeeded("the episode has ended; call reset()")
        if not 0 <= action < self.task.commands.shape[1]:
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
