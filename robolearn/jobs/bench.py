"""One benchmark suite: our rows over several seeds, then the peers, as tables and a plot."""

import dataclasses
import json
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tqdm import tqdm

from robolearn.bench.barn import read_cylinders
from robolearn.bench.commands import measured
from robolearn.bench.recording import wander, write_bag
from robolearn.config.bench import BenchSettings
from robolearn.config.composition import compose
from robolearn.config.training import train_settings
from robolearn.errors import require_extra
from robolearn.formats.folders import draft, write_atomically
from robolearn.formats.runs import load_run
from robolearn.jobs.finished import Finished
from robolearn.report.bench_report import race_figure, tables
from robolearn.report.board import png

RECORDED_SECONDS = 180
Record = dict[str, Any]


def run_suite(settings: BenchSettings) -> Finished:
    """An interrupted suite goes on where it was, if it is given the same settings and `out`."""
    suite = settings.suite
    if suite.recorded:
        require_extra("logs", "rosbags")
    if suite.peers or settings.cylinders:
        require_extra("bench", "stable_baselines3", "pytorch_mppi", "onnxruntime")
    worlds = read_cylinders(settings.cylinders) if settings.cylinders else []
    rows = {
        label: overrides for label, overrides in suite.rows.items() if settings.only is None or label in settings.only
    }
    drives = suite.drives or ({} if worlds else {"default": []})
    if suite.name == "maps":
        files = enumerate(settings.maps or ["sample"], 1)  # numbered, as many maps are called map.yaml
        drives = {f"{number}-{Path(file).stem}": [f"map={file}"] for number, file in files}
    seeds = range(settings.seed, settings.seed + suite.seeds)

    with draft(settings.out, "bench", suite.name, dataclasses.asdict(settings)) as folder:

        def ours(label: str, seed: int) -> Record:
            run, threads = folder.path / f"{label}-{seed}", 1 if settings.jobs > 1 else None
            overrides = [each.replace("=RECORDED", f"={folder.path / f'model-{seed}'}") for each in rows[label]]
            trained = measured("train", [*overrides, f"seed={seed}"], run, threads)
            driving = [f"run={run}", f"seed={seed}", f"episodes={suite.episodes}", "view=none"]
            driven = {
                name: measured("drive", [*driving, *more], run / f"drive-{name}", threads)
                for name, more in drives.items()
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
        results = {"suite": suite.name, "rows": records, "peers": _peers(settings, records, folder.path), "mppi": {}}
        if worlds:
            results["mppi"] = _cross(records, worlds, suite.mppi, folder.path)
        summary = tables(results)
        folder.write("tables.md", f"{summary}\n".encode())
        if suite.peers:
            folder.write("race.png", png(race_figure(results)))
        folder.finish(results)
    return Finished(folder.path, results, f"{summary}\n\nResults: {folder.path}")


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
        write_atomically(path, json.dumps(work(*arguments), default=dataclasses.asdict).encode())
    return json.loads(path.read_bytes())


def _peers(settings: BenchSettings, records: dict[str, list[Record]], folder: Path) -> dict[str, list[Record]]:
    suite = settings.suite
    found: dict[str, list[Record]] = {}
    for peer, seeds in suite.peers.items():
        from robolearn.bench.peers import Point, learning_curve

        for record in tqdm(next(iter(records.values()))[:seeds], peer, leave=False, disable=None):
            run, seed = load_run(record["run"]), record["seed"]
            dynamics = run.controller.projection if peer == "dqn_in_p" else None
            arguments = peer, run.settings.task.name, seed, suite.peer_steps, dynamics
            curve = [
                Point(*point)._asdict() for point in _kept(folder / f"{peer}-{seed}.json", learning_curve, *arguments)
            ]
            if dynamics is not None:  # its robot steps are those that P was fitted to
                curve = [
                    point | {"steps": record["train"]["physics_steps"], "imagined_steps": point["steps"]}
                    for point in curve
                ]
            found.setdefault(peer, []).append({"seed": seed, "curve": curve})
    return found


def _cross(records: dict[str, list[Record]], worlds: list, mppi: bool, folder: Path) -> dict[str, Record]:
    """Add the cylinder worlds to our records' drives, and return MPPI's results with the robot of each row."""
    from robolearn.bench.crossing import cross

    found = {}
    for label, each in records.items():
        for record in each:
            for name, learned in (("cylinders", True), ("cylinders, V at zero", False)):
                path = Path(record["run"], f"cylinders-{learned}.json")
                record["drives"][name] = _kept(path, cross, load_run(record["run"]), worlds, learned)
        for kind in ("our P", "ideal kinematics") if mppi else ():
            arguments = load_run(each[0]["run"]), worlds, kind == "our P"
            found[f"{label}: MPPI, {kind}"] = _kept(
                folder / f"mppi-{label}-{kind[:3]}.json", cross_with_mppi, *arguments
            )
    return found
