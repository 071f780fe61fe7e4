"""One benchmark suite: our rows over several seeds, then the peers, as tables and a plot."""

import dataclasses
import itertools
import json
import math
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

import numpy as np
from omegaconf import OmegaConf
from tqdm import tqdm

from robolearn.bench.barn import barn_score, cylinder_worlds, read_cylinders
from robolearn.bench.commands import measured
from robolearn.bench.recording import wander, write_bag
from robolearn.config.bench import BenchSettings
from robolearn.config.commands import DriveSettings
from robolearn.config.composition import compose
from robolearn.config.schema import build
from robolearn.config.training import train_settings
from robolearn.errors import require_extra
from robolearn.formats.folders import MANIFEST, draft, write_atomically
from robolearn.formats.runs import load_run
from robolearn.jobs.driving import simulated_task
from robolearn.jobs.finished import Finished
from robolearn.report.bench_report import race_figure, tables
from robolearn.report.board import png

RECORDED_SECONDS = 180
OWN_TASKS = Path(__file__).parent.parent / "bench" / "tasks"
Record = dict[str, Any]


def run_suite(settings: BenchSettings) -> Finished:
    """An interrupted suite goes on where it was, if it is given the same settings and `out`."""
    suite = settings.suite
    if suite.recorded:
        require_extra("logs", "rosbags")
    if suite.peers or suite.drivers:
        require_extra("bench", "stable_baselines3", "pytorch_mppi", "onnxruntime")
    worlds = read_cylinders(cast(str, settings.cylinders)) if suite.barn else []
    rows = {
        label: overrides for label, overrides in suite.rows.items() if settings.only is None or label in settings.only
    }
    drives, seeds = _drives(settings), range(settings.seed, settings.seed + suite.seeds)

    with draft(settings.out, "bench", suite.name, dataclasses.asdict(settings)) as folder:

        def ours(label: str, seed: int) -> Record:
            name, threads = f"{label}-{seed}", 1 if settings.jobs > 1 else None
            earlier = settings.trained and Path(settings.trained, name, MANIFEST).exists()
            run = Path(settings.trained or "", name) if earlier else folder.path / name
            overrides = [
                each.replace("=RECORDED", f"={folder.path / f'model-{seed}'}").replace("OWN_TASKS", str(OWN_TASKS))
                for each in rows[label]
            ]
            trained = measured("train", [*overrides, f"seed={seed}"], run, threads)
            driving = [f"run={run}", f"seed={seed}", f"episodes={suite.episodes}", "view=none"]
            driven = {
                drive: measured("drive", [*driving, *more], folder.path / name / f"drive-{drive}", threads)
                for drive, more in ({} if suite.drivers else drives).items()
            }
            return {"seed": seed, "run": str(run), "train": trained, "drives": driven}

        for seed in seeds if suite.recorded else ():
            _record_and_fit(suite.recorded, seed, folder.path)
        with ThreadPoolExecutor(settings.jobs) as pool:
            pending = {label: [pool.submit(ours, label, seed) for seed in seeds] for label in rows}
            try:
                records = {
                    label: [each.result() for each in tqdm(jobs, label, leave=False, disable=None)]
                    for label, jobs in pending.items()
                }
            finally:
                pool.shutdown(cancel_futures=True)
        for label, each in records.items():
            for record in each:
                record["drives"] |= _crossings(
                    settings, record, drives, worlds, folder.path / f"{label}-{record['seed']}"
                )
        results = {"suite": suite.name, "rows": records, "peers": _peers(settings, records, folder.path)}
        summary = tables(results)
        folder.write("tables.md", f"{summary}\n".encode())
        if suite.peers and not suite.peer_rows:
            folder.write("race.png", png(race_figure(results)))
        folder.finish(results)
    return Finished(folder.path, results, f"{summary}\n\nResults: {folder.path}")


