from dataclasses import replace
from pathlib import Path

import pytest
import torch
from helpers import QUICK, results_of, settings_of

from robolearn import RobolearnError, api
from robolearn.bench.recording import wander, write_bag
from robolearn.formats.trajectories import driving_table
from robolearn.physics.world import World

FLAWS = {"dead_time": 0.3, "gain": 0.85, "wheel_mismatch": 0.03, "position_noise": 0.005, "yaw_noise": 0.0087}


@pytest.fixture(scope="session")
def fitted_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    write_bag(folder / "bag", wander(replace(settings_of().robot, **FLAWS), 180, 0))
    return api.fit(folder / "bag", out=folder / "model").folder


@pytest.mark.training
def test_the_fit_finds_the_robot_and_beats_the_simple_models(fitted_model):
    results = results_of(fitted_model)
    assert results["dead_time"] == pytest.approx(0.3, abs=0.03)
    assert results["gain"]["v"] == pytest.approx(0.85 * 1.015, abs=0.02)
    assert (
        results["error_2s"]["learned"] < 0.5 * results["error_2s"]["delay_lag"] < 0.5 * results["error_2s"]["obedient"]
    )


@pytest.mark.training
def test_a_controller_from_the_bag_alone_drives_the_flawed_robot(fitted_model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(World, "step")
        trained = api.train(model=fitted_model, robot="pioneer", method={"rounds": 12})
    assert trained.results["physics_steps"] == 0
    assert "not in PyBullet" in trained.summary
    assert api.drive(trained.folder, episodes=30, robot=FLAWS, task={"scatter": True}).results["successes"] >= 29


@pytest.mark.training
def test_actions_stay_in_the_covered_range():
    robot = replace(settings_of().robot, top_speed=0.3, top_turn_rate=0.8)
    Path("log.csv").write_bytes(driving_table(wander(robot, 40, 1)))
    task = api.load(api.train(model=api.fit("log.csv").folder, robot="pioneer", **QUICK).folder).run.controller.task
    assert task.commands.abs().amax(1).tolist() == pytest.approx([0.3, 0.8], abs=1e-3)
    assert task.step_limit == pytest.approx(QUICK["task.time_limit"] * 0.8 / 0.3 / 0.1, abs=1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d.where(torch.arange(len(d.run)) < 80), "only 6 s of unbroken driving"),
        (
            lambda d: d._replace(command=d.command * torch.tensor([[1], [0]])),
            "hardly ever told to go to the left or to the right",
        ),
        (lambda d: d._replace(command=d.command * torch.tensor([[1], [57.3]])), "turn rates in rad/s"),
        (lambda d: d._replace(command=d.command * torch.tensor([[1], [-1]])), "left turns positive"),
    ],
)
def test_a_log_that_cannot_identify_the_robot_is_refused(spoil, message):
    Path("log.csv").write_bytes(driving_table(spoil(wander(settings_of().robot, 60, 0))))
    with pytest.raises(RobolearnError, match=message):
        api.fit("log.csv")
    assert not Path("outputs").exists()
