"""Small builders that many tests share."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import torch

from robolearn.config.composition import compose
from robolearn.config.training import train_settings
from robolearn.control.rollout import Rollout
from robolearn.models.projection import Projection
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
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
