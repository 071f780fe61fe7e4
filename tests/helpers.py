"""Small builders that many tests share."""

import json
import math
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

from robolearn.config.composition import compose
from robolearn.config.training import train_settings
from robolearn.control.rollout import Rollout
from robolearn.models.projection import Projection
from robolearn.physics.laser import LaserScan
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Obstacles
from robolearn.runtime.adaptation import carried
from robolearn.runtime.response import Response
from robolearn.tasks.loading import make_task

ROOT = Path(__file__).parent.parent
QUICK = {"method.rounds": 2, "method.runs": 64, "method.steps": 300, "method.epochs": 5, "method.backward": False}
"""Settings under which training goes through every stage in a moment, and learns nothing."""
QUICK_ARGUMENTS = [f"{key}={value}" for key, value in QUICK.items()]


def settings_of(task="corridor", **overrides):
    return train_settings(compose("train", {"task": task, **overrides}))


def task_of(task="corridor", **overrides):
    settings = settings_of(task, **overrides)
    return make_task(settings.task, settings.robot)


def exact_projection(robot):
    """P as the robot's data sheet has it, with nothing learned."""
    top, ramp = torch.tensor([[robot.top_speed, robot.top_turn_rate], [robot.acceleration, robot.angular_acceleration]])
    response = Response(torch.zeros(1, 1), torch.eye(2), top[:, None], torch.ones(2, 1), robot.period * ramp[:, None])
    return Projection(round(robot.dead_time / robot.period), response, robot.period)


def scripted(task, start, commands, dynamics=None):
    """The trace of commands [T, 2] or [T, 2, B], in PyBullet unless other dynamics are given."""
    commands = torch.as_tensor(commands, dtype=torch.float32)
    commands = commands if commands.ndim == 3 else commands[..., None].expand(-1, -1, start.size)
    with Simulator(task.scenario(), Chance(0)) as simulator:
        rollout = Rollout(task, dynamics or simulator, start, Chance(0))
        return rollout.run(lambda state, step, runs: commands[step][:, runs], steps=len(commands)).trace()


def command(name, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", f"robolearn.{name}", *map(str, arguments)], capture_output=True, text=True, **options
    )


def results_of(folder):
    return json.loads((Path(folder) / "results.json").read_text())


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def runtime_of(folder, **options):
    """An export's runtime, loaded as on a robot."""
    return runpy.run_path(str(Path(folder, "runtime.py")))["Runtime"](folder, **options)


class Kinematic:
    """A jackal without physics. Its delay is in steps, and its acceleration is a share of the nominal."""

    def __init__(self, pose, delay=1, gain=1.0, acceleration=1.0):
        self.past, self.waiting, self.gain = [np.array([*pose, 0.0, 0.0])], [(0, 0)] * delay, gain
        self.set_point, self.ramp = np.zeros(2), acceleration * np.array([0.2, 0.8])

    def measured(self, age=0):
        return self.past[max(-1 - age, -len(self.past))]

    def step(self, command):
        self.waiting.append(tuple(command[:2]))
        self.set_point += (np.clip(self.waiting.pop(0), -2, 2) - self.set_point).clip(-self.ramp, self.ramp)
        velocity = self.gain * self.set_point
        self.past.append(carried(self.past[-1], velocity[None], 0.1, velocity))


def scan_of(shapes, pose, beams=360, reach=8.0, nothing=np.inf):
    bearings = torch.arange(beams) * math.tau / beams - math.pi
    x, y, yaw = torch.tensor(np.array(pose[:3]), dtype=torch.float32)[:, None]
    ranges = Obstacles(shapes).ranges(x, y, yaw + bearings[:, None])[:, 0].numpy()
    return LaserScan(np.where(ranges < reach, ranges, nothing), -math.pi, math.tau / beams, 0.05, reach)
