"""The method from top to bottom: explore, fit P, fit V, refine. `method=paper` is the same with no rounds."""

import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from robolearn.config.training import TrainSettings
from robolearn.control.controller import Controller
from robolearn.control.rollout import Trace
from robolearn.learning.backward import BackwardRuns, explore_backward
from robolearn.learning.exploration import explore, explore_in_pybullet
from robolearn.learning.guidance import compute_guide
from robolearn.learning.identification import QUICK, fit_projection
from robolearn.learning.inversion import fit_inverse
from robolearn.learning.labels import Patterns, patterns_of
from robolearn.learning.opponent import fit_opponent
from robolearn.learning.progress import Progress
from robolearn.learning.refinement import Refinement, verdict
from robolearn.learning.search import Findings, Search
from robolearn.learning.starts import Starts
from robolearn.learning.value import Values
from robolearn.models.inverse import InverseProjection
from robolearn.models.projection import Projection
from robolearn.models.robot_model import RobotModel
from robolearn.robot.chance import Chance
from robolearn.tasks.base import Task

TYPICAL_STATES = 3000  # of refinement's, by which V's inputs are scaled
ROUNDS_WITHOUT_TARGET = 15  # after which refinement gives up, if the search found no target either
BACKWARD_PATTERNS = 5000
POSITIVE_PATTERNS = 10_000
RUNS_IN_A_MODEL = 100  # of exploration, where a budget of robot steps does not apply
OPPONENT_RUNS_IN_A_MODEL = 400


class Learned(NamedTuple):
    controller: Controller
    exploration: Trace
    backward: BackwardRuns | None
    positive_value: nn.Module | None  # V+, whether or not the controller kept it
    physics_steps: int
    imagined_steps: int
    rounds: int
    first_fit: dict[str, float]  # of V to the exploration runs
    starts: Starts


