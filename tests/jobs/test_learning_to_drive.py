from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUICK, results_of, task_of
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from robolearn import RobolearnError, api
from robolearn.control.trace import Outcome, Trace
from robolearn.evaluation.episodes import drive_episodes
from robolearn.formats.runs import load_run
from robolearn.learning.value.refinement import Refinement
from robolearn.recipes.choice import recipe_for

pytestmark = pytest.mark.training


def table_of(finished):
    return np.genfromtxt(finished.folder / "trajectories.csv", delimiter=",", names=True)


def test_the_corridor_is_driven_in_optimal_time_and_under_noise(corridor_run):
    assert results_of(corridor_run)["physics_steps"] <= 2000
    calm = api.drive(corridor_run, episodes=1)
    turns = table_of(calm)["cmd_w"]
    assert calm.results["mean_time"] == 10.9
    assert np.count_nonzero(np.diff(np.sign(turns[np.abs(turns) >= 0.1]))) <= 5
    noisy = api.drive(corridor_run, episodes=30, task={"scatter": True, "action_noise": 1.047})
    assert noisy.results["successes"] >= 29
    assert noisy.results["mean_time"] <= 11.1
    assert np.abs(table_of(noisy)["cmd_w"]).max() > 4, "the table has the noise in it"


def test_the_defender_is_beaten(dribble_run):
    driven = api.drive(dribble_run, episodes=20, view="gif")
    assert driven.results["successes"] == 20
    table = table_of(driven)
    forward, defender = (table[table["robot"] == robot] for robot in (0, 1))
    assert np.hypot(forward["x"] - defender["x"], forward["y"] - defender["y"]).min() >= 0.5
    assert forward["x"][-1] > defender["x"][-1] + 0.5
    assert Image.open(driven.folder / "drive.gif").n_frames == (forward["episode"] == 0).sum()


def test_the_passage_is_found_by_a_weaker_slower_robot(passage_run):
    robot = {"gain": 0.8, "dead_time": 0.3}
    assert api.drive(passage_run, episodes=8, robot=robot).results["successes"] >= 7


def test_the_passage_is_found(passage_run):
    assert results_of(passage_run)["evaluation"]["successes"] >= 49


def test_navigation_carries_over_to_a_map_and_ends_at_rest(navigate_run):
    assert api.drive(navigate_run, map="sample", episodes=10).results["successes"] == 10
    last = table_of(api.drive(navigate_run, map="sample", start=[0, 1, 3], goal=[10, 0], episodes=1))[-1]
    assert np.hypot(last["x"] - 10, last["y"]) < 0.25
    assert abs(last["v"]) < 0.02


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ({"start": [5, 2, 0]}, "start .5, 2. is in a wall"),
        ({"goal": [50, 0]}, "outside the map"),
        ({"goal": [10, 6]}, "unknown space"),
        ({"goal": [0, -0.9]}, "from a wall"),
    ],
)
def test_a_bad_place_is_named(navigate_run, place, message, tmp_path):
    with pytest.raises(RobolearnError, match=message):
        api.drive(navigate_run, map="sample", **place)
    assert not list(tmp_path.glob("outputs/*"))


def test_overrides_change_the_world_and_say_so(corridor_run, capsys):
    table = table_of(api.drive(corridor_run, episodes=1, robot={"dead_time": 0.3}))
    assert "dead_time 0.1 → 0.3" in capsys.readouterr().err
    assert table["v"][3] < 1e-3 < table["v"][4]


def test_tensorboard_has_curves_pictures_and_hyperparameters(passage_run):
    events = EventAccumulator(str(passage_run / "tensorboard")).Reload()
    scalars = {"loss/projection", "loss/value_held_out", "projection/position_error_1", "projection/position_error_10"}
    assert scalars | {"refinement/scout_success", "evaluation/success"} <= set(events.Tags()["scalars"])
    assert {"value/V", "value/V_positive", "trajectories/backward", "trajectories/evaluation"} <= set(
        events.Tags()["images"]
    )
    assert events.PluginTagToContent("hparams")


def test_the_same_seed_gives_the_same_weights_and_trajectories(quick_run):
    again, other = (api.train(seed=seed, **QUICK).folder for seed in (0, 1))
    weights = [(run / "weights.safetensors").read_bytes() for run in (quick_run, again, other)]
    assert weights[0] == weights[1] != weights[2]
    first, second = (table_of(api.drive(run, episodes=7, task={"action_noise": 0.5})) for run in (quick_run, again))
    assert np.array_equal(first, second)


