"""Navigate's control loop, on a robot without physics."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from helpers import NAVIGATOR, ROOT, Kinematic, least_room, scan_of, sweep_of_scan

from robolearn import api
from robolearn.robot.scenery import Area, Box, Disc
from robolearn.runtime.geometry import mounted
from robolearn.runtime.mapping.live_map import LiveMap
from robolearn.worlds.people import People, as_discs

ROOM = Area(0, 8, 0, 4).walls()


def grid(*walls):
    """8 by 4 m, with walls across it, each given as its x and the width of a door in its middle."""
    free = np.ones((80, 160), bool)
    for x, door in walls:
        free[:, round(20 * x) : round(20 * x) + 2] = np.abs(np.arange(80) - 39.5)[:, None] < 10 * door
    return free


@pytest.fixture
def loop(mapless):
    mapless.set_map(grid(), 0.05, (0, 0, 0))
    return mapless


@pytest.fixture
def mapless():
    return api.load(NAVIGATOR).pilot


def drive(loop, robot, steps=300, age=0, shapes=None, scan=scan_of):
    """Until the robot is at its goal. Returns the last status."""
    for _ in range(steps):
        now = shapes(0.1 * len(robot.past)) if callable(shapes) else shapes
        command = loop.step(
            robot.measured(age), 0.1 * min(age, len(robot.past) - 1), now and scan(now, robot.measured())
        )
        robot.step(command)
        if now:
            assert least_room(robot.past[-1:], now) > 0
        if command.status == "at goal":
            break
    return command.status


DOOR = [Box(4.05, 2 + side * 1.225, 0.1, 1.55) for side in (-1, 1)]


@pytest.mark.parametrize(
    ("age", "flaws"),
    [
        (3, {}),
        (0, {"delay": 3}),
        (0, {"gain": 0.7}),
        (0, {"gain": 1.2}),
        (0, {"acceleration": 10}),
        (2, {"acceleration": 0.5, "delay": 2}),
    ],
)
def test_a_robot_that_differs_from_its_model_gets_through_a_door(loop, age, flaws):
    loop.set_map(grid((4, 0.9)), 0.05, (0, 0, 0))
    loop.set_goal(7, 0.8)
    robot = Kinematic([1, 0.8, 0], **flaws)
    assert drive(loop, robot, age=age) == "at goal"
    assert least_room(robot.past, ROOM + DOOR) > 0
    assert loop.estimate["delay"] == pytest.approx(0.1 * flaws.get("delay", 1), abs=0.051)
    assert loop.estimate["gain"]["v"] == pytest.approx(flaws.get("gain", 1), abs=0.06)


@pytest.mark.parametrize(("door", "status"), [(0.6, "at goal"), (0.4, "unreachable")])
def test_a_gap_is_passable_if_the_width_fits_though_the_diagonal_does_not(loop, door, status):
    loop.set_map(grid((4, door)), 0.05, (0, 0, 0))
    loop.set_goal(7, 2)
    assert drive(loop, Kinematic([1, 2, 0])) == status


@pytest.mark.parametrize(
    ("pose", "status"), [((4.05, 1, 0), "in collision"), ((3.9, 1, 0), "in collision"), ((-3, 1, 0), "off the map")]
)
def test_an_impossible_pose_stops_the_robot_until_it_is_possible(loop, pose, status):
    loop.set_map(grid((4, 1)), 0.05, (0, 0, 0))
    loop.set_goal(7, 2)
    assert loop.step([*pose, 0, 0]) == (0, 0, status)
    assert loop.step([1, 1, 0, 0, 0]).status == "driving"


def test_a_pose_that_grazes_a_wall_may_move_away(loop):
    loop.set_goal(4, 2)
    assert drive(loop, Kinematic([0.24, 2, 0])) == "at goal"


def test_integers_are_an_occupancy_grids(loop):
    for value in (100, -1):
        loop.set_map(np.where(grid((4, 0)), 0, value).astype(np.int8), 0.05, (0, 0, 0))
        loop.set_goal(7, 2)
        assert loop.step([1, 2, 0, 0, 0]).status == "unreachable"
    with pytest.raises(ValueError, match="could mean either"):
        loop.set_map(grid((4, 0)).astype(int), 0.05, (0, 0, 0))


def test_a_new_map_counts_from_the_next_step_and_the_goal_stays(loop):
    loop.set_goal(7, 0.8)
    robot = Kinematic([1, 0.8, 0])
    drive(loop, robot, 9)
    loop.set_map(grid((4, 0.9)), 0.05, (0, 0, 0))
    assert drive(loop, robot) == "at goal"
    assert least_room(robot.past, DOOR) > 0


def test_a_map_in_utm_is_driven_as_one_at_the_origin(loop):
    paths = []
    for x, y in ((0, 0), (512_345, 5_412_345)):
        loop.reset()
        loop.set_map(grid((4, 0.9)), 0.05, (x, y, 0))
        loop.set_goal(x + 7.01, y + 0.81)
        assert drive(loop, robot := Kinematic([x + 1.01, y + 0.81, 0])) == "at goal"
        paths.append(np.array(robot.past)[:, :2] - (x, y))
    assert paths[1] == pytest.approx(paths[0], abs=1e-3)
    sample = yaml.safe_load((ROOT / "sim/maps/sample.yaml").read_text())
    Path("utm.yaml").write_text(
        yaml.safe_dump(sample | {"image": str(ROOT / "sim/maps/sample.png"), "origin": [x, y, 0]})
    )
    driven = api.drive(NAVIGATOR, map="utm.yaml", episodes=2)
    assert driven.results["successes"] == 2
    assert np.genfromtxt(driven.folder / "trajectories.csv", delimiter=",", names=True)["y"].min() > y


def test_waypoints_are_passed_without_stopping_and_the_goal_has_its_heading(loop):
    loop.set_tolerance(0.1)
    loop.set_waypoints([(3, 3), (5, 1), (7, 2)], yaw=2.5)
    assert drive(loop, robot := Kinematic([1, 1, 0.7])) == "at goal"
    past = np.array(robot.past)
    for point in ((3, 3), (5, 1)):
        away = np.hypot(*(past[:, :2] - point).T)
        assert away.min() < 0.9
        assert past[away.argmin(), 3] > 0.3
    assert math.dist(past[-1, :2], (7, 2)) < 0.1
    assert abs(math.remainder(past[-1, 2] - 2.5, math.tau)) < math.radians(5)


def test_a_speed_limit_and_an_extra_clearance_hold(loop):
    loop.set_speed_limit(0.8)
    loop.set_goal(7, 2)
    assert drive(loop, robot := Kinematic([1, 2, 0])) == "at goal"
    assert 0.7 < np.array(robot.past)[:, 3].max() <= 0.8 + 1e-6
    loop.set_map(grid((4, 0.9)), 0.05, (0, 0, 0))
    loop.set_clearance(0.3)
    loop.set_goal(1, 2)
    assert drive(loop, robot, 1) == "unreachable"


def backward_and_mirrored(shapes, pose):
    scan = scan_of(shapes, mounted(pose[:3], (-0.1, 0, math.pi)), beams=200 + int(100 * pose[0]) % 60, nothing=0.0)
    ranges = np.where(np.random.default_rng(int(1000 * pose[0])).random(len(scan.ranges)) < 0.03, np.nan, scan.ranges)
    return scan._replace(
        ranges=ranges[::-1].tolist(), angle_min=math.pi - scan.angle_increment, angle_increment=-scan.angle_increment
    )


@pytest.mark.parametrize(("scan", "mounting"), [(scan_of, (0, 0, 0)), (backward_and_mirrored, (-0.1, 0, math.pi))])
def test_with_no_map_the_robot_backs_out_of_a_dead_end(mapless, scan, mounting):
    pocket = [Box(6, 0, 0.1, 1.5), Box(4, 0.7, 4, 0.1), Box(4, -0.7, 4, 0.1)]
    mapless.set_lidar(*mounting)
    mapless.set_goal(8, 0)
    assert mapless.step([2.5, 0, 0, 0, 0]) == (0, 0, "no map")
    assert (
        drive(
            mapless,
            Kinematic([2.5, 0, 0]),
            600,
            shapes=pocket,
            scan=partial(scan, reach=2.5) if scan is scan_of else scan,
        )
        == "at goal"
    )


def test_an_obstacle_that_the_map_lacks_is_seen_and_goes_again(loop):
    loop.set_map(grid((4, 0.9)), 0.05, (0, 0, 0))
    loop.set_goal(7, 2)
    robot = Kinematic([1, 2, 0])
    assert drive(loop, robot, 30, shapes=[*ROOM, *DOOR, Box(3.8, 2, 0.3, 1)]) == "unreachable"
    assert drive(loop, robot, shapes=ROOM + DOOR) == "at goal"


def test_a_lidar_that_goes_stale_or_blind_stops_the_robot(loop):
    loop.set_goal(7, 2)
    here, scan = [1, 2, 0, 0, 0], scan_of(ROOM, [1, 2, 0])
    assert loop.step(here, scan=scan).status == "driving"
    assert [loop.step(here).status for _ in range(7)][5:] == ["driving", "stale scan"]
    for nothing in (0, np.nan, np.inf):
        assert loop.step(here, scan=scan._replace(ranges=np.full(360, nothing))) == (0, 0, "blind")
    assert loop.step(here, scan=scan).status == "driving"


def test_the_robot_does_not_back_into_what_it_has_not_seen(mapless):
    def ahead_only(shapes, pose):
        scan = scan_of(shapes, pose)
        return scan._replace(ranges=scan.ranges[90:271], angle_min=-math.pi / 2)

    mapless.set_goal(-3, 0)
    assert (
        drive(
            mapless, Kinematic([0, 0, 0]), shapes=[Box(-0.6, 0, 0.2, 1), *Area(-5, 3, -3, 3).walls()], scan=ahead_only
        )
        == "at goal"
    )


def test_the_live_map_keeps_its_size_on_a_long_drive():
    live = LiveMap(0.05, 5, (0, 0))
    for x in range(0, 2000, 10):
        live.follow((x, 0))
        sweep = sweep_of_scan(scan_of([Disc(x, 2, 0.3)], (x, 0, 0)), (x, 0, 0))
        live.add(sweep, np.ones(len(sweep.ranges), bool))
    assert live.seen.shape == (2000, 2000)
    assert 1900 < live.obstacles()[:, 0].min() < 1980


@pytest.mark.parametrize("legs", [False, True])
def test_a_walker_is_tracked_and_leaves_no_trail(mapless, legs):
    for step in range(35):
        walker = as_discs(People(torch.tensor([[4.0], [0.4 + 0.1 * step], [math.pi / 2], [1]])), 0.1 * step, legs)
        mapless.step(
            [1 + 0.03 * step, 2, 0, 0.3, 0],
            scan=scan_of([*Area(0, 6, -1, 5).walls(), *walker], [1 + 0.03 * step, 2, 0], 720),
        )
    ((x, y, vx, vy),) = mapless.movers()
    assert (x, y) == pytest.approx((4, 3.9), abs=0.15)
    assert (vx, vy) == pytest.approx((0, 1), abs=0.3)
    assert np.abs(mapless.view()["obstacles"][:, 0] - 4)[np.abs(mapless.view()["obstacles"][:, 1] - 2) < 2.5].min() > 1


def test_the_robot_does_not_drive_into_somebody_who_crosses(loop):
    loop.set_goal(7, 2)
    assert (
        drive(loop, Kinematic([1, 2, 0]), shapes=lambda time: [*ROOM, Disc(4, min(0.4 + 0.7 * time, 3.6), 0.3)])
        == "at goal"
    )


@pytest.mark.parametrize("lidar", [False, True])
def test_a_robot_that_is_parked_beside_a_wall_leaves(loop, lidar):
    loop.set_goal(4, 2)
    robot = Kinematic([1, 0.275, -0.02])
    assert drive(loop, robot, 150, shapes=ROOM if lidar else None) == "at goal"
    assert least_room(robot.past, ROOM) > 0.01


def test_a_door_that_opens_out_of_view_is_found_open(loop):
    def ahead_only(shapes, pose):
        scan = scan_of(shapes, pose)
        return scan._replace(ranges=scan.ranges[45:316], angle_min=-0.75 * math.pi)

    loop.set_map(grid((4, 0.9)), 0.05, (0, 0, 0))
    loop.set_goal(3, 2, math.pi)
    robot = Kinematic([2.5, 2, 0])
    assert drive(loop, robot, shapes=[*ROOM, *DOOR, Box(4.05, 2, 0.05, 1)], scan=ahead_only) == "at goal"
    loop.set_goal(5.5, 2)
    assert drive(loop, robot, 1, shapes=ROOM + DOOR, scan=ahead_only) == "unreachable"
    assert drive(loop, robot, 150, shapes=ROOM + DOOR, scan=ahead_only) == "at goal"


def test_a_door_is_enough_to_show_that_zero_means_out_of_reach(mapless):
    closet = [
        Box(-1, 0, 0.1, 2.1),
        Box(0, 1, 2, 0.1),
        Box(0, -1, 2, 0.1),
        Box(1, 0.75, 0.1, 0.5),
        Box(1, -0.75, 0.1, 0.5),
    ]
    mapless.set_goal(2.5, 0)
    scan = partial(scan_of, reach=3.5, nothing=0.0)
    assert drive(mapless, Kinematic([-0.3, 0, 0]), 250, shapes=closet, scan=scan) == "at goal"
