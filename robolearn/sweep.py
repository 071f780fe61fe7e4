"""Sweeps. Each job leaves a record beside its folder, wherever it ran, and the records become the closing table."""

import json
import os
import statistics
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from hydra.conf import HydraConf

from robolearn.config.schema import Plain
from robolearn.formats.folders import write_atomically
from robolearn.runtime.errors import RobolearnError

FIGURES = {"success": min, "mean_time": max, "physics_steps": max, "seconds": max, "error_2s": max, "mse": max}
"""What the table shows where the jobs report it, and how to find the worst."""


def prepare(folder: Path) -> None:
    """Refuse a folder that holds anything, before Hydra writes into it."""
    if "${" in str(folder):
        raise RobolearnError(f"Hydra cannot sweep into {folder}, as its name holds '${{'; choose another out=")
    if folder.exists() and any(folder.iterdir()):
        raise RobolearnError(f"{folder} is not empty; a sweep needs a new folder as out=")


def run_job(hydra: HydraConf, job: Callable[[], tuple[int, Plain]]) -> None:
    """Run one job. Whatever goes wrong is recorded, and leaves the other jobs running."""
    if "BasicLauncher" not in hydra.launcher._target_:  # jobs run side by side, so each keeps to its own cores
        os.environ["OMP_NUM_THREADS"] = str(getattr(hydra.launcher, "cpus_per_task", None) or 1)
    path = Path(hydra.runtime.output_dir).with_name(f"job-{hydra.job.num}.json")
    overrides = [each.lstrip("+") for each in hydra.overrides.task if not each.startswith("++out=")]
    record = {"number": hydra.job.num, "overrides": overrides, "status": 1, "error": "it was killed"}
    write_atomically(path, json.dumps(record).encode())
    try:
        status, results = job()
        record |= {"status": status, "error": None, "results": results}
    except Exception as error:
        if not isinstance(error, RobolearnError | OSError):
            traceback.print_exc()
        record["error"] = " ".join(str(error).split())
    write_atomically(path, json.dumps(record).encode())


def _figures(results: Plain) -> dict[str, float]:
    found = results | results.get("evaluation", {})
    if "successes" in found:
        found["success"] = found["successes"] / found["episodes"]
    found["error_2s"] = results.get("error_2s", {}).get("learned")
    found["mse"] = results.get("methods", {}).get("cross_entropy", {}).get("mse")
    return {name: found[name] for name in FIGURES if found.get(name) is not None}


def summarise(folder: Path) -> int:
    """Print the median and the worst seed for each setting, and return the sweep's exit status."""
    records = sorted((json.loads(path.read_bytes()) for path in folder.glob("job-*.json")), key=lambda r: r["number"])
    groups: dict[str, list[tuple[str, dict[str, float]]]] = {}
    for record in records:
        if record["error"]:
            print(
                f"job {record['number']} ({' '.join(record['overrides'])}) failed: {record['error']}", file=sys.stderr
            )
            continue
        seed = next((each for each in record["overrides"] if each.startswith("seed=")), "seed=0")
        setting = " ".join(each for each in record["overrides"] if each != seed) or "defaults"
        groups.setdefault(setting, []).append((seed, _figures(record["results"])))
    lines = []
    for setting, jobs in groups.items():
        lines += ["", f"{setting} ({len(jobs)} finished)", f"  {'':15}{'median':>10}{'worst':>10}"]
        for name, worst in FIGURES.items():
            if values := [(figures[name], seed) for seed, figures in jobs if name in figures]:
                value, seed = worst(values)
                lines.append(f"  {name:15}{statistics.median(each for each, _ in values):10.4g}{value:10.4g}  {seed}")
    if lines:
        write_atomically(folder / "summary.txt", "\n".join([*lines[1:], ""]).encode())
        print(*lines, f"\nSweep: {folder}", sep="\n")
    return min((record["status"] for record in records if record["status"]), default=0)