def test_an_interrupted_run_resumes_to_the_same_weights(quick_run, monkeypatch):
    step, rounds = Refinement.step, []

    def interrupted_once(self):
        rounds.append(self.round)
        if rounds == [0, 1]:
            raise KeyboardInterrupt
        step(self)

    monkeypatch.setattr(Refinement, "step", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        api.train(out="run", **QUICK)
    with pytest.raises(RobolearnError, match="never finished"):
        api.drive("run")
    with pytest.raises(RobolearnError, match="other settings"):
        api.train(out="run", seed=5, **QUICK)
    resumed = api.train(out="run", **QUICK).folder
    assert rounds == [0, 1, 1]
    assert (resumed / "weights.safetensors").read_bytes() == (quick_run / "weights.safetensors").read_bytes()


def test_a_truncated_checkpoint_is_started_over(quick_run):
    with pytest.raises(KeyboardInterrupt), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Refinement, "trial", lambda *_: exec("raise KeyboardInterrupt"))
        api.train(out="run", **QUICK)
    Path("run/checkpoint.safetensors").write_bytes(b"\x08")
    assert (api.train(out="run", **QUICK).folder / "weights.safetensors").read_bytes() == (
        quick_run / "weights.safetensors"
    ).read_bytes()


def test_both_value_functions_learn_from_the_same_runs():
    mlp, rbf = (api.train(method="paper", value=value, seed=1) for value in ("mlp", "rbf_ce"))
    assert (mlp.folder / "exploration.safetensors").read_bytes() == (
        rbf.folder / "exploration.safetensors"
    ).read_bytes()
    assert mlp.results["evaluation"]["successes"] == mlp.results["evaluation"]["episodes"]
    assert api.load(rbf.folder).run.controller.setup.value(torch.zeros(3, 2)).isfinite().all()
    assert rbf.results["first_fit"]["parameters"] < mlp.results["first_fit"]["parameters"]


def test_an_agent_repeats_what_drive_did(dribble_run):
    table, agent = table_of(api.drive(dribble_run, episodes=1)), api.load(dribble_run)
    motions = np.array(table[["x", "y", "yaw", "v", "w"]].tolist()).reshape(-1, 2, 5).tolist()
    assert [agent.act(*motion)[1] for motion in motions[:-1]] == pytest.approx(table["cmd_w"][:-2:2], abs=1e-5)


def test_an_agent_takes_new_goals_and_keeps_the_old_one_if_it_must_refuse(navigate_run):
    agent = api.load(navigate_run)
    agent.navigate("sample", (10, 0))
    ahead = agent.act([0, 1, 0, 0, 0])
    assert ahead[0] > 0
    with pytest.raises(RobolearnError, match=r"the goal .5, 2. is in a wall"):
        agent.navigate("sample", (5, 2))
    agent.reset()
    assert agent.act([0, 1, 0, 0, 0]) == ahead
    agent.navigate("sample", (0, 1))
    assert agent.act([0, 1, 0, 0, 0]) == (0, 0)


@pytest.mark.parametrize("trained", ["corridor", "dribble", "passage", "navigate"], indirect=True)
def test_the_controller_does_worse_with_v_at_zero(trained):
    run = load_run(trained)
    name = run.settings.task.name
    learned = run.controller
    world = task_of(**{"task.scatter": True, "task.action_noise": 1.047}) if name == "corridor" else learned.task

    def seconds(controller):
        """A failure counts as the whole time limit."""
        batches = drive_episodes(run.recipe.policy(controller), recipe_for(world).scenario(), 9, 1)
        trace = Trace.joined([batch.trace for batch in batches])
        return torch.where(trace.outcome == Outcome.SUCCESS, trace.length, world.step_limit).sum()

    assert seconds(learned) < 0.95 * seconds(learned.without_value())


@pytest.mark.parametrize("period", [0.05, 0.2])
def test_another_control_period_trains_and_drives(period):
    run = api.train(
        **{"robot.period": period, "task.training_noise": 0, "task.length": 2, "task.time_limit": 6, "method.rounds": 6}
    )
    driven = api.drive(run.folder, episodes=1)
    assert driven.results["mean_time"] == pytest.approx(3.5, abs=0.15)  # 2 m at 0.8 m/s, and 0.9 s to get going
    assert np.diff(table_of(driven)["t"]) == pytest.approx(period)
    assert api.load(run.folder).period == period
