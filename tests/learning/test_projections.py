import math
from dataclasses import replace

import pytest
import torch
from backward_replay import backward_misses
from helpers import exact_projection, task_of
from hypothesis import given
from hypothesis import strategies as st

from robolearn import Chance, Robot
from robolearn.learning.exploration import explore_in_pybullet
from robolearn.learning.fitting import Fitter
from robolearn.learning.identification.inverse import fit_inverse
from robolearn.learning.identification.opponent import fit_opponent
from robolearn.learning.identification.projection import QUICK, fit_projection
from robolearn.learning.search.backward import explore_backward
from robolearn.learning.search.target import Search
from robolearn.models.projection import Projection
from robolearn.recipes.choice import recipe_for
from robolearn.robot.state import rows


def explored(task, budget=1000):
    trace = explore_in_pybullet(recipe_for(task), Chance(0), 0, budget)
    assert 0.9 * budget < trace.length.sum() <= budget
    return trace


@pytest.mark.training
@pytest.mark.parametrize(("dead_time", "gain"), [(0, 1), (0.3, 0.85)])
def test_p_finds_the_robot(dead_time, gain):
    task = task_of("passage", **{"robot.dead_time": dead_time, "robot.gain": gain})
    projection, held_out = fit_projection(explored(task).free_driving(), Fitter(), Chance(0), QUICK)
    assert projection.dead_time == pytest.approx(dead_time)
    assert projection.response.ramp[:, 0].tolist() == pytest.approx([0.05 * gain, 0.349 * gain], rel=0.03)
    assert projection.errors(held_out)[0][9] < 0.005


@given(st.integers(0, 3), st.sampled_from([0.0, 0.4]), st.integers(0, 999))
def test_unrolling_a_held_command_is_stepping_it(delay, blend, seed):
    response, chance = exact_projection(task_of().robot).response, Chance(seed)
    projection = Projection(delay, replace(response, blend=torch.full((1, 1), blend)), 0.1)
    robot = Robot.at(torch.zeros(3), 0, 0)._replace(
        velocity=chance.normal(2, 3), pending=chance.normal(projection.history, 2, 3)
    )
    command = chance.normal(2, 3)
    for velocity in projection.unroll(robot.velocity, projection.acting_while_held(robot.pending, command, 6))[1]:
        robot = projection(robot, command)
        torch.testing.assert_close(robot.velocity, velocity)


@pytest.mark.training
def test_backward_runs_are_reachable_clear_of_walls_and_replay_in_pybullet():
    task, chance = task_of("passage"), Chance(0)
    driving = explored(task).free_driving()
    projection = fit_projection(driving, Fitter(), chance, QUICK)[0]
    targets = Search(task, chance).findings().targets
    recipe = recipe_for(task)
    inverse = fit_inverse(driving, projection, Fitter(), chance)
    backward = explore_backward(recipe, targets, projection, inverse, chance)
    robot = backward.states.robot
    assert task.clearance(backward.states).min() >= recipe.margin
    assert robot.w.abs().max() < math.radians(122)
    assert robot.v.max() < 0.41
    assert (robot.x.abs().maximum(robot.y.abs()) > 1.5).any(), "some get out of the pen"
    assert (backward.patterns(recipe.observer(), 500, chance).label > 0).all()
    position, heading = backward_misses(task, backward, 40, chance)
    assert position < 0.03
    assert heading < math.radians(3)


@pytest.mark.training
def test_the_defenders_commands_can_be_learned():
    task = task_of("dribble")
    opponent = fit_opponent(task, explored(task, 4000), Fitter(), Chance(0))
    states = explore_in_pybullet(recipe_for(task), Chance(1), 5, None).truth
    miss = (opponent(rows(task.opponent_features(states))) - task.opponent_commands(states)[0]).abs().median(1).values
    assert (miss < torch.tensor([0.05, 0.15])).all()
