"""The paper's own recipes."""

import math

import pytest
import torch
from helpers import exact_projection, settings_of, task_of
from hypothesis import given
from hypothesis import strategies as st

from robolearn import Chance, Robot, State, api
from robolearn.config.training import ValueSettings
from robolearn.control.rollout import Rollout
from robolearn.control.trace import Outcome
from robolearn.learning.exploration import explore
from robolearn.learning.fitting import Fitter, held_out_runs
from robolearn.learning.value.committee import CommitteeValues
from robolearn.learning.value.labels import Patterns
from robolearn.recipes.choice import recipe_under
from robolearn.recipes.dribble import Swerves

PAPER = settings_of(method="paper").method
DRIBBLE = recipe_under(PAPER, task_of("dribble"))
CORRIDOR = recipe_under(PAPER, task_of("corridor"))


def test_dribbles_features_are_those_of_equations_11_and_12():
    forward = Robot.of(torch.tensor([[0.0], [0.0], [math.pi / 2], [0.7], [0.3]]))
    earlier = DRIBBLE.task.begin(State.of(Robot.at(torch.tensor([3.0]), 0, 0, 0.2), Robot.at(torch.zeros(1), 0, 0)))
    state = State.of(forward, Robot.at(torch.tensor([3.0]), 4, 1))._replace(memory=earlier.memory)
    observable = [5, 0.6, 0.8, 0.8, 0.6, 0.7, 0.3]  # d, α, φ, V_tr and V_rot
    hidden = [4, 0, 1, 0, -1, 0.2, 0.8]  # d, α, φ and V_tr as the defender sees them, and its top speed
    assert DRIBBLE.observer().observe(state).flatten().tolist() == pytest.approx(observable + hidden, abs=1e-5)


@given(st.integers(0, 10**6), st.sampled_from([DRIBBLE, CORRIDOR]))
def test_a_mirrored_run_has_the_mirrored_features(seed, recipe):
    task = recipe.task
    observer = recipe.observer()
    start = task.starts(1, Chance(seed))
    script = recipe.exploration(8, 1, Chance(seed))

    def features_at_the_end(side):
        signs = torch.tensor([[1.0], [side], [side], [1.0], [side]])
        robots = tuple(robot.with_motion(robot.motion * signs) for robot in start.robots)
        rollout = Rollout(task, exact_projection(task.robot), start._replace(robots=robots), Chance(0))
        rollout.run(lambda measured, step, runs: script[step] * torch.tensor([[1.0], [side]]), steps=8)
        return observer.observe(rollout.moments[-1].truth).flatten()

    assert features_at_the_end(-1) == pytest.approx(
        features_at_the_end(1) * torch.tensor(observer.mirror_signs), abs=1e-4
    )


def test_a_swerving_run_turns_at_the_full_rate_once_it_is_near_the_defender():
    task = DRIBBLE.task
    rollout = Rollout(task, exact_projection(task.robot), task.starts(200, Chance(0)), Chance(0))
    trace = rollout.run(Swerves(task, 200, Chance(1))).trace()
    forward, defender = trace.truth.robots
    distance = (forward.position - defender.position).norm(dim=0)
    _, turn_rate = trace.commands[0]
    at_full_rate = turn_rate.abs() > math.radians(119)
    assert len(trace.run[at_full_rate].unique()) == 200
    assert not at_full_rate[(distance > 3) & (trace.step < 20)].any()


def test_exploration_seldom_wins_the_ball():
    outcome = explore(DRIBBLE, exact_projection(DRIBBLE.task.robot), 500, Chance(0)).outcome
    assert 0.05 < (outcome == Outcome.SUCCESS).float().mean() < 0.15


def test_a_mirror_image_is_held_out_with_its_original():
    patterns = Patterns(Chance(0).normal(2, 50), torch.zeros(50), torch.arange(50) // 5).with_mirror_images([1, -1])
    originals, images = held_out_runs(patterns.run, Chance(1)).chunk(2)
    assert originals.any()
    assert torch.equal(originals, images)


def test_a_committee_finds_where_successes_are_least_rare_and_stays_bounded():
    chance = Chance(0)
    x = chance.uniform(-1, 1, 1, 2000)
    won = chance.uniform(0, 1, 2000) < 0.3 * (-(((x[0] - 0.4) / 0.2) ** 2)).exp()
    patterns = Patterns(x, torch.where(won, 0.9, -0.9), torch.arange(2000))
    values = CommitteeValues(ValueSettings(width=16, epochs=60), Fitter(), 0.99)
    value = values.new(x, chance)
    values.fit("value", value, patterns, chance, 60)
    places = torch.linspace(-1, 1, 41)
    assert float(places[value(places[None]).argmax()]) == pytest.approx(0.4, abs=0.15)
    assert value(100 * places[None]).abs().max() <= 1


def test_rounds_of_refinement_leave_the_recipe():
    refining = settings_of(**{"method": "paper", "method.rounds": 3}).method
    assert type(recipe_under(refining, DRIBBLE.task)) is not type(DRIBBLE)


@pytest.mark.training
def test_the_advice_after_a_failure_stays_within_the_recipe():
    hopeless = {"task.paper_runs": 4, "task.time_limit": 1.0, "value.epochs": 5}
    advice = api.train("dribble", method="paper", **hopeless).results["advice"]
    assert "task.paper_runs" in advice
    assert "method.rounds" not in advice
    assert "leave the paper's recipe" in advice
