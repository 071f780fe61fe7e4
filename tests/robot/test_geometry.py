import math

import pytest
import torch
from helpers import exact_projection, settings_of
from hypothesis import given
from hypothesis import strategies as st

from robolearn import Box, Chance, Disc, Robot, wrap
from robolearn.robot.braking import steps_to_stop, stopping_paths
from robolearn.robot.footprint import cover, outline
from robolearn.robot.kinematics import path, step_between, stepped
from robolearn.robot.obstacles import Obstacles
from robolearn.runtime.errors import RobolearnError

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
    assert (torch.hypot(edge.ahead - circles.ahead.T, edge.left - circles.left.T) - circles.radius.T).amin(1).max() <= 0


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


def test_a_footprint_is_a_polygon_about_the_axle():
    robot = settings_of(robot="turtlebot3").robot
    assert (robot.width, robot.length, robot.radius) == pytest.approx((0.21, 0.146, math.hypot(0.105, 0.105)))
    nav2 = settings_of(**{"robot.footprint": "[[0.3, 0], [-0.1, 0.2], [0, 0], [-0.1, -0.2]]"}).robot
    assert sorted(nav2.polygon) == [[-0.1, -0.2], [-0.1, 0.2], [0.3, 0]]
    for key, value, message in (("width", 0.5, "contradicts"), ("footprint", [[1, 1], [2, 1], [1, 2]], "surround")):
        with pytest.raises(RobolearnError, match=message):
            settings_of(robot="turtlebot3", **{f"robot.{key}": value})


def test_rays_meet_boxes_and_discs():
    shapes, origin = Obstacles([Box(3, 0, 2, 1, math.pi / 2), Disc(0, 2, 0.5)]), torch.zeros(1)
    assert shapes.ranges(origin, origin, torch.tensor([[0], [math.pi / 2], [math.pi]]))[:, 0].tolist() == pytest.approx(
        [2.5, 1.5, 1e6]
    )
