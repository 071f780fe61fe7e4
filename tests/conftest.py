"""Shared fixtures. Each trained run is made once for the whole session."""

import contextlib
import gc
import os
from unittest import mock

os.environ["OMP_NUM_THREADS"] = "1"  # the workers share the cores

import pytest
from helpers import NAVIGATOR, QUICK, code_blocks, command
from hypothesis import settings

from robolearn import api
from robolearn.jobs import training

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")

FULL_EVALUATION = training.EPISODES
training.EPISODES = 9  # in this process and its forks. The full number takes longer than most trainings here.


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)


def pytest_configure():
    gc.freeze()  # so that collections pass over all that torch has imported


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of one trained run go to one worker, which trains it. Quick tests come last, to fill the gaps."""
    for item in items:
        parameters = getattr(item, "callspec", None) and item.callspec.params
        if parameters and "trained" in parameters:
            runs = [f"{parameters['trained']}_run"]
        else:
            runs = [name for name in item.fixturenames if name.endswith(("_run", "_model"))]
        if runs:
            item.add_marker(pytest.mark.training)
            item.add_marker(pytest.mark.xdist_group(runs[0]))
    items.sort(key=lambda item: not (item.get_closest_marker("training") or item.get_closest_marker("real_time")))


@pytest.fixture
def trained(request):
    """The run of the task that the parameter names."""
    return request.getfixturevalue(f"{request.param}_run")


@pytest.fixture(scope="session")
def corridor_run(tmp_path_factory):
    """As the README's Python trains it."""
    names = {}
    with contextlib.chdir(tmp_path_factory.mktemp("corridor")):
        exec(code_blocks("README.md", "python")[0], names)
        assert names["v"] == pytest.approx(0.8)
        return names["run"].folder.resolve()


@pytest.fixture(scope="session")
def dribble_run(tmp_path_factory):
    """As the README's commands train it. They also drive and export it, into folders beside its own."""
    folder = tmp_path_factory.mktemp("dribble")
    for line in code_blocks("README.md", "sh")[1].splitlines():
        done = command(*line.removeprefix("robolearn ").split(), cwd=folder)
        assert done.returncode == 0, f"{line}: {done.stderr}"
    return next(folder.glob("outputs/train-*"))


@pytest.fixture(scope="session")
def passage_run(tmp_path_factory):
    with mock.patch.object(training, "EPISODES", FULL_EVALUATION):
        return api.train("passage", out=tmp_path_factory.mktemp("passage")).folder


@pytest.fixture(scope="session")
def navigate_run(tmp_path_factory):
    smaller = {"method.runs": 400, "task.worlds": 32, "task.rounds": 20, "task.people_rounds": 3}
    return api.train("navigate", robot="jackal", out=tmp_path_factory.mktemp("navigate"), **smaller).folder


@pytest.fixture(scope="session")
def quick_run(tmp_path_factory):
    return api.train(out=tmp_path_factory.mktemp("quick"), **QUICK).folder


@pytest.fixture(scope="session")
def corridor_export(corridor_run):
    return api.export(corridor_run, out=corridor_run.with_name("export")).folder


@pytest.fixture(scope="session")
def dribble_export(dribble_run):
    return next(dribble_run.parent.glob("export-*"))


@pytest.fixture(scope="session")
def passage_export(passage_run):
    return api.export(passage_run, out=passage_run.with_name("passage_export")).folder


@pytest.fixture(scope="session")
def stored_run():
    return NAVIGATOR


@pytest.fixture(scope="session")
def navigate_export(stored_run, tmp_path_factory):
    """The only export of navigate that the tests make, since each takes half a minute."""
    return api.export(stored_run, out=tmp_path_factory.mktemp("navigate_export"), map="sample").folder
