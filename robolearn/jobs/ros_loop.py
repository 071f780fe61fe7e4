"""The whole loop over ROS 2: a simulated robot in this process, and an export's node in another."""

import contextlib
import dataclasses
import importlib.util
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from robolearn.bench.recording import write_recorded
from robolearn.config.commands import DriveSettings, ExportSettings, RosSettings
from robolearn.config.robot import LidarSettings
from robolearn.evaluation.courses import Courses
from robolearn.formats.folders import MANIFEST, draft, newest
from robolearn.formats.runs import load_run
from robolearn.jobs.exporting import export
from robolearn.jobs.finished import NOT_LEARNED, Finished
from robolearn.robot.chance import Chance
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.status import Status

START_UP = 30.0  # seconds within which the controller's node must report


def run_loop(settings: RosSettings) -> Finished:
    if importlib.util.find_spec("rclpy") is None:
        raise RobolearnError("rclpy is not installed: source a ROS 2 environment first")
    import rclpy.signals

    from robolearn.deploy.simulated import SimulatedRobot
    from robolearn.deploy.tour import Tour, random_goals

    if (source := settings.run or newest("train")) is None:
        raise RobolearnError("there is no finished run under outputs/; train task=navigate, or give run=DIR")
    run = load_run(source)
    scenario = run.recipe.scenario(DriveSettings(map=settings.map, boxes=settings.boxes))
    assert isinstance(scenario, Courses), "any other task refuses a map"
    course = scenario.course_of(scenario.starts(settings.seed, [0]))
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")

    with draft(settings.out, "ros", "", dataclasses.asdict(settings)) as folder, contextlib.ExitStack() as stack:
        if settings.controller:
            exported = folder.path / "export"
            if not (exported / MANIFEST).exists():
                export(ExportSettings(run=str(source), out=str(exported)))
            stack.enter_context(_controller(exported, run.settings.robot.lidar, settings.namespace))
        rclpy.init(args=[], signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        robot = SimulatedRobot(run.settings.robot, course, settings)
        tour = Tour(robot, scenario.task)

        if not tour.wait(lambda: robot.status == Status.NO_GOAL, START_UP if settings.controller else math.inf):
            raise RobolearnError(f"the controller's node is not ready: {robot.status or 'it never reported'}")
        if not settings.goals:
            with contextlib.suppress(KeyboardInterrupt):
                tour.wait(lambda: False, math.inf)
        reached = tour.drive(random_goals(course, settings.goals, Chance(settings.seed, "tour")), settings.outage)
        if settings.record:
            write_recorded(folder.path / "bag", robot.recorded, settings.stamped)
        results = {
            "reached": reached,
            "collided": robot.touched,
            "statuses": tour.statuses,
            "last_report": robot.report,
        }
        folder.finish(results)

    collision = "with a collision" if robot.touched else "without collision"
    summary = f"Reached {reached} of {settings.goals} goals {collision}.\nResults: {folder.path}"
    return Finished(folder.path, results, summary, 0 if reached == settings.goals else NOT_LEARNED)


@contextlib.contextmanager
def _controller(exported: Path, lidar: LidarSettings, namespace: str) -> Iterator[None]:
    arguments = ["--ros-args", "-r", f"__ns:=/{namespace}", "-p", f"lidar:=[{lidar.x:f},{lidar.y:f},{lidar.yaw:f}]"]
    with subprocess.Popen([sys.executable, str(exported / "ros_node.py"), *arguments]) as process:
        try:
            yield
        finally:
            process.terminate()
