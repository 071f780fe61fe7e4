"""What slows the robot before the guard has to stop it: shadows, carts, company and a lidar's short reach."""

import math

import numpy as np
import pytest
from helpers import Kinematic, Obstinate, least_room, scan_of, spec_of_task, sweep_of_scan, task_of

from robolearn import Area, Box, Disc
from robolearn.runtime import guard
from robolearn.runtime.berths import Berth
from robolearn.runtime.geometry import Pose
from robolearn.runtime.pilot import Pilot
from robolearn.runtime.sensing.carts import Carts
from robolearn.runtime.sensing.legs import legs_in
from robolearn.runtime.sensing.people import People
from robolearn.runtime.sensing.segments import Segments
from robolearn.worlds.traffic import legs_of

SPEC = spec_of_task(task_of("navigate", robot="jackal"))
HALL = Area(-3, 12, -3, 3).walls()


def drive(shapes_at, steps, command=(2, 0), spoil=lambda scan: scan, **lidar):
    """The motions [T, 5] of a robot whose policy always sends one command."""
    pilot = Pilot(SPEC, Obstinate(*command))
    pilot.set_goal(11, 0)
    robot = Kinematic([0, 0, 0])
    for step in range(steps):
        scan = scan_of(shapes_at(step / 10), robot.measured(), **lidar)
        robot.step(pilot.step(robot.measured(), scan=spoil(scan)))
    return np.array(robot.past)


def speed_at(motions, x):
    return motions[np.abs(motions[:, 0] - x).argmin(), 3]


def test_the_robot_slows_down_only_for_a_corner_that_it_passes_closely():
    def speed_past(gap):
        cupboard = Box(4, 0.215 + gap + 1, 1, 2)
        return speed_at(drive(lambda time: [*HALL, cupboard], 45), 4.2)

    assert speed_past(0.1) < 1
    assert speed_past(0.5) > 1.9


def test_a_short_lidar_limits_the_speed():
    assert drive(lambda time: HALL, 25, reach=3.5)[:, 3].max() < 1.5
    assert drive(lambda time: HALL, 25, reach=8.0)[:, 3].max() > 1.9


def test_the_robot_has_all_but_stopped_when_a_cart_reaches_it():
    def cart(time):
        return Box(7 - 1.1 * time, 0.1, 1.4, 0.6)

    motions = drive(lambda time: [*HALL, cart(time)], 50)
    gaps = np.array([least_room([motion], [cart(step / 10)]) for step, motion in enumerate(motions)])
    assert motions[:, 3].max() > 1 and gaps.min() < 0.1
    assert motions[np.argmax(gaps < 0.1), 3] < 0.25


@pytest.mark.parametrize(("shape", "is_cart"), [(Box(2.5, 0, 1, 0.6), True), (Disc(2.3, 0, 0.3), False)])
def test_a_narrow_cart_is_told_from_a_person_by_its_flat_face(shape, is_cart):
    sweep = sweep_of_scan(scan_of([shape], (0, 0, 0)), (0, 0, 0))
    carts = Carts()
    carts.update(sweep, Segments.of(sweep), np.ones(len(sweep.ranges), bool), 0.0)
    assert bool(carts.points.size) == is_cart


@pytest.mark.parametrize("distance", [0.6, 0.9, 1.4])
def test_legs_are_told_apart_with_nothing_behind_them(distance):
    sweep = sweep_of_scan(scan_of(legs_of(Pose(distance, 0, 0), 0), (0, 0, 0)), (0, 0, 0))
    legs = legs_in(sweep, Segments.of(sweep), np.zeros(len(sweep.ranges), bool))
    assert legs.pairs.ravel() == pytest.approx((distance, 0), abs=0.05)


@pytest.mark.parametrize("bearing", [0.5, 0.8, 1.0])
def test_the_legs_of_somebody_who_leans_on_a_wall_are_found(bearing):
    pose = (-1.2 * math.cos(bearing), 1.2 * math.sin(bearing), -bearing)
    wall = Box(0.39, 0, 0.5, 6)
    sweep = sweep_of_scan(scan_of([wall, *legs_of(Pose(0, 0, 0), 0)], pose), pose)
    legs = legs_in(sweep, Segments.of(sweep), np.zeros(len(sweep.ranges), bool))
    assert legs.pairs.ravel() == pytest.approx((0, 0), abs=0.05)


def test_the_pieces_of_a_slanting_wall_are_no_posts_but_a_row_of_posts_is():
    def strays(shapes):
        sweep = sweep_of_scan(scan_of(shapes, (0, 0, 0), beams=450, noise=0.015), (0, 0, 0))
        return legs_in(sweep, Segments.of(sweep), np.zeros(len(sweep.ranges), bool)).strays

    assert strays([Box(0, side * 1.2, 12, 0.1) for side in (-1, 1)]) <= 2
    assert strays([Disc(2, y, 0.07) for y in np.arange(-3, 3, 0.6)]) == 10


def test_somebody_whose_one_leg_hides_the_other_is_approached_slowly(monkeypatch):
    monkeypatch.setattr(guard, "OVERHANG", Berth(metres=0, creeping=0))
    motions = drive(lambda time: [*HALL, Disc(4, 0.45, 0.07)], 40)
    speeds = motions[:, 3]
    assert speeds.max() > 1.5
    assert speeds[np.argmax(motions[:, 0] > 3.65)] < 1
    assert motions[-1, 0] > 4.5


def test_a_turn_on_the_spot_is_gentle_while_somebody_walks_up():
    def turn_rate(has_walker):
        def shapes_at(time):
            return [*HALL, *(legs_of(Pose(0, 2.6 - 1.2 * time, -math.pi / 2), 0) if has_walker else [])]

        return drive(shapes_at, 16, command=(0, 2))[-1, 4]

    assert turn_rate(has_walker=False) > 1.9
    assert turn_rate(has_walker=True) < 0.7


def test_somebody_who_stands_is_kept_when_all_walking_is_forgotten():
    sweep = sweep_of_scan(scan_of([*HALL, *legs_of(Pose(1.5, 0, 0), 0)], (0, 0, 0)), (0, 0, 0))
    legs = legs_in(sweep, Segments.of(sweep), np.zeros(len(sweep.ranges), bool))
    people = People()
    for time in (0.0, 0.1):
        people.update(sweep, legs, time)
    people.forget_walking()
    assert people.places.ravel() == pytest.approx((1.5, 0), abs=0.05)


def test_the_tail_is_not_swung_fast_just_after_somebody_has_passed_out_of_view():
    def front_half(scan):
        bearings = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
        return scan._replace(ranges=np.where(np.abs(bearings) < math.pi / 2, scan.ranges, np.nan))

    def fastest_turn(has_walker):
        policy = Obstinate(0.4, 0)
        pilot = Pilot(SPEC, policy)
        pilot.set_goal(11, 0)
        robot = Kinematic([0, 0, 0])
        for step in range(38):
            walker = legs_of(Pose(3.4 - 0.1 * step, 0.8, math.pi), 0) if has_walker else []
            policy.command = (0.4, 0) if step < 30 else (0, 2)
            scan = front_half(scan_of([*HALL, *walker], robot.measured()))
            robot.step(pilot.step(robot.measured(), scan=scan))
        return max(abs(motion[4]) for motion in robot.past)

    assert fastest_turn(has_walker=False) > 1.5
    assert fastest_turn(has_walker=True) < 0.9
