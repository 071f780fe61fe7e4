"""Training: learn, evaluate on episodes that shaped nothing, report, and save."""

import dataclasses
import shlex
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from tqdm import tqdm

from robolearn.config.schema import Plain
from robolearn.config.training import MethodSettings, TrainSettings
from robolearn.control.controller import Controller
from robolearn.control.cores import own_threads
from robolearn.control.setup import Setup
from robolearn.control.trace import Outcome, Trace
from robolearn.evaluation.diagnosis import failures, value_excess
from robolearn.evaluation.episodes import Evaluation, drive_episodes, simulate
from robolearn.formats.folders import BOARD, Draft, draft, write_atomically
from robolearn.formats.models import load_model
from robolearn.formats.runs import save_run
from robolearn.formats.tensors import packed, unpacked
from robolearn.jobs.finished import NOT_LEARNED, Finished, is_learned
from robolearn.learning.fitting import Fitter
from robolearn.learning.learner import Checkpoint, Learned, Learner
from robolearn.learning.progress import Progress
from robolearn.learning.recipe import Recipe
from robolearn.learning.search.reach import probe_reach
from robolearn.learning.value.committee import CommitteeValues
from robolearn.learning.value.labels import patterns_of
from robolearn.learning.value.refinement import counts_in
from robolearn.learning.value.values import Values
from robolearn.models.robot_model import RobotModel
from robolearn.recipes.choice import recipe_under
from robolearn.report.board import Board, png
from robolearn.report.task_plots import add_reach, paths_figure, training_figures
from robolearn.robot.chance import Chance
from robolearn.runtime.errors import RobolearnError
from robolearn.tasks.checker import check_task
from robolearn.tasks.loading import make_task

EPISODES = 50
CHECKPOINT = "checkpoint.safetensors"
LOG = "train.log"
DIAGNOSIS = "diagnosis.png"


@dataclass(frozen=True)
class Trained(Finished):
    @property
    def learned(self) -> bool:
        return self.status != NOT_LEARNED


@own_threads()
def train(settings: TrainSettings) -> Trained:
    started = time.perf_counter()
    _check_device(settings.device)
    model = _usable_model(settings)
    task = make_task(settings.learned_task, settings.robot, model and model.limits.within(settings.robot.limits))
    check_task(task)
    recipe = recipe_under(settings.method, task)

    with draft(settings.out, "train", settings.task.name, dataclasses.asdict(settings)) as folder:
        with (
            Board(folder.path / BOARD) as board,
            tqdm(total=settings.method.rounds, unit="round", leave=False, disable=None) as bar,
            (folder.path / LOG).open("a") as log,
        ):
            progress = Progress(bar, log)
            try:
                learned = _learn(recipe, settings, model, folder.path / CHECKPOINT, board, progress)
                progress.stage("evaluating")
                trace, evaluation = _evaluate(recipe, learned.controller, settings)
            except KeyboardInterrupt as interrupt:
                interrupt.add_note(f"to resume, repeat the command with out={folder.path}")
                raise
            for name, figure in training_figures(recipe, learned, trace):
                board.image(name, png(figure))
            progress.note(str(evaluation))
            succeeded = is_learned(evaluation.successes, evaluation.episodes)
            advice = None if succeeded else _diagnosed(recipe, settings.method, learned, trace, folder, board)
            success = evaluation.successes / evaluation.episodes
            metrics = {"evaluation/success": success, "evaluation/mean_time": evaluation.mean_time}
            board.hyperparameters(settings, metrics)

        setup = learned.controller.setup
        save_run(folder, settings, setup, learned.exploration)
        results = {
            "physics_steps": learned.physics_steps,
            "imagined_steps": learned.imagined_steps,
            "rounds": learned.rounds,
            "uses_positive_value": setup.networks.positive_value is not None,
            "trained_for_noise": round(setup.noise, 3),
            "seconds": round(time.perf_counter() - started, 2),
            "evaluated_on": "model" if model else "pybullet",
            "evaluation": dataclasses.asdict(evaluation),
            "exploration": _exploration(learned.exploration),
            "first_fit": learned.first_fit._asdict(),
            "failures": failures(setup, trace),
            "advice": advice,
            "value_excess": _excess(setup, trace, refined=learned.rounds > 0),
        }
        folder.finish(results)
        (folder.path / CHECKPOINT).unlink(missing_ok=True)
    summary = _summary(settings, results, evaluation, folder.path)
    return Trained(folder.path, results, summary, 0 if succeeded else NOT_LEARNED)


def _check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, NotImplementedError, ImportError) as error:
        cause, *_ = str(error).splitlines()
        raise RobolearnError(f"device={device} cannot be used: {cause}") from None


def _usable_model(settings: TrainSettings) -> RobotModel | None:
    if not settings.model:
        return None
    model = load_model(settings.model)
    if model.objection and not settings.force:
        raise RobolearnError(
            f"fit advised against {settings.model}: {model.objection}. Give force=true to use it anyway"
        )
    if model.projection.period != (period := settings.robot.period):
        raise RobolearnError(f"{settings.model} is for another robot.period; fit it again with period={period:g}")
    return model


