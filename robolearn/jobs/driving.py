"""Driving a finished run in PyBullet."""

import dataclasses
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import torch
from tqdm import tqdm

from robolearn.config.commands import DriveSettings
from robolearn.config.composition import compose
from robolearn.config.robot import RobotSettings
from robolearn.config.training import train_settings
from robolearn.control.cores import own_threads
from robolearn.evaluation.diagnosis import failure_counts, in_words
from robolearn.evaluation.episodes import Batch, Evaluation, drive_episodes, simulate
from robolearn.evaluation.opponents import Guess, estimate_errors, guesses_in_words
from robolearn.formats import trajectories
from robolearn.formats.folders import draft, newest
from robolearn.formats.runs import Run, load_run
from robolearn.formats.simulated import simulated_recipe
from robolearn.jobs.finished import Finished
from robolearn.physics.simulator import Simulator
from robolearn.report.animation import Recorder
from robolearn.report.window import Window, has_display
from robolearn.robot.chance import Chance
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.estimation.robot import RobotReport
from robolearn.tasks.scenario import Scenario

ANIMATION = "drive.gif"


class Tally:
    """Sums up batches of episodes as they come. It keeps only the `first`, which is a single episode."""

    first: Batch

    def __init__(self, speed: float) -> None:
        self._speed = speed
        self._outcomes: list[int] = []
        self._lengths: list[int] = []
        self.failures: Counter[str] = Counter()
        self.stops: Counter[str] = Counter()
        self.guesses: list[Guess] = []

    @property
    def episodes(self) -> int:
        return len(self._outcomes)

    def add(self, batch: Batch) -> None:
        if not self.episodes:
            self.first = batch
        self._outcomes += batch.trace.outcome.tolist()
        self._lengths += batch.trace.length.tolist()
        self.failures += failure_counts(batch.trace, self._speed)
        self.stops += batch.stops
        self.guesses += batch.guesses

    def evaluation(self) -> Evaluation:
        period = self.first.trace.period
        return Evaluation.of(torch.tensor(self._outcomes), torch.tensor(self._lengths), period, self.first.decision_ms)

    def in_words(self) -> list[str]:
        lines = [f"{self.evaluation()}. A decision took {self.first.decision_ms:.2f} ms."]
        if self.failures:
            lines.append(f"How it fails: {'; '.join(in_words(self.failures, self.episodes))}.")
        if self.stops:
            lines.append(f"The control loop stopped the robot as: {', '.join(self.stops)}.")
        if self.first.estimate is not None:
            lines.append(f"Estimated in the first episode: {_estimate_in_words(self.first.estimate)}.")
        return lines + guesses_in_words(self.guesses)


@own_threads()
def drive(settings: DriveSettings) -> Finished:
    view = _view(settings.view)
    run = load_run(settings.run or _newest_run(), settings.task.get("source"))
    if settings.opponent != "estimated" and not run.recipe.task.hidden_context():
        raise RobolearnError(f"opponent={settings.opponent} needs a run that was trained against a range of opponents")
    if settings.zero_value:
        run = run._replace(controller=run.controller.without_value())
    scenario = simulated_recipe(run, settings).scenario(settings)
    _say_differences(run.settings.robot, scenario.task.robot)
    recorder = Recorder(run.recipe.pictured_with_ball) if view == "gif" else None
    if view == "gui":
        batches = _watched(run, scenario, settings)
    else:
        batches = drive_episodes(run.policy(), scenario, settings.episodes, settings.seed, recorder)

    with draft(settings.out, "drive", run.settings.task.name, dataclasses.asdict(settings)) as folder:
        tally = Tally(scenario.task.speed)
        bar = tqdm(total=settings.episodes, unit="episode", leave=False, disable=None)
        with bar, (folder.path / "trajectories.csv").open("w") as table:
            table.write(trajectories.HEADER)
            for batch in batches:
                trajectories.write_rows(table, batch.trace, tally.episodes, scenario.origin)
                tally.add(batch)
                bar.update(len(batch.trace.length))
        lines = [*tally.in_words(), f"Results:   {folder.path}"]
        if recorder is not None:
            gif = recorder.gif(scenario, tally.first.trace.in_world(scenario.starts(settings.seed, [0]).world))
            lines.append(f"Animation: {folder.write(ANIMATION, gif)}")
        results = dataclasses.asdict(tally.evaluation()) | {
            "failures": dict(tally.failures),
            "stops": dict(tally.stops),
            "estimate": tally.first.estimate,
            "opponent_errors": estimate_errors(tally.guesses),
            "run": str(run.folder),
        }
        folder.finish(results)
    return Finished(folder.path, results, "\n".join(lines))


def _say_differences(trained: RobotSettings, simulated: RobotSettings) -> None:
    old = vars(trained)
    changes = [
        f"{key} {old[key]} → {new}" for key, new in vars(simulated).items() if new != old[key] and key != "lidar"
    ]
    if changes:
        print(f"The simulated robot differs from the one in the run's settings: {', '.join(changes)}.", file=sys.stderr)


def _estimate_in_words(estimate: RobotReport) -> str:
    gains = "/".join(f"{gain:.2f}" for gain in estimate["gain"].values())
    limits = "/".join("unlimited" if limit is None else f"{limit:.2f}" for limit in estimate["acceleration"].values())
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


def _watched(run: Run, scenario: Scenario, settings: DriveSettings) -> Iterator[Batch]:
    policy = run.policy()
    with Simulator(scenario, Chance(), window=True) as simulator:
        for episode in range(settings.episodes):
            with Window(simulator) as window:
                yield simulate(policy, simulator, scenario, settings.seed, range(episode, episode + 1), window)
