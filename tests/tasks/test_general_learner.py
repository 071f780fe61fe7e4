"""Tasks that say only what counts as success and failure."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUICK, runtime_of, task_of

from robolearn import api
from robolearn.control.observer import Observer
from robolearn.jobs.bench import OWN_TASKS
from robolearn.learning.fitting import Fitter
from robolearn.learning.search.guide import compute_guide
from robolearn.learning.search.target import Search
from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State
from robolearn.runtime.errors import RobolearnError


def searched(name, **overrides):
    task = task_of(OWN_TASKS / "task" / f"{name}.yaml", **overrides)
    findings = (search := Search(task, Chance(0))).findings()
    return Observer(task, compute_guide(search, findings, Fitter(), Chance(0))), findings


def at(observer, x, y, *context, memory=()):
    state = State.of(Robot.at(torch.tensor([x]), y, 0), context=[torch.tensor([each]) for each in context])
    return observer.route(state._replace(memory=torch.tensor(memory).float()[:, None])).item()


def test_a_tiny_target_that_asks_for_rest_is_found():
    observer, findings = searched("charger", robot="turtlebot3")
    assert observer.task.succeeded(findings.targets).all()
    assert observer.guide.aims[:, 0].tolist() == pytest.approx([1.23, 0.37, math.cos(0.6), math.sin(0.6)], abs=0.03)


def test_the_route_follows_each_episodes_goal_round_a_wall():
    observer, _ = searched("fetch")
    assert at(observer, -1, -1, -2, -1) == pytest.approx(1, abs=0.3)
    assert at(observer, -1, -1, 1, -1) == pytest.approx(2 * math.hypot(1, 2.2), rel=0.2)


def test_the_route_leads_through_the_waypoints_that_remain():
    observer, findings = searched("patrol", robot="turtlebot3")
    assert findings.stages.tolist() == [[3, 2, 1, 0]]
    routes = [at(observer, 1.3, -1.3, memory=[passed]) for passed in range(3)]
    assert routes[0] == pytest.approx(2.6 + 2.6 + 4.2, rel=0.15)
    assert routes[2] < 0.2


def test_only_a_task_that_reads_the_clock_is_shown_it():
    assert [task_of(OWN_TASKS / "task" / f"{name}.yaml").timed for name in ("intercept", "desk")] == [True, False]


@pytest.mark.training
def test_a_hallway_is_learned_without_hints():
    run = api.train(OWN_TASKS / "task/zigzag.yaml", method={"rounds": 12})
    assert run.results["evaluation"]["successes"] == run.results["evaluation"]["episodes"]
    assert "round 12: success inside P" in (run.folder / "train.log").read_text()


@pytest.mark.training
def test_an_untrained_controller_does_not_crash_and_exports_as_it_drives():
    run = api.train(OWN_TASKS / "task/posts.yaml", robot="jackal", **QUICK | {"task.time_limit": 4})
    assert (run.results["evaluation"]["collisions"], run.learned) == (0, False)
    with pytest.raises(RobolearnError, match="did not learn"):
        api.export(run.folder)
    agent, runtime = api.load(run.folder), runtime_of(api.export(run.folder, force=True).folder)
    states = [[1.3 - 0.03 * step, 1.3, 3.1, 0.3, 0] for step in range(15)]
    assert np.array([runtime.step(each)[:2] for each in states]) == pytest.approx(
        np.array([agent.act(each) for each in states]), abs=1e-4
    )


@pytest.mark.training
@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("return state.robot.x > 50", "found no state that succeeds"),
        ("return state.robot.x > 2.5", r"reached only from within 1\.\d m.*raise task.time_limit"),
    ],
)
def test_a_failure_is_explained_and_drawn(body, advice):
    source = "from robolearn import *\nclass Far(Task):\n    def starts(self, count, chance):\n"
    source += "        return State.of(Robot.at(-2.0, chance.uniform(-1, 1, count), 0))\n"
    source += f"    def succeeded(self, state):\n        {body}\n"
    Path("far.py").write_text(source)
    Path("far.yaml").write_text("name: far\nsource: far.py:Far\ntime_limit: 4")
    run = api.train("far.yaml", method={"rounds": 4})
    assert re.search(advice, run.summary)
    assert (run.folder / "diagnosis.png").exists()
