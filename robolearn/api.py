"""The commands' verbs for Python callers, without Hydra.

Keywords are the commands' settings. A dotted one is given in a dict, `task={"scatter": True}`, or where the group is
chosen too as `**{"task.scatter": True}`. Bad input raises `RobolearnError`.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from robolearn.config.commands import DriveSettings, ExportSettings, FitSettings
from robolearn.config.composition import compose
from robolearn.config.schema import build
from robolearn.config.training import train_settings
from robolearn.control.cores import own_threads
from robolearn.control.pilot import Pilot
from robolearn.errors import RobolearnError
from robolearn.formats.maps import read_map
from robolearn.formats.runs import load_run
from robolearn.jobs.finished import Finished
from robolearn.robot.route import FloorPlan, OccupancyMap
from robolearn.robot.state import State
from robolearn.tasks.checker import check_task
from robolearn.tasks.loading import make_task
from robolearn.tasks.navigate import Navigate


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
    """A trained controller for one robot. It remembers its own commands, so call `act` once every control step."""

    def __init__(self, run: str | Path) -> None:
        self.run = load_run(run)
        self._pilot, self._steps, task = Pilot(self.run.controller), 0, self.run.controller.task
        self._example: State | None = None if isinstance(task, Navigate) else task.episodes(0, [0])[1]
        self._map: tuple[OccupancyMap, FloorPlan] | None = None
        self._goal: Sequence[float] = ()

    def reset(self, context: Sequence[float] | None = None) -> None:
        """Begin an episode, with the task's `context` if it has one and that changes."""
        self._steps = 0
        if self._example is not None and context is not None:
            self._example = self._example._replace(context=torch.tensor(context).float()[:, None])

    def navigate(self, map: str | Path, goal: Sequence[float]) -> None:
        """Head for `goal` (x, y) in a map. Only for runs of the navigate task."""
        task = self.run.controller.task
        if not isinstance(task, Navigate):
            raise RobolearnError(f"{self.run.folder} is a run of {task.settings.name}, which takes no map")
        if len(goal) != 2 or not all(math.isfinite(each) for each in goal):
            raise RobolearnError(f"the goal must be two finite numbers (x, y), not {goal}")
        occupancy = read_map(map)
        plan = self._map[1] if self._map is not None and _same(occupancy, self._map[0]) else task.plan_of(occupancy)
        world, self._example = task.towards(plan, goal)
        self._map, self._goal = (occupancy, plan), goal
        self._pilot, self._steps = Pilot(self.run.controller.facing(world)), 0

    @own_threads()
    def act(self, *motions: Sequence[float]) -> tuple[float, float]:
        """The command (v, w), from the measured (x, y, yaw, v, w) of each robot of the task, ours first."""
        if self._example is None:
            raise RobolearnError("call navigate(map, goal) first")
        count = len(self._example.robots)
        if [len(motion) for motion in motions] != [5] * count or not (
            table := torch.tensor(motions).float()
        ).isfinite().all():
            raise RobolearnError(f"act() needs five finite numbers (x, y, yaw, v, w) for each of {count} robots")
        if self._map is not None and not self._steps and not self._map[1].leads_to(motions[0], self._goal):
            raise RobolearnError("the goal cannot be reached from here: no gap is wide enough")
        robots = tuple(robot.with_motion(motion[:, None]) for robot, motion in zip(self._example.robots, table))
        command = self._pilot(self._example._replace(robots=robots), self._steps, torch.zeros(1, dtype=torch.long))
        v, w = command[:, 0].tolist()
        self._steps += 1
        return v, w


def _same(one: OccupancyMap, other: OccupancyMap) -> bool:
    return one[1:] == other[1:] and np.array_equal(one.free, other.free)


def load(run: str | Path) -> Agent:
    """The controller of a finished run."""
    return Agent(run)
