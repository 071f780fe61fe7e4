"""Small builders that many tests share."""

import json
import math
import multiprocessing
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

from robolearn.config.composition import compose
from robolearn.config.training import train_settings
from robolearn.control.critics.base import Critic
from robolearn.control.recovery import fresh_timer
from robolearn.control.rollout import Rollout
from robolearn.control.setup import Networks
from robolearn.models.projection import Projection
from robolearn.physics.simulator import Simulator
from robolearn.recipes.choice import recipe_for
from robolearn.robot.chance import Chance
from robolearn.robot.footprint import outline
from robolearn.robot.obstacles import Obstacles
from robolearn.robot.state import Robot
from robolearn.runtime.exchange import Flags, Reply, Timer
from robolearn.runtime.geometry import ORIGIN, Pose
from robolearn.runtime.motion import carried
from robolearn.runtime.response import Response
from robolearn.runtime.sensing.scans import beams_of
from robolearn.runtime.sensing.sweep import Rays, sweep_of
from robolearn.runtime.surroundings import LaserScan
from robolearn.tasks.loading import make_task

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests" / "stored"
NAVIGATOR = STORED / "train-3-navigate"
"""A trained jackal, for the tests of everything but training."""

QUICK = {
    "method.rounds": 2,
    "method.runs": 64,
    "method.steps": 300,
    "method.epochs": 5,
    "method.backward": False,
    "task.time_limit": 0.6,
}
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


class Given(torch.nn.Module):
    """In place of a network: a function from the inputs [F, B] to values [B]."""

    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, features):
        return self.function(features)[None]


FLAT = Given(lambda features: 0 * features[0])


def controller_of(task, value=FLAT, lookahead=3, noise=0.0, **networks):
    """The task's controller, with an exact P and these networks."""
    recipe = recipe_for(task)
    projection = exact_projection(task.robot)
    return recipe.controller(recipe.observer(), projection, Networks(value, **networks), lookahead, noise)


def spec_of_task(task):
    return recipe_for(task).policy(controller_of(task)).spec


def ready(controller, state):
    """A state as the controller needs it: with the task's memory, and with pending commands that hold its velocity."""
    return controller.task.begin(state.with_history(controller.setup.projection.history))


def decision_of(controller, state, timer=None):
    return controller.decide(ready(controller, state), fresh_timer(state.size) if timer is None else timer)


def scripted(task, start, commands, dynamics=None):
    """The trace of commands [T, 2] or [T, 2, B], in PyBullet unless other dynamics are given."""
    commands = torch.as_tensor(commands, dtype=torch.float32)
    commands = commands if commands.ndim == 3 else commands[..., None].expand(-1, -1, start.size)
    with Simulator(recipe_for(task).scenario(), Chance(0)) as simulator:
        rollout = Rollout(task, dynamics or simulator, start, Chance(0))
        return rollout.run(lambda state, step, runs: commands[step][:, runs], steps=len(commands)).trace()


def fresh_command(name, *arguments, **options):
    """`python -m robolearn.NAME`, in a new interpreter."""
    words = [sys.executable, "-m", f"robolearn.{name}", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, **options)


def command(name, *arguments, cwd="."):
    """The same in a fork of this process, which saves the seconds that importing torch takes."""

    def run(out, err):
        os.chdir(cwd)
        os.dup2(out.fileno(), 1)
        os.dup2(err.fileno(), 2)
        sys.stdout, sys.stderr = out, err
        sys.argv = [name, *map(str, arguments)]
        runpy.run_module(f"robolearn.{name}", run_name="__main__", alter_sys=True)

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        process = multiprocessing.get_context("fork").Process(target=run, args=(out, err))
        process.start()
        process.join()
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(arguments, process.exitcode, out.read(), err.read())


def results_of(folder):
    return json.loads((Path(folder) / "results.json").read_text())


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def runtime_of(folder, **options):
    """An export's runtime, loaded as on a robot."""
    return runpy.run_path(str(Path(folder, "runtime.py")))["Runtime"](folder, **options)


class Kinematic:
    """A jackal without physics. Its delay is in steps, and its acceleration is a share of the nominal."""

    def __init__(self, pose, delay=1, gain=1.0, acceleration=1.0, period=0.1):
        self.past, self.waiting, self.gain = [np.array([*pose, 0.0, 0.0])], [(0, 0)] * delay, gain
        self.set_point, self.ramp = np.zeros(2), acceleration * period * np.array([2, 8])
        self.period = period

    def measured(self, age=0):
        return self.past[max(-1 - age, -len(self.past))]

    def step(self, command):
        self.waiting.append(tuple(command[:2]))
        self.set_point += (np.clip(self.waiting.pop(0), -2, 2) - self.set_point).clip(-self.ramp, self.ramp)
        velocity = self.gain * self.set_point
        self.past.append(carried(self.past[-1], velocity[None], self.period, velocity))


class Obstinate:
    """A policy that always sends one command, and always finds that all is well."""

    def __init__(self, v, w):
        self.command = (v, w)
        self.flags = Flags(np.zeros(Flags.size, np.float32))
        self.flags.clearance = 1
        self.timer = Timer(np.zeros(Timer.size, np.float32))

    def __call__(self, request):
        return Reply(np.array([self.command], np.float32), self.flags.rows, self.timer.rows)


JACKAL = settings_of(robot="jackal").robot


def least_room(motions, shapes):
    """Between some shapes and a jackal that has these motions."""
    robot = Robot.of(torch.tensor(np.array(motions).T, dtype=torch.float32))
    return float(Obstacles(shapes).distance(*outline(JACKAL).centres(robot)).min())


def scan_of(shapes, pose, beams=360, reach=8.0, nothing=np.inf, noise=0.0):
    bearings = torch.arange(beams) * math.tau / beams - math.pi
    x, y, yaw = torch.tensor(np.array(pose[:3]), dtype=torch.float32)[:, None]
    ranges = Obstacles(shapes).ranges(x, y, yaw + bearings[:, None])[:, 0].numpy()
    ranges += np.random.default_rng(0).normal(0, noise, beams)
    return LaserScan(np.where(ranges < reach, ranges, nothing), -math.pi, math.tau / beams, 0.05, reach)


def sweep_of_scan(scan, pose):
    """With all silence taken for open space."""
    beams = beams_of(scan)
    return sweep_of(beams, Rays.of(beams.bearings, ORIGIN), ORIGIN, beams.hit, beams.silent).placed(Pose(*pose))


def keep_right():
    """The manual's example of a critic."""
    names = {"Critic": Critic}
    exec(code_blocks("docs/architecture.md", "python")[0], names)
    return names["KeepRight"]
