"""What a release stored opens, and commands what it did then. commands.jsonl was recorded with that release."""

import json
import shutil

import numpy as np
import pytest
import torch
from helpers import QUICK, STORED, runtime_of
from record_commands import RECORDING, recorded_calls, replayed

from robolearn import api
from robolearn.deploy.runtime import Runtime
from robolearn.formats.runs import load_run
from robolearn.navigation.mission import Mission
from robolearn.robot.state import Robot, State
from robolearn.worlds.terrain import Terrain

RUNS = sorted(path.name for path in STORED.glob("train-*"))


@pytest.fixture(autouse=True)
def task_classes(own_folder):
    shutil.copy(STORED / "train-1-parking" / "parking.py", ".")
    shutil.copy(STORED / "train-2-errand" / "errand.py", ".")


def recorded(name):
    rows = [json.loads(line) for line in (STORED / name / "commands.jsonl").read_text().splitlines()]
    return [row["state"] for row in rows], np.array([row["command"] for row in rows])


@pytest.mark.parametrize("name", [name for name in RUNS if not (STORED / name / RECORDING).exists()])
def test_stored_runs_give_their_recorded_commands(name):
    agent, (states, commands) = api.load(STORED / name), recorded(name)
    policy = agent.run.policy()
    loop, actions = policy.pilot(), agent.run.controller.task.commands.T.numpy()
    for state, command in zip(states, commands):
        if loop.step(state)[:2] != pytest.approx(command, abs=1e-4):  # only a tie within rounding may differ
            scores = policy.latest.decision.scores.total[:, 0]
            assert float(scores[np.abs(actions - command).sum(1).argmin()]) == pytest.approx(
                float(scores.max()), abs=5e-6
            )


def assert_replays(runtime, name, calls=None):
    for number, line in enumerate(calls or recorded_calls(STORED / name)):
        result = replayed(runtime, line["call"], line["arguments"])
        expected = line["result"]
        if result == [0, 0, "blocked"] and expected[-1] in ("driving", "escaping"):  # 0.2.0 had no such status
            expected = [*expected[:2], "blocked"]
        assert result == pytest.approx(expected, abs=1e-4), f"call {number}"
        if "movers" in line:
            assert len(runtime.movers()) == line["movers"], f"call {number}"


@pytest.mark.parametrize("name", ["train-2-errand", "train-3-navigate"])
def test_stored_runs_answer_their_recorded_calls(name):
    assert_replays(api.load(STORED / name), name)


@pytest.mark.parametrize("name", ["train-1-navigate", "train-2-navigate"])
def test_older_navigators_answer_their_recorded_calls_by_the_map_alone(name):
    """Scans are no longer answered as 0.2.0 did. Its calls without them lie between the two resets."""
    calls = recorded_calls(STORED / name)
    first, last = (number for number, line in enumerate(calls) if line["call"] == "reset")
    assert_replays(api.load(STORED / name), name, calls[first:last])


def test_a_stored_navigator_keeps_its_v_and_its_actions():
    """Its commands have changed with the routes and the cautious start, so V's own inputs and output are compared."""
    controller, recorded = (
        load_run(STORED / "train-1-navigate").controller,
        json.loads((STORED / "train-1-navigate/values.json").read_text()),
    )
    task, across = controller.task, torch.linspace(0, 1, 50)
    fields = [(2 * across * across[:, None])[None], (9 - 6 * across - 2 * across[:, None] ** 2)[None]]
    world = Terrain(*fields, fields[0], torch.tensor([[0.25, 0, 0], [0, 0.25, 0]]))
    state = (
        State.of(Robot.at(torch.zeros(1), 0, 0))
        ._replace(context=torch.zeros(Mission.size, 1))
        .repeated(4)
        .with_robot(Robot.of(torch.tensor(recorded["states"]).T))
        ._replace(world=world)
    )
    assert controller.setup.value(controller.setup.observer.observe(state.with_history(1))).tolist() == pytest.approx(
        recorded["values"], abs=1e-4
    )
    assert task.commands.numpy() == pytest.approx(np.array(recorded["actions"]))


@pytest.mark.parametrize("name", RUNS)
def test_stored_runs_still_drive(name):
    sensing = {"sensing": "lidar_and_map"} if "navigate" in name else {}
    assert api.drive(STORED / name, episodes=1, **sensing).results["successes"] == 1


@pytest.mark.training
@pytest.mark.parametrize("folder", sorted(STORED.glob("fit-*")), ids=lambda path: path.name)
def test_stored_models_still_train(folder):
    controller = api.load(api.train(model=folder, robot="pioneer", **QUICK).folder).run.controller
    assert controller.setup.projection.dead_time == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("version", [2, 3])
def test_stored_exports_answer_the_calls_of_their_runs(version):
    assert_replays(Runtime(STORED / f"export-{version}-navigate"), f"train-{version}-navigate")


@pytest.mark.training
def test_a_new_export_of_a_stored_run_answers_its_recorded_calls():
    assert_replays(Runtime(api.export(STORED / "train-2-errand", force=True).folder), "train-2-errand")


def test_stored_exports_still_steer():
    assert runtime_of(STORED / "export-1").step([4, 0.1, 0.2, 0.8, 0]).w < 0
    runtime, (states, commands) = runtime_of(STORED / "export-1-navigate"), recorded("train-1-navigate")
    runtime.set_goal(10, 0)
    assert np.array([runtime.step(state)[:2] for state in states]) == pytest.approx(commands, abs=1e-4)