def _learn(
    recipe: Recipe, settings: TrainSettings, model: RobotModel | None, path: Path, board: Board, progress: Progress
) -> Learned:
    """Learn, with a checkpoint at `path`."""
    fitter = Fitter(settings.optimizer, board.log, settings.device)
    values = _values_class(recipe, settings)(settings.value, fitter, recipe.task.discount)
    learner = Learner(recipe, settings, values, model, progress)
    return learner.learn(_checkpoint_at(path), lambda tensors: write_atomically(path, packed(refinement=tensors)))


def _values_class(recipe: Recipe, settings: TrainSettings) -> type[Values]:
    """A committee is bounded to ±1, which the labels of a task that rewards progress are not."""
    if settings.value.name == "rbf_ce":
        from robolearn.baseline.value import RbfValues  # with much of scipy, which takes 0.3 s

        return RbfValues
    if not settings.method.follows_paper:
        return Values
    start = recipe.task.begin(recipe.exploration_starts(1, Chance()))
    return CommitteeValues if recipe.observer().progress(start) is None else Values


def _checkpoint_at(path: Path) -> Checkpoint | None:
    if not path.exists():
        return None
    try:
        checkpoint = unpacked(path.read_bytes())["refinement"]
    except (SafetensorError, KeyError):
        tqdm.write(f"{path} is damaged, so training starts again. The result will be the same.")
        return None
    tqdm.write(f"Resuming {path.parent} after round {counts_in(checkpoint).round}.")
    return checkpoint


def _evaluate(recipe: Recipe, controller: Controller, settings: TrainSettings) -> tuple[Trace, Evaluation]:
    """Fresh episodes, in PyBullet or, for a run that learned from a robot model, inside that."""
    policy = recipe.policy(controller)
    scenario = recipe.scenario()
    seed = Chance(settings.seed, "closing evaluation").seed
    if settings.model:
        batches = [simulate(policy, controller.setup.projection, scenario, seed, range(EPISODES))]
        decision_ms = None
    else:
        batches = list(drive_episodes(policy, scenario, EPISODES, seed))
        decision_ms = batches[0].decision_ms  # of the episode that ran alone
    start = scenario.starts(seed, range(EPISODES))
    trace = Trace.joined([batch.trace for batch in batches]).in_world(start.world, start.context)
    return trace, Evaluation.of(trace.outcome, trace.length, trace.period, decision_ms)


def _diagnosed(
    recipe: Recipe, method: MethodSettings, learned: Learned, trace: Trace, folder: Draft, board: Board
) -> str:
    """Draw what went wrong, and say what to try."""
    effort = "task.paper_runs" if method.follows_paper else "method.rounds"
    reach = probe_reach(learned.controller, learned.starts, effort, Chance("reach"))
    figure = paths_figure(recipe.scenario(), trace.truth, trace.run, trace.outcome, "Evaluation")
    if reach is not None:
        add_reach(figure, reach)
    board.image("diagnosis", folder.write(DIAGNOSIS, png(figure)).read_bytes())
    if not method.follows_paper:
        return "Try more method.rounds or method.steps" if reach is None else reach.advice
    advice = "Try more task.paper_runs" if reach is None else reach.advice
    return f"{advice}. method=refined usually learns more, but its rounds of refinement leave the paper's recipe"


def _exploration(trace: Trace) -> Plain:
    return {
        "runs": len(trace.outcome),
        "successes": int((trace.outcome == Outcome.SUCCESS).sum()),
        "mean_time": round(float(trace.length.double().mean()) * trace.period, 2),
    }


def _excess(setup: Setup, trace: Trace, refined: bool) -> dict[str, float]:
    """V against what each state's episode went on to earn, counted as V's labels are."""
    features, achieved, _ = patterns_of(trace, setup.observer, setup.projection.history)
    if refined:
        achieved = achieved + setup.task.discount**trace.steps_left - 1
    acted = trace.steps_left > 0
    return value_excess(setup.value(features)[acted], achieved[acted])


def _summary(settings: TrainSettings, results: Plain, evaluation: Evaluation, folder: Path) -> str:
    learned = is_learned(evaluation.successes, evaluation.episodes)
    verdict = f"Learned {settings.task.name}" if learned else f"The task {settings.task.name} was not learned"
    in_model = f"In the fitted model {settings.model} (not in PyBullet, not on a robot)"
    lines = [
        f"{verdict} in {results['seconds']:.1f} s, from {results['physics_steps']:,} PyBullet steps"
        f" and {results['imagined_steps']:,} imagined ones.",
        f"{in_model if settings.model else 'In PyBullet'}: {evaluation}.",
    ]
    if not learned:
        lines += [
            f"How it fails: {'; '.join(results['failures'])}.",
            f"{results['advice']}.",
            f"Picture:     {folder / DIAGNOSIS}",
        ]
    lines += [
        f"Run:         {folder}",
        f"Drive it:    python -m robolearn.drive run={shlex.quote(str(folder))}",
        f"TensorBoard: tensorboard --logdir {shlex.quote(str(folder / BOARD))}",
    ]
    return "\n".join(lines)
