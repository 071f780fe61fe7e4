"""One benchmark suite: our rows over several seeds, then the peers, as tables and a plot."""

import dataclasses
import itertools
import json
import math
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from omegaconf import OmegaConf
from tqdm import tqdm

from robolearn.bench.barn import barn_score, cylinder_worlds, read_cylinders
from robolearn.bench.commands import MEASURES, measured
from robolearn.bench.feedback import search_feedback
from robolearn.bench.recording import wander, write_bag
from robolearn.config.bench import BenchSettings
from robolearn.config.commands import DriveSettings
from robolearn.config.composition import compose
from robolearn.config.schema import Plain, build, plain
from robolearn.config.training import train_settings
from robolearn.formats.folders import draft, write_atomically
from robolearn.formats.runs import load_run
from robolearn.formats.simulated import simulated_recipe
from robolearn.jobs.exporting import export_of
from robolearn.jobs.finished import Finished
from robolearn.report.bench_report import race_figure, tables
from robolearn.report.board import png
from robolearn.report.sweep_figure import sweep_figure
from robolearn.runtime.errors import require_extra

RECORDED_SECONDS = 180
OWN_TASKS = Path(__file__).parent.parent / "bench" / "tasks"


def run_suite(settings: BenchSettings) -> Finished:
    """An interrupted suite goes on where it was, if it is given the same settings and `out`."""
    suite = settings.suite
    if suite.recorded:
        require_extra("logs", "rosbags")
    if suite.peers or suite.drivers:
        require_extra("bench", "stable_baselines3", "pytorch_mppi", "onnxruntime")

    with draft(settings.out, "bench", suite.name, dataclasses.asdict(settings)) as folder:
        bench = Bench(settings, folder.path)
        records = bench.our_rows()
        bench.add_feedback(records)
        results = {"suite": suite.name, "rows": records, "peers": bench.peers(records)}
        summary = tables(results)
        folder.write("tables.md", f"{summary}\n".encode())
        if suite.peers and not suite.peer_rows:
            folder.write("race.png", png(race_figure(results)))
        if suite.vary:
            folder.write("sweep.png", png(sweep_figure(suite, records)))
        folder.finish(results)
    return Finished(folder.path, results, f"{summary}\n\nResults: {folder.path}")


