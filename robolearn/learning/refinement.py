"""Refinement, the paper's "second or third exploration phase": run inside P, relabel, refit V, and repeat."""

import math
import os
from dataclasses import dataclass

import torch
from torch import Tensor

from robolearn.config.robot import CONTROL_STEP
from robolearn.config.training import MethodSettings
from robolearn.control.controller import Controller
from robolearn.control.rollout import Outcome
from robolearn.learning.backward import BackwardRuns
from robolearn.learning.imagination import Round, imagine_round
from robolearn.learning.labels import Patterns, final_values
from robolearn.learning.value import MlpValues
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join

E = lambda k, d: float(os.environ.get(k, d))
JUDGED_SHARE = E("JS", 0.25)
MOST_PATTERNS = int(E("MP", 12000))
LEARNED = 0.95
GAIN = 0.004


class Refinement:
    def __init__(self, controller: Controller, values: MlpValues, method: MethodSettings, backward: BackwardRuns | None, chance: Chance) -> None:
        self.controller, self.values, self.method, self.backward, self.chance = controller, values, method, backward, chance
        self.task = controller.task
        self.round = self.stale = self.imagined_steps = 0
        self.best_score, self.best = -math.inf, self._weights()
        self.best_success = 0.0
        self.interesting: State | None = None
        self.judged = int(JUDGED_SHARE * method.runs)

    def _weights(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.controller.value.state_dict().items()}

    @property
    def finished(self) -> bool:
        return self.round >= self.method.rounds or self.stale >= self.method.patience

    def _starts(self, chance: Chance) -> State:
        task, count = self.task, self.method.runs - self.judged
        sources = [task.scattered(count, chance), self.interesting]
        if self.backward is not None:
            sources.append(self.backward.states.take(self.backward.sample(count, chance)))
        offered = [task.begin(source.with_history(self.controller.projection.history)) for source in sources if source is not None]
        offered = [source.where(~task.terminal(source, task.settings.margin)) for source in offered]
        share = int(E("SH", 0.85) * count) // max(len(offered), 1)
        offered = [source.take(torch.arange(min(share, source.size))) for source in offered]
        fresh = task.starts(self.method.runs - sum(source.size for source in offered), chance)
        return join([task.begin(fresh.with_history(self.controller.projection.history)), *offered])

    def step(self) -> None:
        task, method, chance, log = self.task, self.method, self.chance.child(self.round), self.values.fitter.log
        start = self._starts(chance)
        learning = torch.arange(start.size) >= self.judged
        noise = max(task.settings.action_noise, task.settings.training_noise)
        import time; t0 = time.time()
        runs = imagine_round(self.controller, start, learning * method.random_actions * chance.uniform(0, 2, start.size), torch.full((start.size,), noise), method, chance)
        t1 = time.time()
        self.imagined_steps += int(runs.length.sum())
        outcome, length = runs.outcome[: self.judged], runs.length[: self.judged]
        success = float((outcome == Outcome.SUCCESS).float().mean())
        score = float(((outcome == Outcome.SUCCESS) * task.discount**length).mean())
        self.stale = 0 if score > self.best_score + GAIN or max(success, self.best_success) < LEARNED else self.stale + 1
        if score > self.best_score:
            self.best_score, self.best, self.best_success = score, self._weights(), success
        value = self.controller.value
        for relabel in range(int(E("RL", 1))):
            with torch.no_grad():
                predicted = value(runs.features)[0]
            labels = runs.labels(predicted, method.trace_decay)
            if relabel == 0:
                self.interesting = runs.states.take(chance.weighted((labels - predicted).abs() + 1e-6, method.runs))
            index = chance.order(len(labels))[:MOST_PATTERNS]
            loss = self.values.refit(value, Patterns(runs.features[:, index], labels[index], runs.run[index]), chance, method.epochs)
        if os.environ.get("V"): print(self.round, f"{success:.2f} {score:.3f} len {length.float().mean():.0f} max {runs.length.max()} all {(runs.outcome==1).float().mean():.2f} to {(runs.outcome==3).float().mean():.2f} N {len(labels)} loss {loss:.4f} {t1-t0:.2f} {time.time()-t1:.2f}")
        self.round += 1
