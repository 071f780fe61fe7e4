"""The method from top to bottom: explore, fit P, fit V, refine. `method=paper` is the same with no rounds."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from robolearn.config.training import TrainSettings
from robolearn.control.controller import Controller
from robolearn.control.observer import Observer
from robolearn.control.setup import Networks
from robolearn.control.trace import Trace
from robolearn.learning.exploration import explore, explore_in_pybullet
from robolearn.learning.identification.inverse import fit_inverse
from robolearn.learning.identification.opponent import fit_opponent
from robolearn.learning.identification.projection import QUICK, fit_projection
from robolearn.learning.progress import Progress
from robolearn.learning.recipe import Recipe
from robolearn.learning.search.backward import explore_backward
from robolearn.learning.search.guide import compute_guide
from robolearn.learning.search.starts import Leads, Starts
from robolearn.learning.search.target import Search
from robolearn.learning.timing import lookahead_steps
from robolearn.learning.value.labels import Patterns, patterns_of
from robolearn.learning.value.refinement import Refinement
from robolearn.learning.value.trials import Result
from robolearn.learning.value.values import Values
from robolearn.models.projection import Projection
from robolearn.models.robot_model import RobotModel
from robolearn.robot.chance import Chance

TYPICAL_STATES = 3000  # of refinement's, by which V's inputs are scaled
ROUNDS_WITHOUT_TARGET = 15  # after which refinement gives up, if the search found no target either
BACKWARD_PATTERNS = 5000
POSITIVE_PATTERNS = 10_000
LEAST_BUDGET = 200  # steps of exploration
RUNS_IN_A_MODEL = 100  # of exploration, where a budget of robot steps does not apply
OPPONENT_RUNS_IN_A_MODEL = 400
SCALERS = ("mean", "scale", "unit")  # the tensors of a network that are not fitted

Checkpoint = Mapping[str, Tensor]


class FirstFit(NamedTuple):
    """Of a value function to the exploration runs."""

    held_out_error: float
    seconds: float
    parameters: int


class Learned(NamedTuple):
    controller: Controller
    exploration: Trace
    starts: Starts
    positive_value: nn.Module | None  # V+, whether or not the controller kept it
    physics_steps: int
    imagined_steps: int
    rounds: int
    first_fit: FirstFit


class Learner:
    """Learns a controller by a `recipe`, in PyBullet or, given a `model`, in that alone."""

    def __init__(
        self, recipe: Recipe, settings: TrainSettings, values: Values, model: RobotModel | None, progress: Progress
    ) -> None:
        self.recipe = recipe
        self.task = recipe.task
        self.settings = settings
        self.method = settings.method
        self.values = values
        self.fitter = values.fitter
        self.model = model
        self.progress = progress
        self.chance = Chance(settings.seed, "train")

    def learn(self, checkpoint: Checkpoint | None, save_checkpoint: Callable[[Checkpoint], None]) -> Learned:
        """Everything before refinement follows from the seed, so a `checkpoint` holds only the rounds."""
        self.progress.stage("exploring")
        trace = self._explore()

        self.progress.stage("fitting P")
        projection = self.model.projection if self.model else self._fit_projection(trace)
        opponent = None
        if self.task.settings.learns_opponent:
            opponent = fit_opponent(self.task, trace, self.fitter, self.chance.child("opponent"))

        leads = self._search(trace, projection)
        starts = Starts(self.recipe, projection.history, leads)
        in_practice = self.recipe.observer_in_practice(leads.guide)

        self.progress.stage("fitting V")
        patterns = self._first_patterns(trace, in_practice, starts)
        value, first_fit = self._first_value(patterns, in_practice, starts)
        networks = Networks(value, opponent=opponent)
        controller = self.recipe.controller(in_practice, projection, networks, self._lookahead(in_practice))

        if self.method.rounds:
            self.progress.stage("refining")
        refinement = Refinement(controller, self.values, self.method, starts, self.chance.child("refinement"))
        if checkpoint is not None:
            refinement.resume(checkpoint)
        while not (refinement.finished or self._is_hopeless(refinement, leads, trace)):
            refinement.step()
            save_checkpoint(refinement.checkpoint())
            self.progress.round(refinement.round, refinement.scouts.success)
        controller, further_steps = self.recipe.learn_more(
            refinement.best_controller(), self.fitter, self.chance.child("more"), self.progress.stage
        )

        positive_value = None
        if self.method.escape and self.task.settings.enclosed and leads.guide is None:
            self.progress.stage("fitting V+")
            positive_value = self._positive_value(controller, patterns, refinement)
            controller = self._with_harmless(positive_value, controller, refinement)

        explored = int(trace.length.sum())
        backward_steps = leads.backward.states.size if leads.backward else 0
        return Learned(
            controller=controller.with_setup(replace(controller.setup, observer=self.recipe.observer(leads.guide))),
            exploration=trace,
            starts=starts,
            positive_value=positive_value,
            physics_steps=0 if self.model else explored,
            imagined_steps=refinement.imagined_steps + further_steps + backward_steps + (explored if self.model else 0),
            rounds=refinement.round,
            first_fit=first_fit,
        )

    def _explore(self) -> Trace:
        settings = self.task.settings
        chance = self.chance.child("exploration")
        if self.model is not None:
            plenty = OPPONENT_RUNS_IN_A_MODEL if settings.learns_opponent else RUNS_IN_A_MODEL
            runs = settings.paper_runs if self.method.steps is None else plenty
            return explore(self.recipe, self.model.projection, runs, chance)
        return explore_in_pybullet(self.recipe, chance, settings.paper_runs, self._budget())

    def _budget(self) -> int | None:
        """Steps of exploration. Every robot of a task is driven like ours, and so tells as much about P."""
        if self.method.steps is None:
            return None
        budget = max(self.method.steps // len(self.recipe.example().robots), LEAST_BUDGET)
        return max(budget, self.method.opponent_steps) if self.task.settings.learns_opponent else budget

    def _fit_projection(self, trace: Trace) -> Projection:
        projection, held_out = fit_projection(trace.free_driving(), self.fitter, self.chance.child("P"), QUICK)
        for name, errors in zip(("position_error", "heading_error"), projection.errors(held_out)):
            for steps in {1, len(errors)}:
                self.fitter.log(f"projection/{name}_{steps}", float(errors[steps - 1]), 0)
        return projection

    def _search(self, trace: Trace, projection: Projection) -> Leads:
        """Find the target, compute the guide, and run backward from the target."""
        task = self.task
        runs_backward = task.settings.enclosed if self.method.backward is None else self.method.backward
        if not (self.recipe.searches and (self.method.rounds or runs_backward)):
            return Leads()
        self.progress.stage("searching for the target")
        search = Search(task, self.chance.child("search"))
        if trace.truth.others:  # other robots can be neither routed round nor run backward
            return Leads() if task.scattered(1, Chance()) else Leads(search)
        if (findings := search.findings()) is None:
            return Leads(search)

        guide = None
        if self.method.rounds and task.settings.route:
            guide = compute_guide(search, findings, self.fitter, self.chance.child("guide"))
        if not runs_backward:
            return Leads(search, findings, guide)

        self.progress.stage("running backward")
        if self.model:
            inverse = self.model.inverse
        else:
            inverse = fit_inverse(trace.free_driving(), projection, self.fitter, self.chance.child("P-"))
        backward = explore_backward(self.recipe, findings.targets, projection, inverse, self.chance.child("backward"))
        return Leads(search, findings, guide, backward)

    def _first_patterns(self, trace: Trace, observer: Observer, starts: Starts) -> Patterns:
        """The states of the exploration and backward runs, labelled by equation 1.

        With a route, V is first fitted to the constant +1: it loses no time against the route at full speed.
        """
        patterns = patterns_of(trace, observer, starts.history)
        if (backward := starts.leads.backward) is not None:
            patterns = patterns.plus(backward.patterns(observer, BACKWARD_PATTERNS, self.chance.child("patterns")))
        if observer.mirror_signs is not None:
            patterns = patterns.with_mirror_images(observer.mirror_signs)
        return patterns if observer.guide is None else patterns._replace(label=torch.ones_like(patterns.label))

    def _first_value(self, patterns: Patterns, observer: Observer, starts: Starts) -> tuple[nn.Module, FirstFit]:
        if not self.method.rounds:
            return self._fit_value("value", patterns, self.settings.value.epochs, patterns.features)
        typical = observer.observe(starts.mixed(TYPICAL_STATES, self.chance.child("typical"), []))
        return self._fit_value("value", patterns, self.method.epochs, torch.cat([patterns.features, typical], 1))

    def _fit_value(self, name: str, patterns: Patterns, epochs: int, typical: Tensor) -> tuple[nn.Module, FirstFit]:
        """A new value function, with its inputs scaled for `typical` ones [F, N]."""
        chance = self.chance.child(name)
        started = time.perf_counter()
        value = self.values.new(typical, chance)
        error = self.values.fit(name, value, patterns, chance, epochs)
        seconds = time.perf_counter() - started
        size = sum(each.numel() for key, each in value.state_dict().items() if not key.endswith(SCALERS))
        return value, FirstFit(round(error, 4), round(seconds, 2), size)

    def _lookahead(self, observer: Observer) -> int:
        given = self.method.lookahead_time
        return self.task.robot.steps(given) if given else lookahead_steps(observer)

    def _is_hopeless(self, refinement: Refinement, leads: Leads, trace: Trace) -> bool:
        """Whether neither the search nor many rounds have met the target."""
        searched_in_vain = leads.search is not None and leads.findings is None and not trace.truth.others
        return searched_in_vain and refinement.round >= ROUNDS_WITHOUT_TARGET and not refinement.scouts.success

    def _positive_value(self, controller: Controller, patterns: Patterns, refinement: Refinement) -> nn.Module | None:
        """V+, fitted to the runs that reached the target. None if there are too few."""
        setup = controller.setup
        if refinement.round:
            trial = refinement.trial(controller).trace()
            patterns = patterns.plus(patterns_of(trial, setup.observer, setup.projection.history))
        positive = patterns.where(patterns.label > 0)
        if len(positive.run.unique()) < 2:
            return None
        some = positive.where(self.chance.child("positive").order(len(positive.run))[:POSITIVE_PATTERNS].sort().values)
        value, _ = self._fit_value("positive_value", some, self.settings.value.epochs // 2, some.features)
        return value

    def _with_harmless(
        self, positive_value: nn.Module | None, controller: Controller, refinement: Refinement
    ) -> Controller:
        """The controller with V+, unless that lowers a refined controller's success inside P."""
        if positive_value is None:
            return controller
        escaping = controller.with_networks(controller.setup.networks._replace(positive_value=positive_value))
        does_harm = refinement.round and Result.of(refinement.trial(escaping)).success < refinement.best.success
        return controller if does_harm else escaping
