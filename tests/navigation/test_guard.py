"""The guard, behind a policy that is as wrong as can be: it sends one command whatever it is shown."""

import math

import numpy as np
import pytest
from helpers import JACKAL, Kinematic, Obstinate, least_room, scan_of, spec_of_task, task_of
from hypothesis import given, settings
from hypothesis import strategies as st

from robolearn import Area, Box, Disc
from robolearn.runtime.geometry import Pose, mounted
from robolearn.runtime.pilot import Pilot
from robolearn.worlds.traffic import legs_of

SPEC = spec_of_task(task_of("navigate", robot="jackal"))
ROOM = Area(-4, 6, -3, 3).walls()


def pilot_of(v, w=0.0):
    pilot = Pilot(SPEC, Obstinate(v, w))
    pilot.set_goal(50, 0)
    return pilot


def push(pilot, shapes, steps, robot=None, spoil=lambda scan: scan, believed=lambda state: state):
    """Returns the robot and the statuses."""
    robot = robot or Kinematic([0, 0, 0])
    statuses = []
    for _ in range(steps):
        command = pilot.step(believed(robot.measured()), scan=spoil(scan_of(shapes, robot.measured())))
        robot.step(command)
        statuses.append(command.status)
    return robot, statuses


def masked(first, last, word):
    def spoil(scan):
        bearings = np.degrees(scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges)))
        return scan._replace(ranges=np.where((bearings - first) % 360 < last - first, word, scan.ranges))

    return spoil


def open_hall(x):
    """A wall across the way, with no route to tell the robot of it."""
    return [Box(x, 0, 0.1, 5), *Area(-7, 7, -5, 5).walls()]


@settings(max_examples=8)
@given(st.floats(0.3, 2), st.floats(-0.6, 0.6), st.floats(0.6, 3.5), st.floats(0.5, 1), st.integers(1, 2))
def test_no_command_drives_the_robot_into_what_the_lidar_shows(v, w, x, strength, delay):
    shapes = [*open_hall(x), Disc(x / 2, 0.8, 0.03)]
    robot, _ = push(pilot_of(v, w), shapes, 35, Kinematic([0, 0, 0], delay=delay, acceleration=strength))
    assert least_room(robot.past, shapes) > 0


def test_it_stops_close_to_the_wall_and_says_so():
    robot, statuses = push(pilot_of(2), open_hall(3), 32)
    assert max(motion[3] for motion in robot.past) > 1.8
    assert 0.01 < least_room(robot.past, open_hall(3)) < 0.1
    assert "too close" in statuses


@pytest.mark.parametrize(
    "believed",
    [lambda state: [0, 0, 0, *state[3:]], lambda state: [0.5 * state[0], 0.2 * state[0], 0, *state[3:]]],
    ids=["frozen", "drifting"],
)
def test_it_holds_when_the_localiser_is_wrong(believed):
    robot, _ = push(pilot_of(2), open_hall(3), 40, believed=believed)
    assert robot.past[-1][0] > 1
    assert least_room(robot.past, open_hall(3)) > 0


@pytest.mark.parametrize("word", [math.nan, 0, -math.inf, math.inf, 9.0])
def test_the_robot_does_not_back_into_a_masked_sector(word):
    shapes = [*ROOM, Box(-0.5, 0, 0.3, 0.3)]
    robot, statuses = push(pilot_of(-1), shapes, 3, spoil=masked(120, 240, word))
    assert statuses[0] == "no view"
    assert min(motion[0] for motion in robot.past) == 0


@pytest.mark.parametrize("word", [math.nan, 0, math.inf])
def test_beams_that_fall_silent_show_no_open_space(word):
    shapes = open_hall(3)
    pilot = pilot_of(1)
    robot, _ = push(pilot, shapes, 3)
    robot, statuses = push(pilot, shapes, 40, robot, spoil=masked(-30, 30, word))
    assert least_room(robot.past, shapes) > 0
    assert "no view" in statuses


