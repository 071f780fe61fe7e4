"""Exporting a run as a folder that drives without torch, PyBullet or robolearn."""

import dataclasses
import io
import json
import re
from pathlib import Path

import numpy as np

from robolearn.config.commands import ExportSettings
from robolearn.control.cores import own_threads
from robolearn.control.graph import onnx_bytes
from robolearn.control.policy import Policy
from robolearn.errors import RobolearnError, require_extra
from robolearn.formats.folders import RESULTS, draft, newest
from robolearn.formats.runs import load_run
from robolearn.jobs.finished import ENOUGH_SUCCESS, Finished
from robolearn.navigation.maps import read_map
from robolearn.runtime.loop import Command

PACKAGE = Path(__file__).parent.parent
EDITABLE = "params.yaml"  # the one file of an export that has no checksum
OWN_IMPORT = re.compile(r"^from (robolearn[\w.]*\.(\w+)) import", re.MULTILINE)


@own_threads()
def export(settings: ExportSettings) -> Finished:
    source = settings.run or newest("train")
    if source is None:
        raise RobolearnError("there is no finished run under outputs/; train one, or give run=DIR")
    run = load_run(source, settings.source)
    require_extra("export", "onnx", "onnxscript", "onnxruntime")
    if not settings.force and (fault := _unlearned(run.folder)):
        raise RobolearnError(f"{run.folder} {fault}; give force=true to export it anyway")
    policy, task = Policy(run.controller), run.controller.task
    if occupancy := settings.map and read_map(settings.map):
        policy.loop().set_map(*occupancy)  # refuses a map that the controller cannot use
    scenario, loop = task.scenario(), policy.loop()
    scenario.prepare(loop, start := scenario.starts(settings.seed, [0]))
    request = loop.request([robot.motion[:, 0].tolist() for robot in start.robots])
    assert not isinstance(request, Command)
    sources = _sources(task.loop.__module__, *(f"robolearn.deploy.{name}" for name in ("runtime", "replay", "node")))

    with draft(settings.out, "export", task.settings.name, dataclasses.asdict(settings)) as folder:
        graph = onnx_bytes(run.controller, request)
        about = policy.about | {
            "loop": f"{task.loop.__module__.rpartition('.')[2]}:{task.loop.__name__}",
            "map": bool(occupancy),
        }
        folder.write("controller.onnx", graph)
        folder.write("controller.json", json.dumps(about, indent=2).encode())
        for name, text in sources.items():
            folder.write(name, text.encode())
        for path in filter(Path.is_file, (PACKAGE / "deploy" / "package").iterdir()):
            folder.write(path.name, path.read_bytes())
        del folder.checksums[EDITABLE]
        (folder.path / "ros_node.py").chmod(0o755)
        if occupancy:
            np.savez_compressed(file := io.BytesIO(), **occupancy._asdict())
            folder.write("map.npz", file.getvalue())
        results = {"run": str(run.folder), "onnx_bytes": len(graph)}
        folder.finish(results)
    needs = "numpy, scipy" if any("from scipy" in text for text in _sources(task.loop.__module__).values()) else "numpy"
    advice = (
        f"Copy that folder to the robot; its runtime.py needs {needs} and onnxruntime. ros_node.py runs it under ROS 2."
    )
    return Finished(folder.path, results, f"Exported {run.folder} to {folder.path}.\n{advice}")


def _unlearned(run: Path) -> str | None:
    try:
        evaluation = json.loads((run / RESULTS).read_bytes())["evaluation"]
        successes, episodes = int(evaluation["successes"]), int(evaluation["episodes"])
    except (OSError, ValueError, KeyError, TypeError):
        return f"does not say whether it learned, as its {RESULTS} is damaged"
    return (
        f"did not learn: {successes} of {episodes} episodes succeeded"
        if successes < ENOUGH_SUCCESS * episodes
        else None
    )


def _sources(*modules: str) -> dict[str, str]:
    """The files of some modules and of all that they import from robolearn, rewritten to lie in one folder."""
    sources: dict[str, str] = {}
    for module in modules:
        text = PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py").read_text()
        sources |= _sources(*(match[1] for match in OWN_IMPORT.finditer(text)))
        sources[f"{module.rpartition('.')[2]}.py"] = OWN_IMPORT.sub(r"from .\2 import", text)
    return sources
