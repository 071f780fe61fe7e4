import math

import pytest
import torch
from helpers import exact_projection, scripted, task_of
from hypothesis import given
from hypothesis import strategies as st

from robolearn import Chance, Robot, State
from robolearn.control.trace import Outcome
from robolearn.learning.exploration import explore, explore_in_pybullet
from robolearn.recipes.choice import recipe_for
from robolearn.robot.state import join
from robolearn.tasks.checker import check_task


@pytest.mark.parametrize(
    ("name", "actions", "limit"), [("corridor", 37, 150), ("dribble", 3, 150), ("passage", 5, 400)]
)
def test_the_reference_tasks_have_their_actions_and_time_limits(name, actions, limit):
    task = task_of(name)
    check_task(task)
    assert (task.commands.shape[1], task.step_limit) == (actions, limit)


def test_a_slower_robot_gets_more_time():
    task = task_of(robot="turtlebot3")
    assert task.step_limit == math.ceil(150 * 0.8 / 0.22)
    assert task.commands.amax(1).tolist() == pytest.approx([0.22, 2.84])


def test_clearances_follow_the_footprint():
    def clearance(task, *pose):
        return float(recipe_for(task).scenario().task.clearance(State.of(Robot.at(*torch.tensor(pose)[:, None]))))

    assert clearance(task_of(), 1, 0.15, 0) == pytest.approx(0.05)
    assert clearance(task_of(robot="jackal"), 1, 0, math.pi / 2) == pytest.approx(0.4 - 0.254)
    assert clearance(task_of("passage"), 1, 0, 0) == pytest.approx(0.15)


def defender_by_the_book(x, y, yaw, v, own, top):
    aims = [(x + v * step / 4 * math.cos(yaw), y + v * step / 4 * math.sin(yaw)) for step in range(17)]
    misses = [max(math.dist(aim, own[:2]) - top * step / 4, 0) for step, aim in enumerate(aims)]
    aim = aims[misses.index(min(misses))]
    error = math.remainder(math.atan2(aim[1] - own[1], aim[0] - own[0]) - own[2], math.tau)
    return top * max(math.cos(error), 0), max(-math.radians(120), min(math.radians(120), 2 * error))


@given(st.integers(0, 10**6), st.booleans())
def test_the_defender_follows_its_rule_on_a_delayed_view(seed, ranges):
    task = task_of(
        "dribble", **({"task.defender_speed": [0.5, 0.8], "task.defender_delay": [0, 0.7]} if ranges else {})
    )
    chance = Chance(seed)
    start = task.starts(1, chance)
    trace = scripted(task, start, recipe_for(task).exploration(25, 1, chance), exact_projection(task.robot))
    forward, defender = (robot.motion.T.tolist() for robot in trace.truth.robots)
    top, delay = start.context[:, 0].tolist()
    for step in range(int(trace.length)):
        expected = defender_by_the_book(*forward[max(0, step - round(delay / 0.1))][:4], defender[step], top)
        assert trace.commands[1, :, step].tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("turning_steps", [0, 2, 4, 6, -3, -7])
def test_straight_and_fixed_angle_drivers_lose_the_ball(turning_steps):
    task, turn = task_of("dribble"), math.copysign(math.radians(120), turning_steps)
    commands = [(0.8, turn * (step < abs(turning_steps))) for step in range(150)]
    assert (scripted(task, task.starts(5, Chance(turning_steps)), commands).outcome != Outcome.SUCCESS).all()


def test_random_drivers_seldom_dribble():
    task = task_of("dribble")
    script = recipe_for(task).exploration(150, 2000, Chance(0))
    outcome = scripted(task, task.starts(2000, Chance(1)), script, exact_projection(task.robot)).outcome
    assert 0 < (outcome == Outcome.SUCCESS).float().mean() < 0.1
    assert (explore_in_pybullet(recipe_for(task), Chance(2), 40, None).outcome == Outcome.SUCCESS).sum() < 6


def test_random_drivers_never_find_the_passage():
    task = task_of("passage")
    assert not (
        explore(recipe_for(task), exact_projection(task.robot), 500, Chance(0)).outcome == Outcome.SUCCESS
    ).any()


def test_an_episode_depends_only_on_its_seed_and_number():
    task = task_of("passage")
    apart = join([recipe_for(task).scenario().starts(7, [number]) for number in range(4)])
    assert torch.equal(recipe_for(task).scenario().starts(7, range(4)).robot.motion, apart.robot.motion)
    assert len(apart.robot.y.unique()) == 4
