"""Time and velocity are checked against the poses and the scans."""

import math

import numpy as np
import pytest
from helpers import Kinematic, Obstinate, scan_of, spec_of_task, sweep_of_scan, task_of

from robolearn import Area, Disc
from robolearn.runtime.geometry import Pose
from robolearn.runtime.motion import carried
from robolearn.runtime.pilot import Pilot
from robolearn.runtime.sensing.slip import Slip

SPEC = spec_of_task(task_of("navigate", robot="jackal"))
SHAPES = [*Area(-4, 5, -3, 4).walls(), Disc(2, -2, 0.3), Disc(-2, 2.5, 0.2)]


class Weaving(Obstinate):
    def __call__(self, request):
        self.command = (0.6, 1.5 * np.sign(math.sin(4 * request.clock[0])) + 0.5)
        return super().__call__(request)


def weaving():
    pilot = Pilot(SPEC, Weaving(0, 0))
    pilot.set_map(np.ones((400, 400), bool), 0.05, (-10, -10, 0))
    pilot.set_goal(8, 8)
    return pilot


def run(reported=lambda state, command: state, period=0.1, tells_time=False, steps=30):
    pilot = weaving()
    robot = Kinematic([0, 0, 1], period=period)
    command = (0, 0)
    for step in range(steps):
        now = 1.7e9 + step * period if tells_time else None
        command = pilot.step(reported(robot.measured().copy(), command[:2]), now=now)
        robot.step(command)
    return pilot, robot


def test_a_sound_base_is_believed_even_with_a_noisy_localiser_that_jumps():
    draw = np.random.default_rng(0)
    offsets = iter(np.repeat(draw.uniform(-0.1, 0.1, (8, 2)), 10, 0))

    def reported(state, command):
        return state + np.array([*next(offsets) + draw.normal(0, 0.02, 2), draw.normal(0, 0.02), 0, 0])

    estimate = run(reported, steps=80)[0].estimate
    assert estimate["velocity_from"] == "base"
    assert estimate["period"] == pytest.approx(0.1, abs=0.012)


@pytest.mark.parametrize("tells_time", [False, True])
@pytest.mark.parametrize("period", [0.07, 0.14, 0.18])
def test_the_length_of_a_step_is_found_out(period, tells_time):
    estimate = run(period=period, tells_time=tells_time, steps=50)[0].estimate
    assert estimate["period"] == pytest.approx(period, rel=0.05)
    assert estimate["gain"]["v"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "reported",
    [
        lambda state, command: [*state[:3], *command],
        lambda state, command: [*state[:3], state[3] * math.cos(state[2]), state[4]],
        lambda state, command: [*state[:3], 0, 0],
        lambda state, command: [*state[:4], -state[4]],
    ],
    ids=["echoed", "in the odometry's frame", "always zero", "turning the wrong way"],
)
def test_the_poses_stand_in_for_wrong_velocities(reported):
    pilot, robot = run(reported)
    assert pilot.estimate["velocity_from"] == "poses"
    assert pilot.loop.estimate.pose.motion[3] == pytest.approx(robot.past[-2][3], abs=0.1)


def test_noisy_poses_do_not_make_a_creeping_robots_loop_seem_late():
    draw = np.random.default_rng(0)
    pilot = weaving()
    for step in range(300):
        motion = [0, 0, 0.03 * (step % 2), 0, 0.3 if step % 2 else -0.3]
        pilot.step(motion + draw.normal(0, 0.025, 5) * (1, 1, 1, 0, 0))
        assert pilot.estimate["period"] == pytest.approx(0.1, abs=0.012)


