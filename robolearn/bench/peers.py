"""Stable-Baselines3's DQN and PPO on our Gymnasium environment, with settings tuned for the dribble task."""

import dataclasses
import math
import time
from typing import Any, NamedTuple

import gymnasium
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback

from robolearn.config.robot import PERIOD
from robolearn.control.cores import own_threads
from robolearn.envs import TaskEnv
from robolearn.formats.runs import Run
from robolearn.tasks.loading import make_task

REPEAT = 4  # control steps that one of a peer's actions lasts
CHECK_EVERY = 10_000  # robot steps
GOAL, EPISODES, FEWEST_EPISODES = 0.99, 100, 10

DQN_SETTINGS: dict[str, Any] = {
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
PPO_SETTINGS: dict[str, Any] = {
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

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        for _ in range(REPEAT):
            result = self.env.step(action)
            self.steps += 1
            if result[2]:
                break
        return result


def _success(model: BaseAlgorithm, env: Repeated, seed: int) -> tuple[float, float | None]:
    """The share of successes and their mean time. It stops early once the goal is out of reach."""
    lengths, failed = [], 0
    for episode in range(EPISODES):
        observation, _ = env.reset(seed=None if episode else seed)
        done, before = False, env.steps
        while not done:
            observation, reward, done, _, _ = env.step(model.predict(observation, deterministic=True)[0])
        lengths += [env.steps - before] * (reward > 0)
        failed += reward < 0
        if episode + 1 >= FEWEST_EPISODES and failed > (1 - GOAL) * EPISODES + 1e-9:
            break
    return len(lengths) / (len(lengths) + failed), sum(lengths) / len(lengths) * PERIOD if lengths else None


class Evaluator(BaseCallback):
    """Evaluates now and then, and ends training at the goal or at `most_steps`."""

    def __init__(self, training: Repeated, judging: Repeated, most_steps: int, seconds: float, seed: int) -> None:
        super().__init__()
        self.training, self.judging, self.most_steps, self.seed = training, judging, most_steps, seed
        self.most_seconds = seconds
        self.points: list[Point] = []
        self.seconds, self.resumed = 0.0, time.perf_counter()

    def _on_step(self) -> bool:
        steps, late = self.training.steps, self.seconds + time.perf_counter() - self.resumed > self.most_seconds
        every = CHECK_EVERY * (1 if math.isinf(self.most_seconds) else 10)
        if steps < min((len(self.points) + 1) * every, self.most_steps) and not late:
            return True
        self.seconds += time.perf_counter() - self.resumed
        self.points.append(Point(steps, round(self.seconds, 1), *_success(self.model, self.judging, self.seed + 10**6)))
        self.resumed = time.perf_counter()
        return self.points[-1].success < GOAL and steps < self.most_steps and not late


@own_threads()
def learning_curve(peer: str, run: Run, seed: int, most_steps: int, seconds: float) -> list[Point]:
    """Train a peer on a run's task and robot, in PyBullet or in its P. Small networks are fastest on one thread."""
    task, dynamics = (
        make_task(dataclasses.replace(run.settings.task, spread=0), run.settings.robot),
        run.controller.projection if peer == "dqn_in_p" else None,
    )
    with Repeated(TaskEnv(task, dynamics=dynamics)) as training, Repeated(TaskEnv(task)) as judging:
        evaluator = Evaluator(training, judging, most_steps, seconds, seed)
        kind, settings = (PPO, PPO_SETTINGS) if peer == "ppo" else (DQN, DQN_SETTINGS)
        kind("MlpPolicy", training, seed=seed, device="cpu", **settings).learn(10**9, evaluator)
    return evaluator.points
