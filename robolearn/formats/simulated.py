"""A run's task and robot as `drive` simulates them."""

import dataclasses

from robolearn.config.commands import DriveSettings
from robolearn.config.robot import RobotSettings
from robolearn.config.schema import build
from robolearn.config.task import TaskSettings, task_settings
from robolearn.formats.runs import Run
from robolearn.learning.recipe import Recipe
from robolearn.recipes.choice import recipe_for
from robolearn.runtime.errors import RobolearnError
from robolearn.tasks.loading import make_task


def simulated_recipe(run: Run, settings: DriveSettings) -> Recipe:
    """That of the task as it is simulated: the run's own, with the overrides applied."""
    robot = _simulated_robot(run.settings.robot, settings)
    return recipe_for(make_task(_simulated_task(run.settings.task, settings), robot, run.recipe.task.limits))


def _simulated_robot(trained: RobotSettings, settings: DriveSettings) -> RobotSettings:
    overrides = settings.robot
    is_whole_file = overrides.keys() >= {"mass", "wheel_radius", "track"}
    values = {} if is_whole_file else dataclasses.asdict(trained)
    if "footprint" in overrides:
        values.pop("width", None)  # that of the old footprint
    old_lidar = values.get("lidar", {})
    values |= overrides
    if isinstance(overrides.get("lidar"), dict):
        values["lidar"] = old_lidar | overrides["lidar"]
    robot = build(RobotSettings, values, "robot.")
    if robot.period != trained.period:
        raise RobolearnError(f"this run learned robot.period={trained.period:g}; train again for another")
    return dataclasses.replace(robot, period=settings.loop_period or robot.period)


def _simulated_task(trained: TaskSettings, settings: DriveSettings) -> TaskSettings:
    options = trained.options | settings.task.get("options", {})
    if unknown := options.keys() - trained.options.keys():
        raise RobolearnError(f"unknown setting 'task.options.{min(unknown)}'")
    task = task_settings(dataclasses.asdict(trained) | settings.task | {"options": options})
    if task.name != trained.name:
        raise RobolearnError(f"this run learned {trained.name}, and cannot drive {task.name}")
    return task
