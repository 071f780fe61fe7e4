"""Every status with which the control loop stops the robot. The policy here always says to drive on."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, Obstinate, scan_of, spec_of_task, task_of

from robolearn import Area
from robolearn.runtime.pilot import Pilot
from robolearn.runtime.status import Status

CORRIDOR = spec_of_task(task_of())
NAVIGATE = spec_of_task(task_of("navigate", robot="jackal"))
HERE = [1, 0, 0, 0, 0]
SCAN = scan_of(Area(0, 6, -2, 2).walls(), HERE)


def is_stop(command, status):
    return command == (0, 0, status)


def drives(command):
    return command.v > 0 and command.status == "driving"


@pytest.fixture
def pilot():
    return Pilot(CORRIDOR, Obstinate(0.5, 0))


@pytest.fixture
def navigator():
    """In a room with a closed store at its far end."""
    free = np.ones((40, 60), bool)
    free[:, 40] = False
    pilot = Pilot(NAVIGATE, Obstinate(0.5, 0))
    pilot.set_map(free, 0.1, (0, -2, 0))
    pilot.set_goal(3, 0)
    return pilot


def test_the_manual_has_a_row_for_every_status():
    rows = re.findall(r"(?m)^\| `([a-z -]+)` \|", (ROOT / "docs/runtime.md").read_text())
    assert {str(status) for status in Status} <= set(rows)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ({"state": [1, math.nan, 0, 0, 0]}, "non-finite input"),
        ({"state": HERE, "age": math.nan}, "non-finite input"),
        ({"state": HERE, "age": 0.31}, "stale input"),
        ({"state": HERE, "age": -0.31}, "stale input"),
        ({"state": [1, 9, 0, 0, 0]}, "off the map"),
    ],
)
def test_a_bad_measurement_stops_the_robot_for_one_step(pilot, arguments, status):
    assert is_stop(pilot.step(**arguments), status)
    assert drives(pilot.step(HERE))


def test_a_policy_that_fails_stops_the_robot(pilot):
    pilot.policy.command = (math.nan, 0)
    assert is_stop(pilot.step(HERE), "non-finite input")


@pytest.mark.parametrize(
    ("table", "row", "value", "status"),
    [("flags", "arrived", 1, "at goal"), ("flags", "clearance", -0.03, "failed"), ("timer", "waited", 201, "stuck")],
)
def test_an_episode_that_has_ended_stays_so_until_a_reset(pilot, table, row, value, status):
    rows = getattr(pilot.policy, table)
    usual = rows.rows.copy()
    setattr(rows, row, value)
    assert is_stop(pilot.step(HERE), status)
    rows.rows[:] = usual
    assert is_stop(pilot.step(HERE), status)
    pilot.reset()
    assert drives(pilot.step(HERE))


def test_the_time_limit_ends_an_episode(pilot):
    pilot.time_limit = 0.5
    assert [pilot.step(HERE).status for _ in range(7)] == 5 * ["driving"] + 2 * ["out of time"]


def test_with_the_braking_check_an_overlap_beyond_the_graze_stops_the_robot_while_it_lasts():
    pilot = Pilot(replace(CORRIDOR, brakes=True, graze=0.08), Obstinate(0.5, 0))
    pilot.policy.flags.clearance = -0.09
    assert is_stop(pilot.step(HERE), "in collision")
    pilot.policy.flags.clearance = -0.07
    assert drives(pilot.step(HERE))


def test_a_navigator_needs_a_goal_and_a_map():
    pilot = Pilot(NAVIGATE, Obstinate(0.5, 0))
    assert is_stop(pilot.step(HERE), "no goal")
    pilot.set_goal(3, 0)
    assert is_stop(pilot.step(HERE), "no map")
    assert drives(pilot.step(HERE, scan=SCAN))
    pilot.cancel()
    assert is_stop(pilot.step(HERE, scan=SCAN), "no goal")


@pytest.mark.parametrize(("x", "status"), [(-3, "off the map"), (4.05, "in collision"), (5, "unreachable")])
def test_a_navigator_stops_where_it_cannot_go_on(navigator, x, status):
    assert is_stop(navigator.step([x, 0, 0, 0, 0]), status)
    assert drives(navigator.step(HERE))


def test_a_lidar_that_falls_silent_stops_the_robot(navigator):
    assert drives(navigator.step(HERE, scan=SCAN))
    assert [navigator.step(HERE).status for _ in range(7)][-2:] == ["driving", "stale scan"]
    assert drives(navigator.step(HERE, scan=SCAN))


def test_a_first_scan_that_is_too_old_stops_the_robot(navigator):
    assert is_stop(navigator.step(HERE, scan=SCAN, scan_age=2.0), "stale scan")


def test_after_a_jump_of_the_pose_the_robot_waits_for_a_new_scan(navigator):
    assert drives(navigator.step(HERE, scan=SCAN))
    jumped = [2, 0, 0, 0, 0]
    assert is_stop(navigator.step(jumped), "stale scan")
    assert drives(navigator.step(jumped, scan=scan_of(Area(0, 6, -2, 2).walls(), jumped)))


def test_a_lidar_that_sees_nothing_stops_the_robot(navigator):
    assert is_stop(navigator.step(HERE, scan=SCAN._replace(ranges=np.full(360, math.nan))), "blind")
    assert drives(navigator.step(HERE, scan=SCAN))
