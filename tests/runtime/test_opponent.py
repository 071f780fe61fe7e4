"""The online estimate of the defender's top speed and delay."""

import numpy as np
import pytest
from helpers import STORED, controller_of, exact_projection, scripted, task_of
from hypothesis import given, settings
from hypothesis import strategies as st

from robolearn import Chance, RobolearnError, api
from robolearn.deploy.runtime import Runtime
from robolearn.recipes.choice import recipe_for
from robolearn.tasks.checker import check_task
from robolearn.tasks.dribble import Dribble

TASK = task_of("dribble", **{"task.defender_speed": [0.5, 0.8], "task.defender_delay": [0.3, 1.0]})
POLICY = recipe_for(TASK).policy(controller_of(TASK))
POLICY.adapts = False  # the forward follows a script, and not the pilot
RANGED_RUN = STORED / "train-3-paper-dribble"


def motions_against(speed, delay, seed=0):
    """Three seconds [T, 2, 5] in which the forward drives a gentle S."""
    world = task_of("dribble", **{"task.defender_speed": speed, "task.defender_delay": delay})
    commands = [(0.8, 0.5 if step < 12 else -0.5) for step in range(30)]
    trace = scripted(world, world.starts(1, Chance(seed)), commands, exact_projection(world.robot))
    return np.stack([robot.motion.T.numpy() for robot in trace.truth.robots], 1)


def after_watching(motions, pilot=None):
    pilot = pilot or POLICY.pilot()
    for motion in motions:
        pilot.step(motion)
    return pilot


@settings(max_examples=8)
@given(st.floats(0.5, 0.8), st.integers(3, 10), st.integers(0, 1000))
def test_three_seconds_show_the_defenders_speed_and_delay(speed, steps, seed):
    found = after_watching(motions_against(speed, steps / 10, seed)).opponent
    assert found["top_speed"]["value"] == pytest.approx(speed, abs=0.02)
    assert found["delay"]["value"] == pytest.approx(steps / 10, abs=0.1)


def test_each_episode_begins_at_mid_range_and_in_doubt():
    pilot = after_watching(motions_against(0.55, 0.9))
    assert pilot.opponent["delay"]["spread"] < 0.05
    pilot.reset()
    assert [each["value"] for each in pilot.opponent.values()] == [0.65, 0.65]
    assert pilot.opponent["delay"]["spread"] > 0.2


def test_a_defender_beyond_the_trained_range_is_reported_at_its_limit():
    found = after_watching(motions_against(0.4, 0.6)).opponent
    assert found["top_speed"]["value"] == pytest.approx(0.5, abs=0.015)
    assert found["top_speed"]["at_limit"]
    assert not after_watching(motions_against(0.6, 0.6)).opponent["top_speed"]["at_limit"]


def test_noisy_velocities_do_not_mislead_it():
    motions = motions_against(0.58, 0.8)
    motions[:, 1, 3:] += np.random.default_rng(0).normal(0, 0.02, (len(motions), 2))
    found = after_watching(motions).opponent
    assert found["top_speed"]["value"] == pytest.approx(0.58, abs=0.02)
    assert found["delay"]["value"] == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("lost", [[2, 3], [9, 17, 18], [20, 21, 22]])
def test_lost_measurements_leave_doubt_and_no_wrong_estimate(lost):
    motions = motions_against(0.58, 0.8)
    motions[lost] = np.nan
    delay = after_watching(motions).opponent["delay"]
    assert delay["value"] == pytest.approx(0.8, abs=0.02 + 2 * delay["spread"])


def test_the_policy_gets_the_estimate_unless_the_context_is_told():
    motions = motions_against(0.55, 0.9)
    pilot = after_watching(motions)
    assert POLICY.latest.state.context.flatten().tolist() == pytest.approx([0.55, 0.9], abs=0.02)
    pilot.reset([0.8, 0.3])
    after_watching(motions, pilot)
    assert POLICY.latest.state.context.flatten().tolist() == pytest.approx([0.8, 0.3])
    assert pilot.opponent["delay"]["value"] == pytest.approx(0.9, abs=0.02)


def test_a_defender_that_never_varies_is_not_estimated():
    assert api.load(STORED / "train-1-dribble").opponent is None
    with pytest.raises(RobolearnError, match="trained against a range"):
        api.drive(STORED / "train-1-dribble", opponent="frozen")


@pytest.mark.parametrize(
    ("hidden", "message"),
    [
        ({"speed": [0.5]}, "must name all 2 rows"),
        ({"speed": [0.5], "delay": []}, "gave 0 combinations"),
        ({"speed": [0.5], "delay": 0.3}, "a list of finite numbers"),
    ],
)
def test_a_faulty_hidden_context_is_named(hidden, message):
    faulty = type("Faulty", (Dribble,), {"hidden_context": lambda self: hidden})
    with pytest.raises(RobolearnError, match=message):
        check_task(faulty(TASK.settings, TASK.robot))


@pytest.mark.training
def test_an_export_estimates_and_steers_as_drive_does():
    driven = api.drive(RANGED_RUN, episodes=1, task={"defender_speed": 0.53})
    assert driven.results["opponent_errors"]["top_speed"]["median_after_3s"] < 0.02
    table = np.genfromtxt(driven.folder / "trajectories.csv", delimiter=",", names=True)
    motions = np.array(table[["x", "y", "yaw", "v", "w"]].tolist()).reshape(-1, 2, 5)
    runtime = Runtime(api.export(RANGED_RUN, force=True).folder)
    assert [runtime.step(motion).w for motion in motions[:-1]] == pytest.approx(table["cmd_w"][:-2:2], abs=1e-4)
    assert runtime.opponent["top_speed"]["value"] == pytest.approx(0.53, abs=0.02)
