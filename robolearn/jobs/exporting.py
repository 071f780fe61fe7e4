"""Exporting a run as a folder that drives without torch, PyBullet or robolearn."""

import dataclasses
import io
import json
from importlib.resources import files

import numpy as np

from robolearn.config.commands import ExportSettings
from robolearn.config.robot import CONTROL_STEP
from robolearn.control.cores import own_threads
from robolearn.control.graph import onnx_bytes
from robolearn.errors import RobolearnError
from robolearn.formats.folders import draft, newest
from robolearn.formats.maps import read_map
from robolearn.formats.runs import load_run
from robolearn.jobs.finished import Finished
from robolearn.robot.stalling import UNWATCHED
from robolearn.tasks.navigate import Navigate


@own_threads()
def export(settings: ExportSettings) -> Finished:
    source = settings.run or newest("train")
    if source is None:
        raise RobolearnError("there is no finished run under outputs/; train one, or give run=DIR")
    run = load_run(source, settings.source)
    task, occupancy = run.controller.task, None
    navigates = isinstance(task, Navigate)
    if settings.map:
        if not isinstance(task, Navigate):
            raise RobolearnError(f"map= needs a run of task=navigate, and {run.folder} is one of {task.settings.name}")
        occupancy = read_map(settings.map)
        task.plan_of(occupancy)  # refuses a map that the robot cannot use
    world, example = task.episodes(settings.seed, [0])

    with draft(settings.out, "export", task.settings.name, dataclasses.asdict(settings)) as folder:
        graph, carry = onnx_bytes(run.controller.facing(world), example)
        about = {
            "task": task.settings.name,
            "period": CONTROL_STEP,
            "robots": len(example.robots),
            "radius": task.robot.radius,
            "limits": dataclasses.asdict(task.limits),
            "context": example.context[:, 0].tolist(),
            "carry": carry,
            "history": run.controller.projection.history,
            "fresh_watch": UNWATCHED[:, 0].tolist(),
            "navigates": navigates,
            "map": occupancy is not None,
        }
        folder.write("controller.onnx", graph)
        folder.write("controller.json", json.dumps(about, indent=2).encode())
        folder.write("runtime.py", (files("robolearn.control") / "runtime.py").read_bytes())
        if navigates:
            folder.write("route.py", (files("robolearn.robot") / "route.py").read_bytes())
        if occupancy is not None:
            np.savez_compressed(file := io.BytesIO(), **occupancy._asdict())
            folder.write("map.npz", file.getvalue())
        results = {"run": str(run.folder), "onnx_bytes": len(graph)}
        folder.finish(results)
    needs = "numpy, scipy and onnxruntime" if navigates else "numpy and onnxruntime"
    lines = [
        f"Exported {run.folder} to {folder.path}.",
        f"Copy that folder to the robot; its runtime.py needs {needs}.",
    ]
    lines += ["It has no map: export with map=, or call set_map()."] * (navigates and occupancy is None)
    return Finished(folder.path, results, "\n".join(lines))