@pytest.mark.parametrize(("every", "stops"), [(3, False), (100, True)])
def test_a_localiser_that_repeats_its_pose_for_long_stops_the_robot_until_it_goes_on(every, stops):
    pilot = weaving()
    robot = Kinematic([0, 0, 1])
    for step in range(20):
        pose = robot.past[step // every * every][:3]
        command = pilot.step([*pose, *robot.measured()[3:]])
        robot.step(command)
    assert (command == (0, 0, "stale input")) == stops
    assert pilot.step(robot.measured()).status != "stale input"


def test_a_speed_with_the_wrong_sign_is_found_out_within_three_steps_of_motion():
    pilot, _ = run(lambda state, command: state * (1, 1, 1, -0.8, 1), steps=5)
    assert pilot.estimate["velocity_from"] == "poses"


def test_a_lidar_is_stale_by_the_callers_time():
    pilot = weaving()
    here = [0, 0, 0, 0, 0]
    assert pilot.step(here, scan=scan_of(SHAPES, here), now=5.0).status == "driving"
    assert pilot.step(here, now=5.7) == (0, 0, "stale scan")
    assert pilot.step(here, now=math.nan) == (0, 0, "non-finite input")


def pose_at(robot, ago):
    """`ago` seconds back."""
    steps, rest = divmod(ago, 0.1)
    motion = robot.past[max(-1 - int(steps), -len(robot.past))]
    return carried(motion, motion[None, 3:], -rest, motion[3:])


def misplacement(pilot, robot):
    """Of the latest scan's returns from the room's walls."""
    x, y = pilot.view()["scan"].T
    return np.quantile(np.abs([x + 4, x - 5, y + 3, y - 4]).min(0), 0.8)


@pytest.mark.parametrize("late", [0.0, 0.1, 0.2])
def test_late_stamps_are_found_out(late):
    pilot = weaving()
    robot = Kinematic([0, 0, 1])
    for _ in range(30):
        scan = scan_of(SHAPES, pose_at(robot, late))
        robot.step(pilot.step(robot.measured(), scan=scan))
    assert pilot.estimate["scan_lateness"] == pytest.approx(late, abs=0.013)
    assert misplacement(pilot, robot) < 0.06
    assert not len(pilot.movers())


@pytest.mark.parametrize("seed", range(3))
def test_old_and_noisy_poses_make_neither_the_stamps_seem_late_nor_posts_seem_to_move(seed):
    draw = np.random.default_rng(seed)
    posts = [Disc(2.2 * math.cos(angle), 2.2 * math.sin(angle), 0.075) for angle in np.arange(0, 6, 0.4)]
    pilot = weaving()
    robot = Kinematic([0, 0, 1], delay=3, acceleration=5)
    for _ in range(40):
        measured = robot.measured(3) + draw.normal(0, 0.02, 5) * (1, 1, 1, 0, 0)
        robot.step(pilot.step(measured, age=0.3, scan=scan_of([*SHAPES, *posts], robot.measured())))
        assert abs(pilot.estimate["scan_lateness"]) < 0.1
    assert not len(pilot.movers())


def test_a_slip_of_the_heading_is_corrected_once():
    slip = Slip()
    sweep = sweep_of_scan(scan_of(SHAPES, (0, 0, 0)), (0, 0, 0))
    pose = Pose(0, 0, 0)
    headings = []
    for step in range(12):
        pose = pose._replace(yaw=pose.yaw + {5: 0.03, 6: 0.1}.get(step, 0))
        pose = slip.corrected(sweep, 0.1 * step, pose)
        headings.append(pose.yaw)
    assert len(set(headings[6:])) == 1
    assert headings[-1] == pytest.approx(0, abs=0.025)


@pytest.mark.parametrize("clockwise", [False, True])
def test_a_scan_that_is_taken_beam_by_beam_is_straightened(clockwise):
    pilot = weaving()
    robot = Kinematic([0, 0, 1])
    for _ in range(15):
        parts = [scan_of(SHAPES, pose_at(robot, 0.2 - (part + 0.5) / 100)) for part in range(20)]
        turning = [part.ranges[::-1] if clockwise else part.ranges for part in parts]
        ranges = np.concatenate([ranges[18 * part : 18 * part + 18] for part, ranges in enumerate(turning)])
        scan = parts[0]._replace(ranges=ranges, time_increment=0.2 / 360)
        if clockwise:
            scan = scan._replace(angle_min=math.pi - scan.angle_increment, angle_increment=-scan.angle_increment)
        robot.step(pilot.step(robot.measured(), scan=scan, scan_age=0.2))
    assert abs(robot.measured()[4]) > 0.9
    assert misplacement(pilot, robot) < 0.05