def _drives(settings: BenchSettings) -> dict[str, list[str]]:
    """The suite's drives, with those that name MAP or RECORDING repeated for each file."""
    drives = {}
    for label, overrides in (settings.suite.drives or {"default": []}).items():
        if settings.drives is not None and label not in settings.drives:
            continue
        mark = next((mark for mark in ("MAP", "RECORDING") if any(mark in each for each in overrides)), "")
        files = {"MAP": settings.maps or ["sample"], "RECORDING": settings.recordings or [], "": [""]}[mark]
        for number, file in enumerate(files, 1):  # numbered, as many maps are called map.yaml
            name = f"{label}-{number}-{Path(file).stem}" if mark else label
            drives[name] = [each.replace(mark, file) if mark else each for each in overrides]
    return drives


def _record_and_fit(flaws: dict[str, Any], seed: int, folder: Path) -> None:
    """Record a flawed pioneer into a bag, and fit a model to that alone."""
    bag = folder / f"bag-{seed}"
    if not (bag / "metadata.yaml").exists():
        shutil.rmtree(bag, ignore_errors=True)
        write_bag(bag, wander(train_settings(compose("train", {"robot": flaws})).robot, RECORDED_SECONDS, seed))
    measured("fit", [f"log={bag}", f"seed={seed}"], folder / f"model-{seed}", 1)


def _kept(path: Path, work: Callable[..., Any], *arguments: Any) -> Any:
    """The result of slow `work` as JSON has it, done only if `path` does not hold it yet."""
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, json.dumps(work(*arguments)).encode())
    return json.loads(path.read_bytes())


def _peers(settings: BenchSettings, records: dict[str, list[Record]], folder: Path) -> dict[str, list[Record]]:
    suite, found = settings.suite, dict[str, list[Record]]()
    labels = [label for label in suite.peer_rows or list(records)[:1] if label in records]
    for label, (peer, seeds) in itertools.product(labels, suite.peers.items()):
        from robolearn.bench.peers import Point, learning_curve

        for record in tqdm(records[label][:seeds], peer, leave=False, disable=None):
            run, seed, name = load_run(record["run"]), record["seed"], f"{peer}-{label}" if suite.peer_rows else peer
            seconds = (suite.peer_time or math.inf) * record["train"]["process_seconds"]
            points = _kept(folder / f"{name}-{seed}.json", learning_curve, peer, run, seed, suite.peer_steps, seconds)
            curve = [Point(*point)._asdict() for point in points]
            if peer == "dqn_in_p":  # its robot steps are those that P was fitted to
                curve = [
                    point | {"steps": record["train"]["physics_steps"], "imagined_steps": point["steps"]}
                    for point in curve
                ]
            found.setdefault(name, []).append({"seed": seed, "curve": curve})
    return found


def _crossings(
    settings: BenchSettings, record: Record, drives: dict[str, list[str]], worlds: list, folder: Path
) -> Record:
    """Each drive with each of the suite's drivers. All but the first run on the first seed alone."""
    suite, found = settings.suite, {}
    drivers = suite.drivers if record["seed"] == settings.seed else suite.drivers[:1]
    for (label, overrides), driver in itertools.product(drives.items(), drivers):
        from robolearn.bench.crossing import cross

        run, values = load_run(record["run"]), cast(dict, OmegaConf.to_container(OmegaConf.from_dotlist(overrides)))
        drive = build(DriveSettings, values)
        task = simulated_task(run, drive)
        episodes = min(
            suite.episodes if driver == drivers[0] else suite.peer_episodes or suite.episodes,
            len(worlds) or suite.episodes,
        )
        chosen = np.linspace(0, len(worlds) - 1, episodes).round().astype(int).tolist()
        scenario = cylinder_worlds(task, [worlds[index] for index in chosen], drive) if worlds else task.scenario(drive)
        result = _kept(folder / f"{label}-{driver}.json", cross, run, scenario, episodes, driver, record["seed"])
        if worlds:
            result["score"] = barn_score(cast(str, settings.cylinders), dict(zip(chosen, result["seconds"])))
        found[f"{label}, {driver}"] = result
    return found
