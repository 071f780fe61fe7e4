"""The commands' verbs for Python callers, without Hydra.

Keywords are the commands' settings. A dotted one is given in a dict, `task={"scatter": True}`, or where the group is
chosen too as `**{"task.scatter": True}`. Bad input raises `RobolearnError`.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from robolearn.config.commands import DriveSettings, ExportSettings, FitSettings
from robolearn.config.composition import compose
from robolearn.config.schema import build
from robolearn.config.training import train_settings
from robolearn.control.policy import Policy
from robolearn.errors import RobolearnError
from robolearn.formats.runs import load_run
from robolearn.jobs.finished import Finished
from robolearn.navigation.maps import read_map
from robolearn.tasks.checker import check_task
from robolearn.tasks.loading import make_task


def train(task: str | Path = "corridor", **settings: Any) -> Finished:
    """Learn a controller. `task` and `robot` are each a built-in name or the path of a YAML file."""
    from robolearn.jobs import training

    return training.train(train_settings(compose("train", {"task": task, **settings})))


def drive(run: str | Path | None = None, view: str = "none", **settings: Any) -> Finished:
    """Drive a run in PyBullet."""
    from robolearn.jobs import driving

    return driving.drive(build(DriveSettings, compose("drive", {"run": run, "view": view, **settings})))


def fit(log: str | Path | Sequence[str | Path], **settings: Any) -> Finished:
    """Fit a robot model to driving logs."""
    from robolearn.jobs import fitting

    return fitting.fit(build(FitSettings, compose("fit", {"log": log, **settings})))


def export(run: str | Path | None = None, **settings: Any) -> Finished:
    """Export a run for the robot."""
    from robolearn.jobs import exporting

    return exporting.export(build(ExportSettings, compose("export", {"run": run, **settings})))


def check(task: str | Path, **settings: Any) -> None:
    """Raise `RobolearnError` if a task has a wrong shape, a NaN, or starts that are already terminal."""
    checked = train_settings(compose("train", {"task": task, **settings}))
    check_task(make_task(checked.task, checked.robot))


class Agent:
    """A trained controller in the control loop that its export has. It takes that loop's calls, such as `step`."""

    def __init__(self, run: str | Path) -> None:
        self.run = load_run(run)
        self.loop, self.status = Policy(self.run.controller).loop(), "ready"

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__getattribute__("loop"), name)

    def navigate(self, map: str | Path, goal: Sequence[float]) -> None:
        """Head for `goal` (x, y) in the map that a YAML file describes."""
        if len(goal) != 2 or not all(math.isfinite(each) for each in goal):
            raise RobolearnError(f"the goal must be two finite numbers (x, y), not {goal}")
        self.loop.set_map(*read_map(map))
        self.loop.set_goal(*goal)

    def act(self, *motions: Sequence[float]) -> tuple[float, float]:
        """The command (v, w) for the measured (x, y, yaw, v, w) of each robot, ours first. `status` says why."""
        v, w, self.status = self.loop.step(motions)
        return v, w


def load(run: str | Path) -> Agent:
    """The controller of a finished run."""
    return Agent(run)