class Learner:
    """Learns a controller for `task`, in PyBullet or, given a `model`, in that alone."""

    def __init__(
        self, task: Task, settings: TrainSettings, values: Values, model: RobotModel | None, progress: Progress
    ) -> None:
        self.task, self.settings, self.values, self.model, self.progress = task, settings, values, model, progress
        self.method, self.fitter, self.chance = settings.method, values.fitter, Chance(settings.seed, "train")

    def learn(
        self, checkpoint: Mapping[str, Tensor] | None, save_checkpoint: Callable[[dict[str, Tensor]], None]
    ) -> Learned:
        """Everything before refinement follows from the seed, so a `checkpoint` holds only the rounds."""
        task, method, chance = self.task, self.method, self.chance
        self.progress.stage("exploring")
        trace = self._explore()
        self.progress.stage("fitting P")
        projection = self.model.projection if self.model else self._fit_projection(trace)
        opponent = (
            fit_opponent(task, trace, self.fitter, chance.child("opponent")) if task.settings.learns_opponent else None
        )

        search, findings, backward = self._search(trace, projection)
        patterns = patterns_of(trace, task, projection.history)
        if backward is not None:
            patterns = patterns.plus(backward.patterns(task, BACKWARD_PATTERNS, chance.child("patterns")))

        self.progress.stage("fitting V")
        task.practising = True
        epochs = method.epochs if method.rounds else self.settings.value.epochs
        starts = Starts(task, projection.history, search, findings, backward)
        typical = task.observe(starts.mixed(TYPICAL_STATES, chance.child("typical"), [])) if method.rounds else None
        if task.guide is not None:  # V begins by believing that the route can be followed at full speed
            patterns = patterns._replace(label=torch.ones_like(patterns.label))
        value, first_fit = self._fit_value("value", patterns, epochs, typical)
        lookahead = task.robot.steps(method.lookahead_time) if method.lookahead_time else task.lookahead
        controller = Controller(task, projection, value, lookahead, opponent=opponent)
        refinement = Refinement(controller, self.values, method, starts, chance.child("refinement"))
        if checkpoint is not None:
            refinement.resume(checkpoint)
        self.progress.stage("refining")
        while not refinement.finished:
            refinement.step()
            save_checkpoint(refinement.checkpoint())
            self.progress.round(refinement.round, refinement.success)
            if (
                search
                and not findings
                and len(trace.commands) == 1
                and refinement.round >= ROUNDS_WITHOUT_TARGET
                and not refinement.success
            ):
                break
        value.load_state_dict(refinement.best_weights)
        refinement.imagined_steps += task.learn_more(controller, self.fitter, chance.child("more"), self.progress.stage)
        positive_value = None
        if method.escape and task.settings.enclosed and task.guide is None:
            self.progress.stage("fitting V+")
            positive_value = self._add_positive_value(controller, patterns, refinement)

        task.practising, explored = False, int(trace.length.sum())
        imagined = (
            refinement.imagined_steps + (backward.states.size if backward else 0) + (explored if self.model else 0)
        )
        return Learned(
            controller,
            trace,
            backward,
            positive_value,
            0 if self.model else explored,
            imagined,
            refinement.round,
            first_fit,
            starts,
        )

    def _explore(self) -> Trace:
        task, method, chance = self.task, self.method, self.chance.child("exploration")
        # Every robot of a task is driven like ours, and so tells as much about P.
        runs, budget = task.settings.paper_runs, method.steps and max(method.steps // len(task.example().robots), 200)
        if budget is not None and task.settings.learns_opponent:
            budget = max(budget, method.opponent_steps)
        if self.model is None:
            trace = explore_in_pybullet(task, chance, runs, budget)
        else:
            plenty = OPPONENT_RUNS_IN_A_MODEL if task.settings.learns_opponent else RUNS_IN_A_MODEL
            trace = explore(task, self.model.projection, runs if budget is None else plenty, chance)
        return trace

    def _search(
        self, trace: Trace, projection: Projection
    ) -> tuple[Search | None, Findings | None, BackwardRuns | None]:
        """Find the target, give the task its guide, and run backward from the target."""
        task, method, chance = self.task, self.method, self.chance
        runs_backward = task.settings.enclosed if method.backward is None else method.backward
        if task.self_guided or not (method.rounds or runs_backward):
            return None, None, None
        self.progress.stage("searching for the target")
        search = Search(task, chance.child("search"))
        if len(trace.commands) > 1:  # other robots can be neither routed round nor run backward
            return None if task.scattered(1, Chance()) else search, None, None
        if (findings := search.findings()) is None:
            return search, None, None
        if method.rounds and task.settings.route:
            task.guide = compute_guide(search, findings, self.fitter, chance.child("guide"))
        if not runs_backward:
            return search, findings, None
        self.progress.stage("running backward")
        inverse = self._inverse(trace, projection)
        return search, findings, explore_backward(task, findings.targets, projection, inverse, chance.child("backward"))

    def _fit_projection(self, trace: Trace) -> Projection:
        projection, held_out = fit_projection(trace.free_driving(), self.fitter, self.chance.child("P"), QUICK)
        for name, errors in zip(("position_error", "heading_error"), projection.errors(held_out)):
            for steps in {1, len(errors)}:
                self.fitter.log(f"projection/{name}_{steps}", float(errors[steps - 1]), 0)
        return projection

    def _inverse(self, trace: Trace, projection: Projection) -> InverseProjection:
        if self.model:
            return self.model.inverse
        return fit_inverse(trace.free_driving(), projection, self.fitter, self.chance.child("P-"))

    def _fit_value(
        self, name: str, patterns: Patterns, epochs: int, typical: Tensor | None = None
    ) -> tuple[nn.Module, dict[str, float]]:
        """A new value function, with its error on held-out runs, the fit's time and the number of parameters."""
        chance, started = self.chance.child(name), time.perf_counter()
        value = self.values.new(
            patterns.features if typical is None else torch.cat([patterns.features, typical], 1), chance
        )
        error, seconds = self.values.fit(name, value, patterns, chance, epochs), time.perf_counter() - started
        size = sum(each.numel() for key, each in value.state_dict().items() if key not in ("mean", "scale", "unit"))
        return value, {"held_out_error": round(error, 4), "seconds": round(seconds, 2), "parameters": size}

    def _add_positive_value(
        self, controller: Controller, patterns: Patterns, refinement: Refinement
    ) -> nn.Module | None:
        """Fit V+ to the runs that reached the target. A refined controller keeps it if it does no harm inside P."""
        if refinement.round:
            patterns = patterns.plus(patterns_of(refinement.trial().trace(), self.task, controller.projection.history))
        positive = patterns.where(patterns.label > 0)
        if len(positive.run.unique()) < 2:
            return None
        some = self.chance.child("positive").order(len(positive.run))[:POSITIVE_PATTERNS].sort().values
        value, _ = self._fit_value("positive_value", positive.where(some), self.settings.value.epochs // 2)
        controller.positive_value = value
        if refinement.round and verdict(refinement.trial()).success < refinement.best.success:
            controller.positive_value = None
        return value
