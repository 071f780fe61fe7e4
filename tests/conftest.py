"""Shared fixtures. Each trained run is made once for the whole session, whichever worker needs it first."""

import os

os.environ["OMP_NUM_THREADS"] = "1"  # the workers share the cores

import pytest
from filelock import FileLock
from helpers import QUICK
from hypothesis import settings

from robolearn import api

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def made(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / name / "manifest.json").exists():
                make(shared / name)
        return shared / name

    return made


TRAINED = set()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if TRAINED & set(item.fixturenames):
            item.add_marker(pytest.mark.training)


def trained(name, task, **overrides):
    TRAINED.add(name)

    @pytest.fixture(scope="session", name=name)
    def fixture(made_once):
        return made_once(name, lambda out: api.train(task, out=out, **overrides))

    return fixture


corridor = trained("corridor_run", "corridor")
dribble = trained("dribble_run", "dribble")
passage = trained("passage_run", "passage")
navigate = trained(
    "navigate_run",
    "navigate",
    robot="jackal",
    method={"runs": 400},
    **{"task.worlds": 32, "task.rounds": 20, "task.people_rounds": 3},
)
quick = trained("quick_run", "corridor", **QUICK)


@pytest.fixture(scope="session")
def navigate_export(made_once, navigate_run):
    return made_once("navigate_export", lambda out: api.export(navigate_run, out=out, map="sample"))
