"""Driving a finished run in PyBullet."""

import dataclasses
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from robolearn.config.commands import DriveSettings
from robolearn.config.composition import compose
from robolearn.config.robot import RobotSettings
from robolearn.config.schema import build
from robolearn.config.task import task_settings
from robolearn.config.training import train_settings
from robolearn.control.cores import own_threads
from robolearn.control.policy import Policy
from robolearn.errors import RobolearnError
from robolearn.evaluation.diagnosis import failure_counts, in_words
from robolearn.evaluation.episodes import Batch, Evaluation, drive_episodes, simulate
from robolearn.formats import trajectories
from robolearn.formats.folders import draft, newest
from robolearn.formats.runs import Run, load_run
from robolearn.jobs.finished import Finished
from robolearn.physics.simulator import Simulator
from robolearn.report.animation import Recorder
from robolearn.report.window import Window, has_display
from robolearn.robot.chance import Chance
from robolearn.tasks.base import Task
from robolearn.tasks.loading import make_task
from robolearn.tasks.scenario import Scenario

ANIMATION = "drive.gif"


@own_threads()
def drive(settings: DriveSettings) -> Finished:
    view = _view(settings.view)
    run = load_run(settings.run or _newest_run(), settings.task.get("source"))
    scenario = simulated_task(run, settings).scenario(settings)
    trained, simulated = (dataclasses.asdict(each) for each in (run.settings.robot, scenario.task.robot))
    if changes := [
        f"{key} {trained[key]} → {new}" for key, new in simulated.items() if new != trained[key] and key != "lidar"
    ]:
        print(f"The simulated robot differs from the one in the run's settings: {', '.join(changes)}.", file=sys.stderr)
    recorder = Recorder() if view == "gif" else None
    if view == "gui":
        batches = _watched(run, scenario, settings)
    else:
        batches = drive_episodes(run.controller, scenario, settings.episodes, settings.seed, recorder)
    with draft(settings.out, "drive", run.settings.task.name, dataclasses.asdict(settings)) as folder:
        outcomes: list[int] = []
        lengths: list[int] = []
        faults, stops = Counter[str](), Counter[str]()
        bar = tqdm(total=settings.episodes, unit="episode", leave=False, disable=None)
        with bar, (folder.path / "trajectories.csv").open("w") as table:
            table.write(trajectories.HEADER)
            for batch in batches:
                if not outcomes:
                    first = batch
                trajectories.write_rows(table, batch.trace, len(outcomes), scenario.origin)
                outcomes += batch.trace.outcome.tolist()
                stops += batch.stops
                lengths += batch.trace.length.tolist()
                faults += failure_counts(batch.trace, scenario.task.speed)
                bar.update(len(batch.trace.length))
        evaluation = Evaluation.of(
            torch.tensor(outcomes), torch.tensor(lengths), first.trace.period, round(first.decision_ms, 3)
        )
        lines = [f"{evaluation}. A decision took {first.decision_ms:.2f} ms."]
        lines += [f"How it fails: {'; '.join(in_words(faults, settings.episodes))}."] * bool(faults)
        lines += [f"The control loop stopped the robot as: {', '.join(stops)}."] * bool(stops)
        lines.append(f"Estimated in the first episode: {_in_words(first.estimate)}.")
        lines.append(f"Results:   {folder.path}")
        if recorder is not None:
            gif = recorder.gif(scenario, first.trace.in_world(scenario.starts(settings.seed, [0]).world))
            lines.append(f"Animation: {folder.write(ANIMATION, gif)}")
        results = dataclasses.asdict(evaluation) | {
            "failures": dict(faults),
            "stops": dict(stops),
            "estimate": first.estimate,
            "run": str(run.folder),
        }
        folder.finish(results)
    return Finished(folder.path, results, "\n".join(lines))


def _in_words(estimate: dict[str, Any]) -> str:
    gains, limits = (
        "/".join("unlimited" if each is None else f"{each:.2f}" for each in estimate[key].values())
        for key in ("gain", "acceleration")
    )
    return f"delay {estimate['delay']:.2f} s; for speed/turn rate, gain {gains} and acceleration {limits}"


def _view(asked: str) -> str:
    if asked in ("gif", "none"):
        return asked
    if has_display():
        return "gui"
    if asked == "gui":
        raise RobolearnError("view=gui needs a display with OpenGL, and there is none; use view=gif")
    return "gif"


def _newest_run() -> Path:
    if (folder := newest("train")) is not None:
        print(f"Driving the newest run, {folder}.")
        return folder
    from robolearn.jobs.training import train  # with TensorBoard and matplotlib, which driving does not need

    print("There is no finished run under outputs/, so the corridor is trained first.")
    trained = train(train_settings(compose("train", {})))
    print(trained.summary)
    return trained.folder


def simulated_task(run: Run, settings: DriveSettings) -> Task:
    """The task as it is simulated: the run's own, with the overrides applied."""
    stored, trained = run.settings, dataclasses.asdict(run.settings.robot)
    another = settings.robot.keys() >= {"mass", "wheel_radius", "track"}  # a whole robot file, not single values
    changed = ({"width": 0} if "footprint" in settings.robot else {}) | settings.robot  # not the old footprint's width
    if isinstance(lidar := settings.robot.get("lidar"), dict):
        changed["lidar"] = trained["lidar"] | lidar
    robot = build(RobotSettings, settings.robot if another else trained | changed, "robot.")
    if robot.period != stored.robot.period:
        raise RobolearnError(f"this run learned robot.period={stored.robot.period:g}; train again for another")
    options = stored.task.options | settings.task.get("options", {})
    if unknown := options.keys() - stored.task.options.keys():
        raise RobolearnError(f"unknown setting 'task.options.{min(unknown)}'")
    task = task_settings(dataclasses.asdict(stored.task) | settings.task | {"options": options})
    if task.name != stored.task.name:
        raise RobolearnError(f"this run learned {stored.task.name}, and cannot drive {task.name}")
    return make_task(task, robot, run.controller.task.limits)


def _watched(run: Run, scenario: Scenario, settings: DriveSettings) -> Iterator[Batch]:
    with Simulator(scenario, Chance(), window=True) as simulator:
        for episode in range(settings.episodes):
            with Window(simulator) as window:
                yield simulate(
                    Policy(run.controller), simulator, scenario, settings.seed, range(episode, episode + 1), window
                )