class Bench:
    """The work of a suite. Each piece is kept in `folder`, and none is done twice."""

    def __init__(self, settings: BenchSettings, folder: Path) -> None:
        self.settings = settings
        self.suite = settings.suite
        self.folder = folder
        self.drives = _drives(settings) if self.suite.episodes else {}
        self.cylinders = settings.cylinders if self.suite.barn else None
        self.worlds = read_cylinders(self.cylinders) if self.cylinders else []

    def our_rows(self) -> dict[str, list[Plain]]:
        """For each row, a record of each seed's training and drives."""
        settings = self.settings
        seeds = range(settings.seed, settings.seed + self.suite.seeds)
        labels = [label for label in self.suite.trainings if settings.only is None or label in settings.only]
        for seed in seeds if self.suite.recorded else ():
            self._record_and_fit(seed)
        with ThreadPoolExecutor(settings.jobs) as pool:
            pending = {label: [pool.submit(self._train_and_drive, label, seed) for seed in seeds] for label in labels}
            try:
                records = {
                    label: [job.result() for job in tqdm(jobs, label, leave=False, disable=None)]
                    for label, jobs in pending.items()
                }
            finally:
                pool.shutdown(cancel_futures=True)
        for label, row in records.items():
            for record in row:
                record["drives"] |= self._crossings(label, record)
        return records

    def _record_and_fit(self, seed: int) -> None:
        """Record a flawed pioneer into a bag, and fit a model to that alone."""
        bag = self.folder / f"bag-{seed}"
        if not (bag / "metadata.yaml").exists():
            shutil.rmtree(bag, ignore_errors=True)
            robot = train_settings(compose("train", {"robot": self.suite.recorded})).robot
            write_bag(bag, wander(robot, RECORDED_SECONDS, seed))
        measured("fit", [f"log={bag}", f"seed={seed}"], self.folder / f"model-{seed}", 1)

    def _train_and_drive(self, label: str, seed: int) -> Plain:
        name = f"{label}-{seed}"
        threads = 1 if self.settings.jobs > 1 else None
        run = self.folder / name
        if self.settings.trained and Path(self.settings.trained, name, MEASURES).exists():
            run = Path(self.settings.trained, name)
        model = self.folder / f"model-{seed}"
        overrides = [
            each.replace("=RECORDED", f"={model}").replace("OWN_TASKS", str(OWN_TASKS))
            for each in self.suite.trainings[label]
        ]
        trained = measured("train", [*overrides, f"seed={seed}"], run, threads)

        driving = [f"run={run}", f"seed={seed}", f"episodes={self.suite.episodes}", "view=none"]
        commands = {} if self.suite.drivers else self.drives  # with drivers, they are crossings
        driven = {
            drive: measured("drive", [*driving, *more], self.folder / name / f"drive-{drive}", threads)
            for drive, more in commands.items()
        }
        return {"seed": seed, "run": str(run), "train": trained, "drives": driven}

    def _crossings(self, row: str, record: Plain) -> Plain:
        """Each drive with each of the suite's drivers. All but the first run on the first seed alone."""
        seed = record["seed"]
        drivers = self.suite.drivers if seed == self.settings.seed else self.suite.drivers[:1]
        found = {}
        for drive, (place, driver) in itertools.product(self.drives, enumerate(drivers)):
            episodes = (self.suite.peer_episodes if place else None) or self.suite.episodes
            work = partial(self._cross, record, self.drives[drive], driver, episodes)
            found[f"{drive}, {driver}"] = _kept(self.folder / f"{row}-{seed}" / f"{drive}-{driver}.json", work)
        return found

    def _cross(self, record: Plain, overrides: list[str], driver: str, episodes: int) -> Plain:
        from robolearn.bench.crossing import cross  # with the `bench` extra
        from robolearn.bench.stress import stress

        run = load_run(record["run"])
        exported = export_of(run) if driver == "export" else None
        if self.suite.stress:
            return stress(run, episodes, driver, record["seed"], exported)
        drive = _drive_settings(overrides)
        recipe = simulated_recipe(run, drive)
        if not self.cylinders:
            return cross(run, recipe.scenario(drive), episodes, driver, record["seed"], exported)
        chosen = np.linspace(0, len(self.worlds) - 1, min(episodes, len(self.worlds))).round().astype(int).tolist()
        scenario = cylinder_worlds(recipe.task, [self.worlds[index] for index in chosen], drive)
        result = cross(run, scenario, len(chosen), driver, record["seed"], exported)
        return result | {"score": barn_score(self.cylinders, dict(zip(chosen, result["seconds"])))}

    def add_feedback(self, records: dict[str, list[Plain]]) -> None:
        """Add to the first row's drives the steering that a search finds in the robot model of each of its runs."""
        if (drive := self.suite.feedback) is None or drive not in self.drives:
            return
        for record in next(iter(records.values()), []):
            work = partial(self._search_feedback, record, self.drives[drive])
            found = _kept(self.folder / f"feedback-{record['seed']}.json", work)
            record["drives"] |= {f"{drive}, searched steering by {inputs}": each for inputs, each in found.items()}

    def _search_feedback(self, record: Plain, overrides: list[str]) -> Plain:
        run = load_run(record["run"])
        drive = _drive_settings(overrides)
        scenario = simulated_recipe(run, drive).scenario(drive)
        return search_feedback(scenario, run.controller.setup.projection, self.suite.episodes, record["seed"])

    def peers(self, records: dict[str, list[Plain]]) -> dict[str, list[Plain]]:
        """For each model-free learner, its learning curve on each of its seeds."""
        suite = self.suite
        labels = [label for label in suite.peer_rows or list(records)[:1] if label in records]
        found: dict[str, list[Plain]] = {}
        for label, (peer, seeds) in itertools.product(labels, suite.peers.items()):
            name = f"{peer}-{label}" if suite.peer_rows else peer
            for record in tqdm(records[label][:seeds], peer, leave=False, disable=None):
                kept = _kept(self.folder / f"{name}-{record['seed']}.json", partial(self._learn, peer, record))
                found.setdefault(name, []).append(kept)
        return found

    def _learn(self, peer: str, record: Plain) -> Plain:
        from robolearn.bench.peers import learning_curve  # with the `bench` extra

        ours = record["train"]
        seconds = (self.suite.peer_time or math.inf) * ours["process_seconds"]
        points = learning_curve(peer, load_run(record["run"]), record["seed"], self.suite.peer_steps, seconds)
        curve = [point._asdict() for point in points]
        if peer == "dqn_in_p":  # its robot steps are those that P was fitted to
            curve = [point | {"steps": ours["physics_steps"], "imagined_steps": point["steps"]} for point in curve]
        return {"seed": record["seed"], "curve": curve}


def _drive_settings(overrides: list[str]) -> DriveSettings:
    return build(DriveSettings, plain(OmegaConf.from_dotlist(overrides)))


def _drives(settings: BenchSettings) -> dict[str, list[str]]:
    """The suite's drives, with those that name MAP or RECORDING repeated for each file."""
    files = {"MAP": settings.maps or ["sample"], "RECORDING": settings.recordings or []}
    drives = {}
    for label, overrides in (settings.suite.drives or {"default": []}).items():
        if settings.drives is not None and label not in settings.drives:
            continue
        mark = next((mark for mark in files if any(mark in each for each in overrides)), None)
        if mark is None:
            drives[label] = list(overrides)
            continue
        for number, file in enumerate(files[mark], 1):  # numbered, as many maps are called map.yaml
            drives[f"{label}-{number}-{Path(file).stem}"] = [each.replace(mark, file) for each in overrides]
    return drives


def _kept(path: Path, work: Callable[[], Plain]) -> Plain:
    """The result of slow `work` as JSON has it, done only if `path` does not hold it yet."""
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, json.dumps(work()).encode())
    return json.loads(path.read_bytes())
