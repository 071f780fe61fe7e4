import math

import numpy as np
import pytest
import torch
from helpers import exact_projection, settings_of
from hypothesis import given
from hypothesis import strategies as st

from robolearn import Box, Chance, Disc, Robot, wrap
from robolearn.errors import RobolearnError
from robolearn.navigation.occupancy import OccupancyMap
from robolearn.navigation.terrain import FloorPlan, random_course
from robolearn.robot.braking import steps_to_stop, stopping_paths
from robolearn.robot.footprint import cover, outline
from robolearn.robot.kinematics import path, step_between, stepped
from robolearn.robot.scenery import Obstacles

seeds = st.integers(0, 10**6)


@given(st.floats(-100, 100))
def test_wrapping_keeps_the_direction(angle):
    wrapped = float(wrap(torch.tensor(angle, dtype=torch.float64)))
    assert abs(wrapped) <= math.pi
    assert (math.cos(wrapped), math.sin(wrapped)) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-9)


@given(seeds)
def test_steps_add_up_to_a_path_and_can_be_recovered_and_undone(seed):
    chance = Chance(seed)
    steps, robot = 0.3 * chance.normal(4, 3, 5), Robot.at(*chance.normal(3, 5))
    for step, pose in zip(steps, torch.stack(path(steps, robot), 1)):
        after = stepped(robot, step, robot.velocity)
        torch.testing.assert_close(after.motion[:3], pose)
        torch.testing.assert_close(step_between(robot.motion[:3], pose), step)
        torch.testing.assert_close(stepped(after, -step, robot.velocity).motion, robot.motion)
        robot = after


@pytest.mark.parametrize(
    ("shape", "point", "distance"),
    [
        (Box(0, 0, 2, 4), (4, 6), 5),
        (Box(0, 0, 2, 4), (0.5, 0), -0.5),
        (Box(0, 0, 2, 4, math.pi / 2), (0, 3), 2),
        (Disc(1, 1, 1), (4, 5), 4),
    ],
)
def test_signed_distances(shape, point, distance):
    assert Obstacles([shape]).distance(*torch.tensor(point)[:, None, None]) == pytest.approx(distance, abs=1e-6)


@given(st.floats(0.3, 1.5), st.floats(0.3, 1.5))
def test_the_cover_contains_the_outline(length, width):
    robot = settings_of(**{"robot.length": length, "robot.width": width}).robot
    circles, edge = cover(robot), outline(robot)
    assert torch.hypot(edge.ahead - circles.ahead.T, edge.left - circles.left.T).amin(1).max() <= circles.radius + 1e-6


@given(seeds, st.sampled_from([0, 0.1, 0.3]))
def test_the_closed_form_stop_is_no_shorter_than_stepping_through_it(seed, dead_time):
    projection, chance = (
        exact_projection(settings_of(robot="jackal", **{"robot.dead_time": dead_time}).robot),
        Chance(seed),
    )
    robot, command = (
        Robot.at(0, 0, 0, chance.uniform(0, 2, 4)).with_history(projection.history),
        torch.tensor([[2.0], [0]]),
    )
    bound = stopping_paths(robot, command, projection.response, steps_to_stop(projection.response, 2, 2), 0.1).x[-1, 0]
    for step in range(20):
        robot = projection(robot, command.expand(2, 4) * (step == 0))
    assert (robot.x <= bound + 1e-5).all()
    assert (bound < 1.06 * robot.x + 0.01).all()


def room(gap):
    """5 m by 3 m, with a wall across the middle and a gap at its top."""
    free = np.ones((60, 100), bool)
    free[: 60 - round(gap / 0.05), 49:51] = False
    return free


def test_the_path_distance_goes_round_a_wall():
    plan = FloorPlan(OccupancyMap(room(1.0), 0.05, (0, 0, 0)), 0.1)
    clearance, distance = plan.fields((4, 0.5))[(slice(None), *plan.cell_of((1, 0.51)))]
    assert clearance == pytest.approx(0.525, abs=0.03)
    assert distance == pytest.approx(2 * math.hypot(1.5, 1.8), rel=0.1)


@pytest.mark.parametrize(("gap", "reachable"), [(0.45, False), (0.55, True)])
def test_a_gap_must_fit_the_widened_circle(gap, reachable):
    assert FloorPlan(OccupancyMap(room(gap), 0.05, (0, 0, 0)), 0.2).leads_to((1, 1), (4, 1)) == reachable


def test_a_goal_behind_too_narrow_a_gap_is_refused():
    plan = FloorPlan(OccupancyMap(room(0.45), 0.05, (0, 0, 0)), 0.2)
    with pytest.raises(RobolearnError, match=r"the goal \(4, 1\) cannot be reached from the start"):
        random_course(plan, Chance(), (1, 1, 0), (4, 1))


@given(st.floats(-50, 50), st.floats(-50, 50), st.floats(-3.2, 3.2))
def test_cells_and_points_agree_under_any_origin(x, y, yaw):
    plan = FloorPlan(OccupancyMap(room(1.0), 0.05, (x, y, yaw)), 0.1)
    point = plan.points(np.array([24]), np.array([14]))[0]  # past the border, 10.5 cells along and 20.5 up
    assert point == pytest.approx(
        [x + 0.525 * math.cos(yaw) - 1.025 * math.sin(yaw), y + 0.525 * math.sin(yaw) + 1.025 * math.cos(yaw)]
    )
    assert plan.cell_of(point) == (24, 14)
    assert plan.to_unit @ [*point, 1] == pytest.approx([2 * 14.5 / 108 - 1, 2 * 24.5 / 68 - 1], abs=1e-4)
