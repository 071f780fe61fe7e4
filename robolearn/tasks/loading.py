"""From a task's settings to its object, for built-in tasks and for classes in users' own files."""

import contextlib
import importlib.util
import inspect
import pkgutil
import sys
import traceback
from pathlib import Path

import numpy as np

from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import TaskSettings
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Area, corners
from robolearn.runtime.errors import RobolearnError
from robolearn.tasks.base import Task

AROUND = 3.0  # metres


def make_task(settings: TaskSettings, robot: RobotSettings, limits: Limits | None = None) -> Task:
    """The task for a robot. `limits` narrows its commands, for instance to those that a driving log covers."""
    if not settings.source:
        built_in: type[Task] = pkgutil.resolve_name(settings.task_class)
        return built_in(settings, robot, limits)
    own = _own_class(settings.source)
    try:
        task = own(settings, robot, limits)
    except Exception as error:
        raise RobolearnError(f"{own.__name__}() raised {described(error)}") from error
    if task.area is Task.area:
        with contextlib.suppress(Exception):  # the checker names any fault of these methods
            task.area = _area_around(task)
    return task


def _area_around(task: Task) -> Area:
    """For a task that names none: the default area, widened to hold the obstacles and the starts' surroundings."""
    starts = task.starts(200, Chance("area")).robot.position.T.numpy()
    default = np.reshape(Task.area, (2, 2)).T
    outlines = np.reshape([point for shape in task.obstacles() for point in corners(shape)], (-1, 2))
    x, y = np.concatenate([starts - AROUND, starts + AROUND, default, outlines]).T
    return Area(float(x.min()), float(x.max()), float(y.min()), float(y.max()))


def _own_class(source: str) -> type[Task]:
    file, _, name = source.rpartition(":")
    path = Path(file)
    if path.suffix != ".py":
        raise RobolearnError(f"task.source must look like FILE.py:CLASS, not '{source}'")
    if not path.is_file():
        raise RobolearnError(f"the task's class file {path} is gone; if it has moved, give task.source=NEW.py:{name}")
    spec = importlib.util.spec_from_file_location(f"robolearn_task_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise RobolearnError(f"importing {path} raised {described(error)}") from error
    found = getattr(module, name, None)
    if not (inspect.isclass(found) and issubclass(found, Task)):
        raise RobolearnError(f"{path} has no subclass of robolearn.Task called '{name}'")
    if inspect.isabstract(found):
        raise RobolearnError(f"{name} in {path} must define {', '.join(sorted(found.__abstractmethods__))}")
    return found


def described(error: Exception) -> str:
    """An exception from a user's task in one line, with the last line of their file that it passed through."""
    lines = [
        f" at {Path(frame.f_code.co_filename).name}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith("robolearn_task_")
    ]
    return f"{type(error).__name__}{lines[-1] if lines else ''}: {' '.join(str(error).split())}"
