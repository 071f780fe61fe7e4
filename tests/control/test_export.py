import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT

from robolearn import api
from robolearn.config.commands import DriveSettings
from robolearn.deploy.runtime import Runtime
from robolearn.evaluation.episodes import simulate
from robolearn.formats.runs import load_run
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.runtime.loop import ControlLoop

ONLY_NUMPY = (
    "import runpy, sys; sys.modules.update(dict.fromkeys('torch pybullet robolearn scipy yaml PIL tqdm'.split()))"
)


def driven(run, scenario, number, monkeypatch):
    """An episode in PyBullet: for each step the arguments of `step`, the command sent, and the scores behind it."""
    calls, scores = [], []
    request = ControlLoop.request

    def spy(loop, *arguments):
        calls.append(arguments)
        return request(loop, *arguments)

    def spectator(glimpse):
        scores.append(glimpse.decided and glimpse.decided.decision.scores.total.flatten())

    with monkeypatch.context() as patch, Simulator(scenario, Chance()) as simulator:
        patch.setattr(ControlLoop, "request", spy)
        trace = simulate(run.policy(), simulator, scenario, 0, range(number, number + 1), spectator).trace
    return list(zip(calls, trace.commands[0].T.tolist(), scores))


def repeats(runtime, steps):
    """Whether a runtime sends every command of an episode. It may part from it only where two actions tie."""
    for arguments, sent, scores in steps:
        if runtime.step(*arguments)[:2] != pytest.approx(sent, abs=1e-5):
            best, second = scores.topk(2).values.tolist()
            assert best - second < 2e-5
            return False
    return True


@pytest.mark.parametrize(
    ("trained", "settings"),
    [
        ("corridor", {}),
        ("dribble", {}),
        ("passage", {}),
        ("stored", {"map": "sample"}),
        ("stored", {"map": "sample", "known": "sample", "sensing": "lidar", "boxes": 3, "people": 2}),
    ],
    ids=["corridor", "dribble", "passage", "navigate", "navigate with scans"],
    indirect=["trained"],
)
def test_the_export_sends_the_commands_of_drive(trained, settings, monkeypatch, request):
    run = load_run(trained)
    folder = request.getfixturevalue(f"{run.settings.task.name}_export")
    scenario = run.recipe.scenario(DriveSettings(**settings))
    whole = 0
    for number in range(2):
        steps = driven(run, scenario, number, monkeypatch)
        assert all((scan is not None) == ("sensing" in settings) for (_, _, scan, *_), *_ in steps)
        runtime = Runtime(folder)
        scenario.prepare(runtime, scenario.starts(0, [number]))
        whole += repeats(runtime, steps)
    assert whole >= 1


def test_an_export_holds_the_runtime_unchanged_and_no_path_of_ours(corridor_export):
    folder = corridor_export

    def sources(package):
        return {path.relative_to(package): path.read_bytes() for path in package.rglob("*.py")}

    assert sources(folder / "robolearn_runtime") == sources(ROOT / "robolearn/runtime") != {}
    assert str(ROOT).encode() not in (folder / "controller.onnx").read_bytes()


def test_the_runtime_is_imported_from_the_exports_folder(corridor_export):
    script = f"{ONLY_NUMPY}; from runtime import Runtime; print(Runtime().step([0, 0, 0, 0, 0]).status)"
    done = subprocess.run([sys.executable, "-Bc", script], cwd=corridor_export, capture_output=True, text=True)
    assert done.stdout == "driving\n", done.stderr


def test_the_runtime_stops_on_bad_input_and_says_why(corridor_export):
    runtime = Runtime(corridor_export)
    assert runtime.step([0, 0, 0, 0, 0]).v == pytest.approx(0.8)
    assert runtime.step([0, math.nan, 0, 0, 0]) == (0, 0, "non-finite input")
    assert runtime.step([0, 0, 0, 0, 0], age=0.5) == (0, 0, "stale input")
    assert runtime.step([0, 0, 0, 0, 0]).status == "driving"
    runtime.set_speed_limit(0.3)
    assert runtime.step([0, 0, 0, 0, 0]).v == pytest.approx(0.3)
    with pytest.raises(ValueError, match="x, y, yaw, v, w"):
        runtime.step([0, 0, 0])


def test_a_navigator_takes_new_goals_and_reports_when_it_is_stuck(navigate_export):
    runtime, here = Runtime(navigate_export), [0, 1, 0, 0, 0]
    assert runtime.step(here).status == "no goal"
    runtime.set_goal(0, 1)
    assert runtime.step(here).status == "at goal"
    with pytest.raises(ValueError, match="in a wall"):
        runtime.set_goal(5, 2)
    runtime.set_goal(10, 0)
    statuses = [runtime.step(here).status for _ in range(250)]  # a robot that never moves
    assert list(dict.fromkeys(statuses)) == ["driving", "stalled", "stuck"]
    split = np.ones((60, 120), bool)
    split[:, 60] = False
    runtime.set_map(split, 0.05, (0, 0, 0))
    runtime.set_goal(5, 1)
    assert runtime.step([1, 1, 0, 0, 0]) == (0, 0, "unreachable")


def test_a_dry_run_needs_only_numpy_and_onnxruntime(corridor_run, corridor_export):
    folder = corridor_export
    log = api.drive(corridor_run, episodes=1).folder / "trajectories.csv"
    script = f"{ONLY_NUMPY}; runpy.run_path({str(folder / 'runtime.py')!r}, run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", script, log], capture_output=True, text=True, check=True)
    assert "109 driving (99%), 1 at goal (1%)" in done.stderr


def test_a_damaged_or_newer_export_is_refused(navigate_export):
    for name in ("controller.onnx", "map.npz", "robolearn_runtime/loop.py", "robolearn_runtime/routing/graph.py"):
        shutil.copytree(navigate_export, "copy", dirs_exist_ok=True)
        Path("copy", name).write_bytes(b"")
        with pytest.raises(ValueError, match=f"{name} is truncated"):
            Runtime("copy")
    Path("copy/manifest.json").write_text(json.dumps({"command": "export", "version": 99}))
    with pytest.raises(ValueError, match="not an export that this runtime can read"):
        Runtime("copy")


def test_a_corridor_controller_stops_once_it_has_failed(corridor_export):
    runtime = Runtime(corridor_export)
    assert runtime.step([1, 0.3, 0, 0.8, 0]) == runtime.step([1, 0, 0, 0, 0]) == (0, 0, "failed")
    runtime.reset()
    assert runtime.step([1, 9, 0, 0, 0]) == (0, 0, "off the map")
    assert [runtime.step([1, 0, 0, 0, 0]).status for _ in range(152)][149:] == ["driving", "out of time", "out of time"]
