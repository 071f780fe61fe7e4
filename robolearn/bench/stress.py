"""The stress suite. Each draw is a building with a lidar, flaws and people at random, as overrides of `drive`."""

import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from robolearn.bench.crossing import our_policy
from robolearn.bench.invariants import avoidable_contact, had_a_way, longest_silent_stand
from robolearn.config.commands import DriveSettings
from robolearn.config.robot import RobotSettings
from robolearn.config.schema import Plain, build
from robolearn.control.cores import own_threads
from robolearn.control.policy import Policy
from robolearn.control.processes import spread
from robolearn.control.rollout import Rollout
from robolearn.control.trace import Outcome
from robolearn.evaluation.courses import Courses
from robolearn.evaluation.driver import LoopDriver
from robolearn.formats.runs import Run
from robolearn.formats.simulated import simulated_recipe
from robolearn.navigation.mission import Mission
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.runtime.status import Status

SILENT_STAND = 5.0  # seconds for which the robot may stand without a status that names the cause
FOR_GOOD = 6.0  # seconds under a status that will not change, after which an episode is ended
FINAL = (Status.AT_GOAL, Status.STUCK, Status.BLIND)
NOISE = 0.03  # metres by which a noisy pose may put the robot at its goal
SMALL_ERROR = 0.05  # metres of the localiser's, up to which it counts as working

LIDARS: list[Plain] = [
    {},
    {"beams": 360, "span": math.tau, "reach": 3.5, "rate": 5, "dropouts": 0.05, "no_return": "zero", "dropped": "zero"},
    {"beams": 180, "span": math.pi, "reach": 5.6, "dropouts": 0.01},
    {"beams": 450, "span": math.tau, "reach": 8, "noise": 0.015, "no_return": "nan"},
    {"beams": 800, "span": math.tau, "reach": 12, "rate": 5, "dropouts": 0.02, "dropped": "inf"},
]


class Verdict(NamedTuple):
    arrived: bool
    could_arrive: bool  # whether it had a way, and sensors that work
    touched: bool
    avoidable: bool  # whether the contact broke the first invariant
    silent_stand: float  # the most seconds of standing with no cause given
    seconds: float
    status: str  # the last


def draw_of(robot: RobotSettings, seed: int, number: int) -> Plain:
    """The settings of `drive` for one draw."""
    chance = Chance(seed, "stress", robot.name, number)
    draw = np.random.default_rng(chance.seed)
    settings: Plain = {
        "seed": int(draw.integers(10**9)),
        "map": "building",
        "sensing": str(draw.choice(["lidar", "lidar_and_map", "slam"])),
        "parked": bool(draw.random() < 0.25),
        "boxes": int(draw.choice([0, 0, 2, 4])),
        "bystanders": int(draw.choice([0, 0, 1, 2, 4])),
        "carts": int(draw.random() < 0.25),
        "doors": int(draw.random() < 0.25),
        "robot": {"lidar": _lidar(draw, robot), **_base(draw, robot)},
    }
    if draw.random() < 0.2:
        settings["loop_period"] = round(robot.period * draw.uniform(1.15, 1.6), 3)
        settings["tells_time"] = bool(draw.random() < 0.3)
    if draw.random() < 0.2:
        settings["velocities"] = str(draw.choice(["echoed", "odometry_frame"]))
    if draw.random() < 0.2:
        error = SMALL_ERROR if draw.random() < 0.7 else 0.4
        settings["pose_error"] = draw.uniform(-error, error, 2).round(3).tolist()
    return settings


def _lidar(draw: Generator, robot: RobotSettings) -> Plain:
    lidar = dict(LIDARS[draw.integers(len(LIDARS))])
    lidar["masked"] = str(draw.choice(["nan", "zero", "inf", "beyond"]))
    if draw.random() < 0.3:
        front = max(x for x, _ in robot.polygon) if robot.polygon else robot.radius
        lidar["x"] = round(draw.uniform(0, 0.8 * front), 3)
    if draw.random() < 0.3:
        lidar["nearest"] = round(draw.uniform(0.1, 0.1 + robot.radius), 2)
        lidar["too_close"] = str(draw.choice(["-inf", "zero", "nan"]))
    if lidar.get("span") == math.tau and draw.random() < 0.3:
        half = draw.uniform(0.2, 1.5)
        lidar["mask"] = [round(math.pi - half, 2), round(math.pi + half, 2)]
    lidar["skewed"] = bool(draw.random() < 0.4)
    if draw.random() < 0.25:
        lidar["late"] = round(draw.uniform(0.03, 0.15), 3)
    if draw.random() < 0.06:
        lidar["dark_after"] = round(draw.uniform(1, 8), 1)
    return lidar


