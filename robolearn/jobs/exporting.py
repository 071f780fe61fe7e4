"""Exporting a run as a folder that drives without torch, PyBullet or robolearn."""

import dataclasses
import io
import json
from pathlib import Path

import numpy as np

from robolearn.config.commands import ExportSettings
from robolearn.control.cores import own_threads
from robolearn.control.graph import onnx_graphs
from robolearn.control.policy import Policy
from robolearn.deploy.runtime import PACKAGE
from robolearn.formats.folders import MANIFEST, RESULTS, VERSIONS, Draft, draft, newest
from robolearn.formats.runs import Run, load_run
from robolearn.jobs.finished import Finished, is_learned
from robolearn.runtime.arrays import Grid
from robolearn.runtime.errors import RobolearnError, require_extra
from robolearn.runtime.exchange import Request
from robolearn.runtime.exported import GRAPH, GRAPH_ALONE, MAP, SPEC
from robolearn.tasks.scenario import Scenario
from robolearn.worlds.maps import read_map

SOURCE = Path(__file__).parent.parent
EDITABLE = "params.yaml"  # the one file of an export that has no checksum


@own_threads()
def export(settings: ExportSettings) -> Finished:
    source = settings.run or newest("train")
    if source is None:
        raise RobolearnError("there is no finished run under outputs/; train one, or give run=DIR")
    run = load_run(source, settings.source)
    require_extra("export", "onnx", "onnxscript", "onnxruntime")
    if not settings.force and (fault := _unlearned(run.folder)):
        raise RobolearnError(f"{run.folder} {fault}; give force=true to export it anyway")
    policy = run.policy()
    occupancy = read_map(settings.map) if settings.map else None
    if occupancy:
        policy.pilot().set_map(
            occupancy.free, occupancy.resolution, occupancy.origin
        )  # refuses a map that the controller cannot use
    spec = dataclasses.replace(policy.spec, has_map=occupancy is not None)
    example = _first_request(policy, run.recipe.scenario(), settings.seed)
    examples = {GRAPH: example}
    if example.fields is not None:
        examples[GRAPH_ALONE] = dataclasses.replace(example, fields=dataclasses.replace(example.fields, movers=None))

    with draft(settings.out, "export", spec.task, dataclasses.asdict(settings)) as folder:
        graphs = dict(zip(examples, onnx_graphs(policy, list(examples.values()))))
        for name, graph in graphs.items():
            folder.write(name, graph)
        folder.write(SPEC, spec.to_json().encode())
        if occupancy:
            file = io.BytesIO()
            np.savez_compressed(file, free=occupancy.free, resolution=occupancy.resolution, origin=occupancy.origin)
            folder.write(MAP, file.getvalue())
        _copy_code(folder)
        results = {"run": str(run.folder), "onnx_bytes": len(graphs[GRAPH])}
        folder.finish(results)
    needs = "numpy, scipy" if spec.navigation else "numpy"
    summary = (
        f"Exported {run.folder} to {folder.path}.\n"
        f"Copy that folder to the robot; its runtime.py needs {needs} and onnxruntime. ros_node.py runs it under ROS 2."
    )
    return Finished(folder.path, results, summary)


def export_of(run: Run) -> Path:
    """An export in the run's own folder, which is made only once for each format."""
    folder = run.folder / f"export-{VERSIONS['export']}"
    if not (folder / MANIFEST).exists():
        export(ExportSettings(run=str(run.folder), out=str(folder), force=True))
    return folder


def _unlearned(run: Path) -> str | None:
    try:
        evaluation = json.loads((run / RESULTS).read_bytes())["evaluation"]
        successes = int(evaluation["successes"])
        episodes = int(evaluation["episodes"])
    except (OSError, ValueError, KeyError, TypeError):
        return f"does not say whether it learned, as its {RESULTS} is damaged"
    return None if is_learned(successes, episodes) else f"did not learn: {successes} of {episodes} episodes succeeded"


def _first_request(policy: Policy, scenario: Scenario, seed: int) -> Request[Grid]:
    """Of an episode, as an example of the graph's inputs."""
    pilot = policy.pilot()
    start = scenario.starts(seed, [0])
    scenario.prepare(pilot, start)
    request = pilot.loop.request([robot.motion.flatten().tolist() for robot in start.robots])
    assert isinstance(request, Request), "an episode begins with a decision"
    return request


def _copy_code(folder: Draft) -> None:
    """The runtime package as it is, the script that loads it, and the files of a ROS package."""
    runtime = SOURCE / "runtime"
    for path in sorted(runtime.rglob("*.py")):
        folder.write(f"{PACKAGE}/{path.relative_to(runtime).as_posix()}", path.read_bytes())
    for path in (SOURCE / "deploy" / "runtime.py", *(SOURCE / "deploy" / "package").iterdir()):
        if path.is_file():
            folder.write(path.name, path.read_bytes())
    del folder.checksums[EDITABLE]
    (folder.path / "ros_node.py").chmod(0o755)
