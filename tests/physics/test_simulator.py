import gc
import math
import tracemalloc
from types import SimpleNamespace

import pytest
import torch
from helpers import scripted, settings_of, task_of

from robolearn import Robot, State
from robolearn.config.task import TaskSettings
from robolearn.control.trace import Outcome
from robolearn.physics.simulator import Simulator
from robolearn.physics.world import World
from robolearn.recipes.choice import recipe_for
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Disc
from robolearn.tasks.open_floor import OpenFloor
from robolearn.tasks.scenario import Scenario

ROBOTS = ["pioneer", "turtlebot3", "jackal"]


def on_open_floor(commands, robot="pioneer", start=None, **imperfections):
    settings = settings_of(robot=robot, **{f"robot.{key}": value for key, value in imperfections.items()}).robot
    task = OpenFloor(TaskSettings(time_limit=60), settings)
    return scripted(task, start or task.starts(1, Chance()), commands)


def test_the_pioneer_covers_eight_metres_in_the_papers_optimal_time():
    task = task_of()
    trace = scripted(task, task.starts(1, Chance()), [(0.8, 0)] * 150)
    assert (trace.outcome, trace.length) == (Outcome.SUCCESS, 109)


@pytest.mark.parametrize("name", ROBOTS)
def test_a_straight_line_follows_the_acceleration_ramp(name):
    robot = settings_of(robot=name).robot
    speeds = [min(robot.top_speed, robot.acceleration * 0.1 * step) for step in range(40)]  # one step of dead time
    driven = on_open_floor([(9, 0)] * 40, name).truth.robot
    assert driven.v[1:].tolist() == pytest.approx(speeds, abs=1e-3)
    assert driven.x[-1] == pytest.approx(0.1 * sum(speeds), rel=0.005)
    assert driven.y.abs().max() < 0.005


@pytest.mark.parametrize("name", ROBOTS)
def test_a_steady_turn_is_a_circle(name):
    v, w = settings_of(robot=name).robot.top_speed / 2, 1.0
    start = State.of(Robot.at(torch.zeros(1), 0, 0)._replace(velocity=torch.tensor([[v], [w]])))
    driven, angle = on_open_floor([(v, w)] * 63, name, start).truth.robot, w * 0.1 * torch.arange(64)
    miss = torch.hypot(driven.x - v / w * angle.sin(), driven.y - v / w * (1 - angle.cos()))
    assert miss.max() < 0.03 * v / w
    assert driven.yaw[-1] == pytest.approx(6.3, rel=0.005)


@pytest.mark.parametrize(("dead_time", "steps"), [(0, 0), (0.1, 1), (0.25, 3), (0.3, 3)])
def test_nothing_moves_during_the_dead_time(dead_time, steps):
    speed = on_open_floor([(0.8, 0)] * 6, dead_time=dead_time).truth.robot.v
    assert speed[steps].abs() < 1e-3
    assert speed[steps + 1] == pytest.approx(0.05, abs=1e-3)


def test_gain_and_wheel_mismatch_act_on_the_wheels():
    driven = on_open_floor([(0.5, 0)] * 30, gain=0.8, wheel_mismatch=0.1).truth.robot
    assert driven.v[-1] == pytest.approx((0.44 + 0.4) / 2, abs=1e-3)
    assert driven.w[-1] == pytest.approx((0.4 - 0.44) / 0.33, abs=1e-3)


def test_pose_noise_is_in_the_measurement_only():
    trace = on_open_floor([(0, 0)] * 400, position_noise=0.01, yaw_noise=0.05)
    assert trace.truth.robot.motion[:3].abs().max() < 1e-3
    assert trace.measured.robot.motion.std(1)[:3].tolist() == pytest.approx([0.01, 0.01, 0.05], rel=0.15)


def test_pybullet_reports_a_contact_that_the_tasks_rule_misses():
    task = task_of()
    task.clearance = lambda state: torch.ones(state.size)
    trace = scripted(task, State.of(Robot.at(torch.zeros(1), 0, math.pi / 2)), [(0.3, 0)] * 50)
    assert trace.outcome == Outcome.COLLISION
    assert trace.truth.robot.y[-1] == pytest.approx(0.2, abs=0.01)


def test_the_laser_finds_the_pose_in_the_corridor_from_poor_odometry():
    task, chance = task_of(), Chance(1)
    robot = Robot.at(chance.uniform(-0.5, 8, 4), chance.uniform(-0.19, 0.19, 4), chance.uniform(-3, 3, 4))
    fit = recipe_for(task).localiser()

    def locate(odometry, ranges):
        return fit.locate(odometry._replace(x=odometry.x + 1, y=0 * odometry.y, yaw=odometry.yaw + 0.1), ranges)

    misled = SimpleNamespace(bearings=fit.bearings, locate=locate)
    with Simulator(Scenario(task, None, misled), chance) as simulator:
        measured = simulator.measure(simulator.reset(State.of(robot)).robots, torch.arange(4))[0]
    torch.testing.assert_close(measured.motion, robot.motion, atol=2e-3, rtol=0)


def test_rebuilding_a_world_of_meshes_keeps_no_memory():
    world, shapes = World(), [Disc(index, 0, 0.1) for index in range(15)]
    tracemalloc.start()
    sizes = []
    for _ in range(4):
        world.build(shapes, settings_of().robot, [])
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    world.close()
    assert sizes[-1] - sizes[1] < 100_000  # one build's points take 270,000 bytes
