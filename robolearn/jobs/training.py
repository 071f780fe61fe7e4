"""Training: learn, evaluate on episodes that shaped nothing, report, and save."""

import dataclasses
import shlex
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from tqdm import tqdm

from robolearn.config.training import TrainSettings
from robolearn.control.controller import Controller
from robolearn.control.cores import own_threads
from robolearn.control.policy import Policy
from robolearn.control.rollout import Trace
from robolearn.errors import RobolearnError
from robolearn.evaluation.diagnosis import failures, value_excess
from robolearn.evaluation.episodes import Evaluation, drive_episodes, simulate
from robolearn.formats.folders import BOARD, Draft, draft, write_atomically
from robolearn.formats.models import load_model
from robolearn.formats.runs import save_run
from robolearn.formats.tensors import packed, unpacked
from robolearn.jobs.finished import ENOUGH_SUCCESS, NOT_LEARNED, Finished
from robolearn.learning.fitting import Fitter
from robolearn.learning.labels import patterns_of
from robolearn.learning.learner import Learned, Learner
from robolearn.learning.progress import Progress
from robolearn.learning.reach import probe_reach
from robolearn.learning.value import Values
from robolearn.models.robot_model import RobotModel
from robolearn.report.board import Board, png
from robolearn.report.task_plots import add_reach, paths_figure, training_figures
from robolearn.robot.chance import Chance
from robolearn.tasks.base import Task
from robolearn.tasks.checker import check_task
from robolearn.tasks.loading import make_task

EPISODES = 50
CHECKPOINT, LOG, DIAGNOSIS = "checkpoint.safetensors", "train.log", "diagnosis.png"


@dataclass(frozen=True)
class Trained(Finished):
    @property
    def learned(self) -> bool:
        return self.status != NOT_LEARNED


@own_threads()
def train(settings: TrainSettings) -> Trained:
    started = time.perf_counter()
    _check_device(settings.device)
    model = load_model(settings.model) if settings.model else None
    if model and model.objection and not settings.force:
        raise RobolearnError(
            f"fit advised against {settings.model}: {model.objection}. Give force=true to use it anyway"
        )
    if model and model.projection.period != (period := settings.robot.period):
        raise RobolearnError(f"{settings.model} is for another robot.period; fit it again with period={period:g}")
    task = make_task(settings.learned_task, settings.robot, model and model.limits.within(settings.robot.limits))
    check_task(task)
    with draft(settings.out, "train", settings.task.name, dataclasses.asdict(settings)) as folder:
        with (
            Board(folder.path / BOARD) as board,
            tqdm(total=settings.method.rounds, unit="round", leave=False, disable=None) as bar,
            (folder.path / LOG).open("a") as log,
        ):
            progress = Progress(bar, log)
            try:
                learned = _learn(task, settings, model, folder, board, progress)
                progress.stage("evaluating")
                controller = learned.controller
                trace, evaluation = _evaluate(controller, settings, model is not None)
            except KeyboardInterrupt as interrupt:
                interrupt.add_note(f"to resume, repeat the command with out={folder.path}")
                raise
            for name, figure in training_figures(learned, trace):
                board.image(name, png(figure))
            success = evaluation.successes / evaluation.episodes
            progress.note(str(evaluation))
            advice = None if success >= ENOUGH_SUCCESS else _diagnosed(learned, trace, folder, board)
            board.hyperparameters(
                settings, {"evaluation/success": success, "evaluation/mean_time": evaluation.mean_time}
            )
        save_run(folder, settings, learned.controller, learned.exploration)
        faults = failures(controller, trace)
        results = {
            "physics_steps": learned.physics_steps,
            "imagined_steps": learned.imagined_steps,
            "rounds": learned.rounds,
            "uses_positive_value": controller.positive_value is not None,
            "trained_for_noise": round(controller.noise, 3),
            "seconds": round(time.perf_counter() - started, 2),
            "evaluated_on": "model" if model else "pybullet",
            "evaluation": dataclasses.asdict(evaluation),
            "first_fit": learned.first_fit,
            "failures": faults,
            "advice": advice,
            "value_excess": _excess(controller, trace, refined=learned.rounds > 0),
        }
        folder.finish(results)
        (folder.path / CHECKPOINT).unlink(missing_ok=True)
    summary = _summary(settings, results, evaluation, folder.path)
    return Trained(folder.path, results, summary, 0 if success >= ENOUGH_SUCCESS else NOT_LEARNED)


