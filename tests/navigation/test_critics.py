"""Navigate's own critics, in an empty room and with a V that knows nothing."""

import math

import numpy as np
import pytest
import torch
from helpers import Given, Kinematic, controller_of, scan_of, task_of

from robolearn import Area, Disc
from robolearn.recipes.choice import recipe_for

TASK = task_of("navigate", robot="jackal")
HURRIED = Given(lambda features: 0.3 * features[-4])  # loves speed
ROOM = Area(0, 10, 0, 6).walls()


def pilot_of(value=HURRIED, **networks):
    pilot = recipe_for(TASK).policy(controller_of(TASK, value, **networks)).pilot()
    pilot.set_map(np.ones((60, 100), bool), 0.1, (0, 0, 0))
    return pilot


def drive(pilot, robot, steps, shapes=None):
    """The commands, up to the goal."""
    commands = []
    while len(commands) < steps and (not commands or commands[-1].status != "at goal"):
        scan = shapes and scan_of([*ROOM, *shapes(0.1 * len(commands))], robot.measured())
        commands.append(pilot.step(robot.measured(), scan=scan))
        robot.step(commands[-1])
    return commands


@pytest.mark.parametrize("distance", [1.0, 3.3, 6.0])
def test_the_arrival_critic_brakes_in_time_and_stops_at_the_goal(distance):
    pilot = pilot_of()
    pilot.set_goal(1 + distance, 3)
    commands = drive(pilot, robot := Kinematic([1, 3, 0]), 70)
    assert commands[-1].status == "at goal"
    assert max(motion[0] for motion in robot.past) < 1 + distance + TASK.settings.tolerance
    assert {command.status for command in commands} == {"driving", "at goal"}, "braking for the goal is no blockage"


def test_the_arrival_critic_slows_a_robot_that_would_rush_past_its_goal():
    def speed_beside_a_goal(distance):
        pilot = pilot_of()
        pilot.set_goal(5, 0.5 + distance)
        return [pilot.step([x, 0.5, 0, 1.5, 0]).v for x in np.arange(4.4, 5, 0.15)][-1]

    assert speed_beside_a_goal(0.4) < speed_beside_a_goal(5) - 0.3


@pytest.mark.parametrize("yaw", [-2.0, 0.4, 2.8])
def test_at_the_goal_the_arrival_critic_turns_the_short_way_on_the_spot(yaw):
    pilot = pilot_of()
    pilot.set_goal(5, 3, yaw)
    commands = drive(pilot, robot := Kinematic([5.05, 3, 0]), 30)
    assert commands[-1].status == "at goal"
    assert all(command.v == 0 and command.w * yaw >= 0 for command in commands)
    assert robot.measured()[2] == pytest.approx(yaw, abs=math.radians(4))


def crossing(time):
    return [Disc(5, 0.5 + 0.8 * time, 0.25)]


def test_the_people_critic_stops_for_a_walker_where_no_risk_was_learned():
    pilot = pilot_of()
    pilot.set_goal(9, 3)
    drive(pilot, robot := Kinematic([1, 3, 0]), 60, crossing)
    assert robot.measured()[0] > 6
    gaps = [math.dist(motion[:2], crossing(0.1 * step)[0][:2]) for step, motion in enumerate(robot.past)]
    assert min(gaps) > 0.25 + TASK.robot.half_width


def test_the_people_critic_heeds_the_learned_risk():
    def travelled(risk):
        pilot = pilot_of(risk=Given(risk))
        pilot.set_goal(9, 3)
        drive(pilot, robot := Kinematic([1, 3, 0]), 25, lambda time: [Disc(2 + 0.8 * time, 4.5, 0.25)])
        return robot.measured()[0] - 1

    def of_speed(features):
        return 4 * features[-5] - 4

    assert travelled(of_speed) < 0.5 * travelled(lambda features: torch.full_like(features[0], -9))