def _base(draw: Generator, robot: RobotSettings) -> Plain:
    flaws: Plain = {}
    if draw.random() < 0.25:
        share = draw.uniform(0.5, 0.9)
        flaws["acceleration"] = round(share * robot.acceleration, 3)
        flaws["angular_acceleration"] = round(share * robot.angular_acceleration, 3)
    if draw.random() < 0.2:
        flaws["gain"] = round(draw.uniform(0.8, 1.15), 2)
    if draw.random() < 0.15:
        flaws["dead_time"] = robot.dead_time + 0.1
    if draw.random() < 0.15:
        flaws["pose_age"] = 0.1
    if draw.random() < 0.2:
        flaws["position_noise"] = round(draw.uniform(0, 0.01), 4)
        flaws["yaw_noise"] = round(draw.uniform(0, 0.01), 4)
    return flaws


@torch.inference_mode()
def judge(run: Run, policy: Policy, settings: Plain) -> Verdict:
    """Drive the first episode of `drive` with these `settings`."""
    drive = build(DriveSettings, settings)
    scenario = simulated_recipe(run, drive).scenario(drive)
    assert isinstance(scenario, Courses) and scenario.lidar is not None, "a draw has a course and a lidar"
    robot = scenario.task.robot
    chance = Chance(drive.seed, "noise", 0)
    statuses: list[str] = []
    with Simulator(scenario, chance.child("sensors")) as simulator:
        rollout = Rollout(scenario.task, simulator, scenario.starts(drive.seed, [0]), chance)
        driver = LoopDriver(policy, scenario, rollout, [robot])
        while len(rollout.runs) and not _has_ended(statuses, robot.steps(FOR_GOOD)):
            rollout.run(driver, steps=rollout.steps + 1)
            statuses += driver.statuses

    states = [moment.truth for moment in rollout.moments]
    last = states[-1]
    error = math.hypot(*drive.pose_error or [0])
    miss = float(Mission.of(last).distance_from(last.robot)) - scenario.task.settings.tolerance
    touched = bool(rollout.outcome == Outcome.COLLISION)
    arrived = bool(rollout.outcome == Outcome.SUCCESS) or (statuses[-1] == Status.AT_GOAL and miss < error + NOISE)
    sensors_work = scenario.lidar.dark_after is None and error <= math.sqrt(2) * SMALL_ERROR
    return Verdict(
        arrived=arrived,
        could_arrive=sensors_work and (arrived or touched or had_a_way(scenario, states)),
        touched=touched,
        avoidable=touched and avoidable_contact(scenario, states),
        silent_stand=longest_silent_stand(states, statuses, robot.period),
        seconds=round(float(last.time), 1),
        status=statuses[-1],
    )


def _has_ended(statuses: list[str], steps: int) -> bool:
    return len(statuses) >= steps and len(set(statuses[-steps:])) == 1 and statuses[-1] in FINAL


@own_threads()
def stress(run: Run, draws: int, driver: str, seed: int, export: Path | None = None) -> Plain:
    """The suite's record, with the settings of each draw that did not arrive or broke an invariant."""
    policy = our_policy(run, driver, export)
    settings = [draw_of(run.settings.robot, seed, number) for number in range(draws)]
    verdicts = list(spread(lambda number: judge(run, policy, settings[number]), range(draws)))
    able = [verdict for verdict in verdicts if verdict.could_arrive]
    return {
        "episodes": draws,
        "successes": sum(verdict.arrived for verdict in able),
        "collisions": sum(verdict.touched for verdict in verdicts),
        "could_arrive": len(able),
        "avoidable_contacts": sum(verdict.avoidable for verdict in verdicts),
        "silent_stands": sum(verdict.silent_stand > SILENT_STAND for verdict in verdicts),
        "stops": dict(Counter(verdict.status for verdict in able if not verdict.arrived)),
        "failed_draws": [
            {"number": number, "verdict": verdict._asdict(), "drive": settings[number]}
            for number, verdict in enumerate(verdicts)
            if verdict.touched or verdict.silent_stand > SILENT_STAND or (verdict.could_arrive and not verdict.arrived)
        ],
    }
