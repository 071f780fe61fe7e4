"""Stable-Baselines3's DQN and PPO on our Gymnasium environment, with settings tuned for the dribble task."""

import dataclasses
import math
import time
from typing import NamedTuple, SupportsFloat

import gymnasium
import numpy as np
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback

from robolearn.config.robot import PERIOD
from robolearn.config.schema import Plain
from robolearn.control.cores import own_threads
from robolearn.envs import Observation, TaskEnv
from robolearn.formats.runs import Run
from robolearn.tasks.loading import make_task

REPEAT = 4  # control steps that one of a peer's actions lasts
CHECK_EVERY = 10_000  # robot steps; ten times as many where a peer runs against the clock
GOAL = 0.99  # the success at which training ends
EPISODES = 100
FEWEST_EPISODES = 10

DQN_SETTINGS: Plain = {
    "n_steps": 3,
    "policy_kwargs": {"net_arch": [128, 128]},
    "learning_rate": 1e-3,
    "batch_size": 128,
    "buffer_size": 100_000,
    "gamma": 0.97,
    "target_update_interval": 300,
    "train_freq": 8,
    "gradient_steps": 4,
    "exploration_initial_eps": 0.15,
    "exploration_final_eps": 0.15,
    "learning_starts": 4000,
}
PPO_SETTINGS: Plain = {
    "policy_kwargs": {"net_arch": [128, 128]},
    "gamma": 0.97,
    "ent_coef": 0.01,
    "batch_size": 256,
}


class Point(NamedTuple):
    """A peer's success in PyBullet after so many steps and seconds of training. Evaluation counts in neither."""

    steps: int
    seconds: float
    success: float
    mean_time: float | None


class Repeated(gymnasium.Wrapper):
    """Holds each action for several control steps, and counts them."""

    steps = 0

    def step(self, action: np.ndarray) -> tuple[Observation, SupportsFloat, bool, bool, Plain]:
        for _ in range(REPEAT):
            observation, reward, ended, truncated, info = self.env.step(action)
            self.steps += 1
            if ended:
                break
        return observation, reward, ended, truncated, info


def _success(model: BaseAlgorithm, env: Repeated, seed: int) -> tuple[float, float | None]:
    """The share of successes and their mean time. It stops early once the goal is out of reach."""
    lengths = []
    failed = 0
    for episode in range(EPISODES):
        observation, _ = env.reset(seed=None if episode else seed)
        before = env.steps
        ended = False
        while not ended:
            action, _ = model.predict(observation, deterministic=True)
            observation, _, ended, _, info = env.step(action)
        if info["is_success"]:
            lengths.append(env.steps - before)
        else:
            failed += 1
        if episode + 1 >= FEWEST_EPISODES and failed > (1 - GOAL) * EPISODES + 1e-9:
            break
    return len(lengths) / (len(lengths) + failed), sum(lengths) / len(lengths) * PERIOD if lengths else None


class Evaluator(BaseCallback):
    """Evaluates now and then, and ends training at the goal, at `most_steps` or after `most_seconds`."""

    def __init__(self, training: Repeated, judging: Repeated, most_steps: int, most_seconds: float, seed: int) -> None:
        super().__init__()
        self.points: list[Point] = []
        self._training = training
        self._judging = judging
        self._most_steps = most_steps
        self._most_seconds = most_seconds
        self._seed = seed + 10**6  # for episodes that training does not meet
        self._every = CHECK_EVERY if math.isinf(most_seconds) else 10 * CHECK_EVERY
        self._started = time.perf_counter()  # moved on by the time that evaluations take

    def _on_step(self) -> bool:
        steps = self._training.steps
        seconds = time.perf_counter() - self._started
        is_spent = steps >= self._most_steps or seconds > self._most_seconds
        if steps < (len(self.points) + 1) * self._every and not is_spent:
            return True
        point = Point(steps, round(seconds, 1), *_success(self.model, self._judging, self._seed))
        self.points.append(point)
        self._started = time.perf_counter() - seconds
        return point.success < GOAL and not is_spent


@own_threads()
def learning_curve(peer: str, run: Run, seed: int, most_steps: int, seconds: float) -> list[Point]:
    """Train a peer on a run's task and robot, in PyBullet or in its P. Small networks are fastest on one thread."""
    task = make_task(dataclasses.replace(run.settings.task, spread=0), run.settings.robot)
    dynamics = run.controller.setup.projection if peer == "dqn_in_p" else None
    with Repeated(TaskEnv(task, dynamics=dynamics)) as training, Repeated(TaskEnv(task)) as judging:
        evaluator = Evaluator(training, judging, most_steps, seconds, seed)
        kind, settings = (PPO, PPO_SETTINGS) if peer == "ppo" else (DQN, DQN_SETTINGS)
        kind("MlpPolicy", training, seed=seed, device="cpu", **settings).learn(10**9, evaluator)
    return evaluator.points
