import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import spec_of_task, task_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from robolearn import api
from robolearn.formats.runs import load_run
from robolearn.navigation.risk import risk_around_a_walker
from robolearn.robot.chance import Chance
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.geometry import mounted
from robolearn.runtime.mapping.grids import blocks_of, distance_within
from robolearn.runtime.mapping.occupancy import Floor, OccupancyMap
from robolearn.runtime.routing.chart import Chart
from robolearn.runtime.routing.floor import RoutedFloor
from robolearn.runtime.routing.planner import Planner
from robolearn.runtime.routing.size import Size
from robolearn.worlds.course import random_course
from robolearn.worlds.generated import generated_plan
from robolearn.worlds.people import crowd_paths
from robolearn.worlds.plan import FloorPlan


@given(st.integers(0, 10**6), st.integers(1, 12))
def test_the_bounded_distance_transform_is_the_exact_one(seed, most):
    free = np.random.default_rng(seed).random((23, 31)) > 0.02
    free[0, 0] = False
    assert distance_within(free, most) == pytest.approx(ndimage.distance_transform_edt(free).clip(max=most))


@given(st.integers(0, 10**6))
def test_blocks_join_nothing_that_the_cells_keep_apart(seed):
    plan = generated_plan(Size(0.2, 0.25), Chance(seed))
    routed, parts = RoutedFloor(plan, plan.size), ndimage.label(plan.clearance >= plan.size.needed, np.ones((3, 3)))[0]
    goal = np.unravel_index(plan.clearance.argmax(), parts.shape)
    reached = np.isfinite(routed.distances(plan.frame.points(*goal).tolist()))
    assert blocks_of(parts == parts[goal], routed.block, False).any((1, 3))[reached].all()
    assert blocks_of(plan.region == plan.region[goal], routed.block, False).any((1, 3))[~reached].sum() == 0


def room(gap):
    """5 m by 3 m, with a wall across the middle and a gap at its top."""
    free = np.ones((60, 100), bool)
    free[: 60 - round(gap / 0.05), 49:51] = False
    return free


def test_the_path_distance_goes_round_a_wall():
    plan = FloorPlan(OccupancyMap(room(1.0), 0.05, (0, 0, 0)), Size(0.1, 0.1), whole=True)
    cell = plan.frame.cell_of((1, 0.51))
    assert plan.clearance[cell] == pytest.approx(0.525, abs=0.03)
    assert 1 < plan.distance((4, 0.5))[cell] / (2 * math.hypot(1.5, 1.8)) < 1.25  # near walls, a metre counts more


def test_a_goal_behind_too_narrow_a_gap_is_refused():
    plan = FloorPlan(OccupancyMap(room(0.4), 0.05, (0, 0, 0)), Size(0.2, 0.2))
    with pytest.raises(RobolearnError, match=r"the goal \(4, 1\) cannot be reached from the start"):
        random_course(plan, Chance(), (1, 1, 0), (4, 1))


@given(st.floats(-50, 50), st.floats(-50, 50), st.floats(-3.2, 3.2))
def test_cells_and_points_agree_under_any_origin(x, y, yaw):
    plan = FloorPlan(OccupancyMap(room(1.0), 0.05, (x, y, yaw)), Size(0.1, 0.1))
    point = plan.frame.points(24, 14)  # past the border, 10.5 cells along and 20.5 up
    assert point == pytest.approx(mounted((x, y, yaw), (0.525, 1.025, 0))[:2])
    assert plan.frame.cell_of(point) == (24, 14)
    assert plan.to_unit @ [*point, 1] == pytest.approx([2 * 14.5 / 108 - 1, 2 * 24.5 / 68 - 1], abs=1e-4)


def test_a_gap_at_which_the_robot_is_wedged_is_routed_round():
    free = np.ones((120, 160), bool)
    free[:100, 80:82], free[20:32, 80:82] = False, True
    size, here = Size(0.255, 0.33), np.array([3.7, 1.5])
    given = RoutedFloor(Floor(OccupancyMap(free, 0.05, (0, 0, 0))), size)
    spec = replace(spec_of_task(task_of("navigate", robot="jackal")).navigation, view=2.5, sight=1.0)
    goal = (5, 1.3)
    planner = Planner(spec, 0.1, Chart(given, size, here), goal, here)
    assert planner.route(here)[:, 1].max() < 2
    assert planner.close_gap(here)
    assert planner.route(here)[:, 1].max() > 5


def test_drive_poses_lidars_boxes_walkers_crowds_and_recordings(navigate_run):
    Path("people.csv").write_text(
        "Walkers\nT;Person;X;Y\ns;;m;m\n"
        + "".join(f"{t};{n};{t / 2 - 10};{n}\n" for t in range(40) for n in (-1, 1)).replace(".", ",")
    )
    cheap = {
        "beams": 360,
        "span": 6.2832,
        "reach": 3.5,
        "rate": 5,
        "dropouts": 0.05,
        "no_return": "zero",
        "dropped": "zero",
    }
    for settings in (
        {"map": "sample", "sensing": "lidar", "robot": {"lidar": cheap}, "view": "gif"},
        {"map": "sample", "known": "sample", "sensing": "lidar", "boxes": 4},
        {"map": "sample", "people": 1, "legs": True},
        {"map": "crowd", "people": 2},
        {"people": "people.csv"},
    ):
        assert api.drive(navigate_run, episodes=1, **settings).results["successes"] == 1, settings


def test_the_reference_crowd_keeps_its_speeds_turn_rate_and_distance():
    x, y, heading, _ = crowd_paths(12, Chance(0)).unbind(1)
    speeds = torch.hypot(x.diff(dim=0), y.diff(dim=0)) / 0.1
    assert 0.5 <= speeds.min() <= speeds.max() <= 1.5
    assert speeds.std(0).max() < 1e-3
    assert heading.diff(dim=0).abs().max() == pytest.approx(0.15, abs=1e-4)
    assert torch.hypot(x[0] + 5, y[0]).min() >= 3


def test_the_learned_risk_is_higher_before_a_walker_than_behind(navigate_run):
    controller = load_run(navigate_run).controller
    xs, ys, risks = risk_around_a_walker(controller.task, controller.setup.networks.risk)
    lane = risks["robot heading ←"][ys.abs() < 0.3].mean(0)
    assert lane[(xs > 1) & (xs < 1.5)].mean() > 3 * lane[xs < -1].mean()
