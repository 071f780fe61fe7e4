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
from robolearn.formats.runs import load_run
from robolearn.jobs.finished import Finished
from robolearn.recipes.choice import recipe_for
from robolearn.runtime.errors import RobolearnError
from robolearn.tasks.checker import check_task
from robolearn.tasks.loading import make_task
from robolearn.worlds.maps import read_map


def train(task: str | Path = "corridor", **settings: object) -> Finished:
    """Learn a controller. `task` and `robot` are each a built-in name or the path of a YAML file."""
    from robolearn.jobs import training

    return training.train(train_settings(compose("train", {"task": task, **settings})))


def drive(run: str | Path | None = None, view: str = "none", **settings: object) -> Finished:
    """Drive a run in PyBullet."""
    from robolearn.jobs import driving

    return driving.drive(build(DriveSettings, compose("drive", {"run": run, "view": view, **settings})))


def fit(log: str | Path | Sequence[str | Path], **settings: object) -> Finished:
    """Fit a robot model to driving logs."""
    from robolearn.jobs import fitting

    return fitting.fit(build(FitSettings, compose("fit", {"log": log, **settings})))


def export(run: str | Path | None = None, **settings: object) -> Finished:
    """Export a run for the robot."""
    from robolearn.jobs import exporting

    return exporting.export(build(ExportSettings, compose("export", {"run": run, **settings})))


def check(task: str | Path, **settings: object) -> None:
    """Raise `RobolearnError` if a task has a wrong shape, a NaN, or starts that are already terminal."""
    checked = train_settings(compose("train", {"task": task, **settings}))
    built = make_task(checked.task, checked.robot)
    check_task(built)
    recipe_for(built)  # which checks the task's critics


class Agent:
    """A trained controller in the runtime that its export has. It takes the runtime's calls, such as `step`."""

    def __init__(self, run: str | Path) -> None:
        self.run = load_run(run)
        self.pilot = self.run.policy().pilot()
        self.status = "ready"

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__getattribute__("pilot"), name)

    def navigate(self, map: str | Path, goal: Sequence[float]) -> None:
        """Head for `goal` (x, y) in the map that a YAML file describes."""
        if len(goal) != 2 or not all(math.isfinite(each) for each in goal):
            raise RobolearnError(f"the goal must be two finite numbers (x, y), not {goal}")
        occupancy = read_map(map)
        self.pilot.set_map(occupancy.free, occupancy.resolution, occupancy.origin)
        self.pilot.set_goal(*goal)

    def act(self, *motions: Sequence[float]) -> tuple[float, float]:
        """The command (v, w) for the measured (x, y, yaw, v, w) of each robot, ours first. `status` says why."""
        v, w, self.status = self.pilot.step(motions)
        return v, w


def load(run: str | Path) -> Agent:
    """The controller of a finished run."""
    return Agent(run)
