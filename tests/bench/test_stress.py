"""The stress suite's draws, its worlds, and its judges."""

import numpy as np
import pytest
from helpers import NAVIGATOR, settings_of

from robolearn import api
from robolearn.bench import stress
from robolearn.config.commands import DriveSettings
from robolearn.config.schema import build
from robolearn.formats.runs import load_run
from robolearn.formats.simulated import simulated_recipe
from robolearn.runtime.body import Body
from robolearn.runtime.geometry import Pose
from robolearn.runtime.guard import Guard, Guarded
from robolearn.runtime.navigator import Navigator
from robolearn.runtime.status import Status
from robolearn.runtime.surroundings import Steering
from robolearn.worlds import traffic

RUN = load_run(NAVIGATOR)
PLAIN = {"map": "building", "sensing": "lidar_and_map", "seed": 3}


@pytest.mark.parametrize("robot", ["jackal", "pioneer", "turtlebot3"])
def test_every_draw_is_a_valid_drive_and_depends_only_on_its_seed_and_number(robot):
    settings = settings_of(robot=robot).robot
    draws = [stress.draw_of(settings, 0, number) for number in range(12)]
    assert draws[7] == stress.draw_of(settings, 0, 7) != stress.draw_of(settings, 1, 7)
    for draw in draws:
        assert simulated_recipe(RUN, build(DriveSettings, draw)).task.robot.lidar.reach > 3


@pytest.mark.parametrize(
    "flaws",
    [
        {"sensing": "slam", "parked": True, "velocities": "echoed", "robot": {"lidar": {"late": 0.1}}},
        {"doors": 1, "carts": 1, "loop_period": 0.14, "robot": {"lidar": {"skewed": True, "rate": 5}}},
    ],
)
def test_the_robot_gets_through_a_flawed_building(flaws):
    verdict = stress.judge(RUN, RUN.policy(), PLAIN | flaws)
    assert verdict.arrived
    assert verdict.silent_stand < 3


def test_the_judges_find_a_robot_that_drives_into_a_wall_or_stands_in_silence(monkeypatch):
    monkeypatch.setattr(Guard, "limit", lambda self, wanted: Guarded(np.array([2.0, 0.0])))
    monkeypatch.setattr(Navigator, "steer", lambda *_: Steering(np.array([2.0, 0.0]), Status.DRIVING))
    verdict = stress.judge(RUN, RUN.policy(), PLAIN | {"pose_error": [0, 0], "robot": {"acceleration": 1}})
    assert (verdict.touched, verdict.avoidable, verdict.arrived) == (True, True, False)

    monkeypatch.setattr(Navigator, "steer", lambda *_: Steering(np.zeros(2), Status.DRIVING))
    monkeypatch.setattr(stress, "_has_ended", lambda statuses, steps: len(statuses) > 55)
    assert stress.judge(RUN, RUN.policy(), PLAIN | {"robot": {"lidar": {"beams": 90}}}).silent_stand > 5


def test_a_bystander_and_a_cart_turn_back_from_each_other():
    along = np.linspace(0, 4, 41)
    bystander = traffic.Thing(np.outer(along, (1, 0, 0)))
    cart = traffic.Thing(np.outer(4 - along, (1, 0, 0)), size=(1.0, 0.6))
    progress = traffic.Progress(np.zeros((traffic.Progress.size, 2)))
    apart = []
    for _ in range(100):
        progress = traffic.advanced([bystander, cart], progress, 0.1, Pose(0, 9, 0), 0.0, Body([], 0.3))
        apart.append(cart.pose(progress.time[1]).x - bystander.pose(progress.time[0]).x)
    assert 0.75 < min(apart) < 1.1
    assert max(apart[50:]) > 3


def test_no_bystander_walks_with_a_leg_in_a_wall():
    drive = build(DriveSettings, PLAIN | {"bystanders": 4})
    scenario = simulated_recipe(RUN, drive).scenario(drive)
    start = scenario.starts(drive.seed, [0])
    paths = [thing.path[:, :2] for thing, _ in scenario.task.traffic_poses(start)]
    assert len(paths) == 4
    assert scenario.course_of(start).plan.clearance_at(np.vstack(paths)).min() >= 0.17


def test_drive_refuses_flaws_that_contradict_each_other():
    with pytest.raises(ValueError, match="takes no known="):
        api.drive(NAVIGATOR, map="sample", sensing="slam", known="sample")
    with pytest.raises(ValueError, match="must be two bearings"):
        api.drive(NAVIGATOR, **{"robot.lidar.mask": [1]})