def _check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, NotImplementedError, ImportError) as error:
        raise RobolearnError(f"device={device} cannot be used: {str(error).splitlines()[0]}") from None


def _learn(
    task: Task, settings: TrainSettings, model: RobotModel | None, folder: Draft, board: Board, progress: Progress
) -> Learned:
    kind = Values
    if settings.value.name == "rbf_ce":
        from robolearn.baseline.value import RbfValues  # with much of scipy, which takes 0.3 s

        kind = RbfValues
    values = kind(settings.value, Fitter(settings.optimizer, board.log, settings.device), task.discount)
    path = folder.path / CHECKPOINT
    try:
        checkpoint = unpacked(path.read_bytes())["refinement"] if path.exists() else None
    except (SafetensorError, KeyError):
        tqdm.write(f"{path} is damaged, so training starts again. The result will be the same.")
        checkpoint = None
    if checkpoint is not None:
        tqdm.write(f"Resuming {folder.path} after round {int(checkpoint['counts'][0])}.")
    learner = Learner(task, settings, values, model, progress)
    return learner.learn(checkpoint, lambda tensors: write_atomically(path, packed(refinement=tensors)))


def _evaluate(controller: Controller, settings: TrainSettings, in_model: bool) -> tuple[Trace, Evaluation]:
    """Fresh episodes, in PyBullet or inside P."""
    scenario, seed = controller.task.scenario(), Chance(settings.seed, "closing evaluation").seed
    if in_model:
        batches = [simulate(Policy(controller), controller.projection, scenario, seed, range(EPISODES))]
    else:
        batches = list(drive_episodes(controller, scenario, EPISODES, seed))
    start, decision_ms = scenario.starts(seed, range(EPISODES)), None if in_model else round(batches[0].decision_ms, 3)
    trace = Trace.joined([batch.trace for batch in batches]).in_world(start.world, start.context)
    return trace, Evaluation.of(trace.outcome, trace.length, trace.period, decision_ms)


def _diagnosed(learned: Learned, trace: Trace, folder: Draft, board: Board) -> str:
    """Draw what went wrong, and say what to try."""
    task, reach = learned.controller.task, probe_reach(learned.controller, learned.starts, Chance("reach"))
    figure = paths_figure(task, trace.truth, trace.run, trace.outcome, "Evaluation")
    if reach is not None:
        add_reach(figure, reach)
    board.image("diagnosis", folder.write(DIAGNOSIS, png(figure)).read_bytes())
    return "Try more method.rounds or method.steps" if reach is None else reach.advice


def _excess(controller: Controller, trace: Trace, refined: bool) -> dict[str, float]:
    """V against what each state's episode went on to earn, counted as V's labels are."""
    task = controller.task
    features, achieved, _ = patterns_of(trace, task, controller.projection.history)
    if refined:
        achieved = achieved + task.discount ** (trace.length[trace.run] - trace.step) - 1
    acted = trace.step < trace.length[trace.run]
    return value_excess(controller.value(features)[0][acted], achieved[acted])


def _summary(settings: TrainSettings, results: dict, evaluation: Evaluation, folder: Path) -> str:
    name, learned = settings.task.name, evaluation.successes >= ENOUGH_SUCCESS * evaluation.episodes
    where = (
        f"In the fitted model {settings.model} (not in PyBullet, not on a robot)" if settings.model else "In PyBullet"
    )
    lines = [
        f"Learned {name}" if learned else f"The task {name} was not learned",
        f"{where}: {evaluation}.",
        *(
            []
            if learned
            else [
                f"How it fails: {'; '.join(results['failures'])}.",
                f"{results['advice']}.",
                f"Picture:     {folder / DIAGNOSIS}",
            ]
        ),
        f"Run:         {folder}",
        f"Drive it:    python -m robolearn.drive run={shlex.quote(str(folder))}",
        f"TensorBoard: tensorboard --logdir {shlex.quote(str(folder / BOARD))}",
    ]
    lines[0] += (
        f" in {results['seconds']:.1f} s, from {results['physics_steps']:,} PyBullet steps"
        f" and {results['imagined_steps']:,} imagined ones."
    )
    return "\n".join(lines)
