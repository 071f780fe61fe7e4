import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ROOT

from robolearn import api
from robolearn.config.commands import DriveSettings
from robolearn.deploy.runtime import Runtime
from robolearn.evaluation.episodes import drive_episodes
from robolearn.formats.runs import load_run

ONLY_NUMPY = (
    "import runpy, sys; sys.modules.update(dict.fromkeys(['torch', 'pybullet', 'robolearn', 'scipy', 'yaml', 'PIL']))"
)


@pytest.fixture
def exported(request, made_once):
    def export(task):
        run = request.getfixturevalue(f"{task}_run")
        return run, made_once(
            f"{task}_export", lambda out: api.export(run, out=out, map="sample" if task == "navigate" else None)
        )

    return export


@pytest.mark.parametrize("task", ["corridor", "dribble", "passage", "navigate"])
def test_the_export_picks_the_actions_of_drive(exported, task):
    run, folder = exported(task)
    controller, runtime, same = load_run(run).controller, Runtime(folder), []
    world = controller.task.scenario(DriveSettings(map="sample" if task == "navigate" else None))
    for trace, *_ in drive_episodes(controller, world, 6, 0):
        for episode in trace.run.unique():
            rows = trace.run == episode
            runtime.reset()
            if task == "navigate":
                runtime.set_goal(*trace.truth.context[:2, rows][:, 0].tolist())
            *states, last = torch.stack([robot.motion[:, rows] for robot in trace.measured.robots]).permute(2, 0, 1)
            for state, sent in zip(states, trace.commands[0][:, rows].T.numpy()):
                same.append(np.allclose(runtime.step(state.numpy())[:2], sent, atol=1e-5))
                if not same[-1]:  # a tie fell the other way, and the rest of the log is not this robot's
                    break
            else:
                assert runtime.step(last.numpy()) == (0, 0, "at goal")
    assert np.mean(same) > 0.99
    assert str(ROOT).encode() not in (folder / "controller.onnx").read_bytes()


def test_the_runtime_stops_on_bad_input_and_says_why(exported):
    runtime = Runtime(exported("corridor")[1])
    assert runtime.step([0, 0, 0, 0, 0]).v == pytest.approx(0.8)
    assert runtime.step([0, math.nan, 0, 0, 0]) == (0, 0, "non-finite input")
    assert runtime.step([0, 0, 0, 0, 0], age=0.5) == (0, 0, "stale input")
    assert runtime.step([0, 0, 0, 0, 0]).status == "driving"
    runtime.set_speed_limit(0.3)
    assert runtime.step([0, 0, 0, 0, 0]).v == pytest.approx(0.3)
    with pytest.raises(ValueError, match="x, y, yaw, v, w"):
        runtime.step([0, 0, 0])


def test_a_navigator_takes_new_goals_and_reports_when_it_is_stuck(exported):
    runtime, here = Runtime(exported("navigate")[1]), [0, 1, 0, 0, 0]
    assert runtime.step(here).status == "no goal"
    runtime.set_goal(0, 1)
    assert runtime.step(here).status == "at goal"
    with pytest.raises(ValueError, match="in a wall"):
        runtime.set_goal(5, 2)
    runtime.set_goal(10, 0)
    statuses = [runtime.step(here).status for _ in range(250)]  # a robot that never moves
    assert list(dict.fromkeys(statuses)) == ["driving", "escaping", "stuck"]
    split = np.ones((60, 120), bool)
    split[:, 60] = False
    runtime.set_map(split, 0.05, (0, 0, 0))
    runtime.set_goal(5, 1)
    assert runtime.step([1, 1, 0, 0, 0]) == (0, 0, "unreachable")


def test_a_dry_run_needs_only_numpy_and_onnxruntime(exported):
    run, folder = exported("corridor")
    log = api.drive(run, episodes=1).folder / "trajectories.csv"
    script = f"{ONLY_NUMPY}; runpy.run_path({str(folder / 'runtime.py')!r}, run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", script, log], capture_output=True, text=True, check=True)
    assert "109 driving, 1 at goal" in done.stderr


def test_a_damaged_or_newer_export_is_refused(exported):
    for name in ("controller.onnx", "route.py", "map.npz", "loop.py"):
        shutil.copytree(exported("navigate")[1], "copy", dirs_exist_ok=True)
        Path("copy", name).write_bytes(b"")
        with pytest.raises(ValueError, match=f"{name} is truncated"):
            Runtime("copy")
    Path("copy/manifest.json").write_text(json.dumps({"command": "export", "version": 99}))
    with pytest.raises(ValueError, match="not an export that this runtime can read"):
        Runtime("copy")


def test_a_corridor_controller_stops_once_it_has_failed(exported):
    runtime = Runtime(exported("corridor")[1])
    assert runtime.step([1, 0.3, 0, 0.8, 0]) == runtime.step([1, 0, 0, 0, 0]) == (0, 0, "failed")
    runtime.reset()
    assert runtime.step([1, 9, 0, 0, 0]) == (0, 0, "off the map")
    assert [runtime.step([1, 0, 0, 0, 0]).status for _ in range(152)][149:] == ["driving", "out of time", "out of time"]