@pytest.mark.parametrize("word", [math.nan, 0, math.inf])
def test_a_lidar_that_goes_dark_is_blind_whatever_it_writes_for_out_of_reach(word):
    def written(scan):
        return scan._replace(ranges=np.nan_to_num(scan.ranges, posinf=word))

    shapes = [Box(0, -3, 40, 0.1), Disc(3, 0, 0.2)]
    pilot = pilot_of(1)
    robot, before = push(pilot, shapes, 5, spoil=written)
    _, dark = push(pilot, shapes, 45, robot, spoil=masked(0, 360, word))
    _, after = push(pilot, shapes, 2, robot, spoil=written)
    assert (before[-1], set(dark), after[-1]) == ("driving", {"blind"}, "driving")


def test_a_thing_that_sends_back_no_echo_is_not_taken_for_an_opening():
    black = Box(2, 0, 0.3, 0.6)
    robot = Kinematic([0, 0, 0])
    pilot = pilot_of(1)
    for _ in range(60):
        scan = scan_of(ROOM, robot.measured())
        hidden = scan_of([black], robot.measured()).ranges < scan.ranges
        robot.step(pilot.step(robot.measured(), scan=scan._replace(ranges=np.where(hidden, np.nan, scan.ranges))))
    assert least_room(robot.past, [black]) > 0


@pytest.mark.parametrize("word", [-math.inf, 0, math.nan])
def test_a_box_that_is_set_down_within_range_min_holds_the_robot(word):
    mounting = (0.2, 0, 0)
    shapes = [*ROOM, Box(0.45, 0, 0.2, 0.3)]
    pilot = Pilot(SPEC, Obstinate(1, 0))
    pilot.set_lidar(*mounting)
    robot = Kinematic([0, 0, 0])
    for step in range(15):
        if step == 5:
            pilot.set_goal(5, 0)
        scan = scan_of(shapes if step > 2 else ROOM, mounted(robot.measured()[:3], mounting))
        scan = scan._replace(ranges=np.where(scan.ranges < 0.3, word, scan.ranges), range_min=0.3)
        robot.step(command := pilot.step(robot.measured(), scan=scan))
        assert step != 5 or command == (0, 0, "too close")
    assert least_room(robot.past, shapes) > 0


@pytest.mark.parametrize("heading", [0, 0.8, 2.2])
def test_somebody_who_stands_gets_room_for_the_body_above_the_legs(heading):
    robot, _ = push(pilot_of(1), [*ROOM, *legs_of(Pose(2.5, 0.42, heading), 0)], 70)
    assert robot.past[-1][0] > 1.5
    assert least_room(robot.past, [Disc(2.5, 0.42, 0.25)]) > 0


def test_a_turn_without_a_view_keeps_off_a_wall_that_runs_out_of_view():
    shapes = [Box(0, -0.05 - JACKAL.half_width - 0.05, 8, 0.1), Box(0.36, 0, 0.1, 0.6)]
    robot, _ = push(pilot_of(0, 1), shapes, 30, spoil=masked(90, 270, math.nan))
    assert least_room(robot.past, shapes) > 0


def test_reset_does_not_disarm_the_watch_on_the_lidar():
    pilot = pilot_of(1)
    pilot.set_map(np.ones((100, 1200), bool), 0.05, (-2, -2.5, 0))
    push(pilot, ROOM, 1)
    pilot.reset()
    assert pilot.step([0, 0, 0, 0, 0]) == (0, 0, "stale scan")


def test_a_round_robot_whose_lidar_is_at_its_front_glances_to_both_sides_and_sets_off():
    pilot = Pilot(spec_of_task(task_of("navigate", robot="pioneer")), Obstinate(0.4, 0))
    pilot.set_lidar(0.15, 0, 0)
    pilot.set_goal(5, 0)
    robot = Kinematic([0, 0, 0])
    for _ in range(90):
        scan = scan_of(ROOM, mounted(robot.measured()[:3], (0.15, 0, 0)))
        robot.step(pilot.step(robot.measured(), scan=masked(90, 270, np.nan)(scan)))
    x, _, yaw, *_ = np.array(robot.past).T
    assert yaw.min() < -0.8 < 0.8 < yaw.max() < 1.2
    assert x[-1] > 0.5
