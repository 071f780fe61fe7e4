"""The whole loop over ROS 2: a simulated robot in this process, and an export's node in another."""

import contextlib
import dataclasses
import importlib.util
import math
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import ndimage

from robolearn.bench.recording import write_recorded
from robolearn.config.commands import DriveSettings, ExportSettings, RosSettings
from robolearn.config.robot import LidarSettings
from robolearn.errors import RobolearnError
from robolearn.formats.folders import MANIFEST, draft, newest
from robolearn.formats.runs import load_run
from robolearn.jobs.exporting import export
from robolearn.jobs.finished import NOT_LEARNED, Finished
from robolearn.navigation.route import ROOM
from robolearn.navigation.terrain import LEAST_APART
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Obstacles

START_UP = 30.0  # seconds within which the controller's node must report
OUTAGE_AFTER = 3.0  # seconds into a journey
GOAL_ROOM = 0.1  # beyond what the robot needs to turn


def run_loop(settings: RosSettings) -> Finished:
    if importlib.util.find_spec("rclpy") is None:
        raise RobolearnError("rclpy is not installed: source a ROS 2 environment first")
    import rclpy.executors
    import rclpy.signals

    from robolearn.deploy.simulated import SimulatedRobot

    if (source := settings.run or newest("train")) is None:
        raise RobolearnError("there is no finished run under outputs/; train task=navigate, or give run=DIR")
    run = load_run(source)
    scenario = run.controller.task.scenario(DriveSettings(map=settings.map, boxes=settings.boxes))
    start = scenario.starts(settings.seed, [0])
    course, scenery = start.world.courses[0], scenario.scenery(start)
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    with draft(settings.out, "ros", "", dataclasses.asdict(settings)) as folder, contextlib.ExitStack() as stack:
        if settings.controller:
            exported = folder.path / "export"
            if not (exported / MANIFEST).exists():
                export(ExportSettings(run=str(source), out=str(exported)))
            stack.enter_context(_controller(exported, run.settings.robot.lidar, settings.namespace))
        rclpy.init(args=[], signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        robot = SimulatedRobot(run.settings.robot, scenery, course.start, course.plan.occupancy, settings)
        executor = rclpy.executors.SingleThreadedExecutor()
        executor.add_node(robot)

        def wait(done: Callable[[], Any], seconds: float) -> bool:
            deadline = time.monotonic() + seconds
            while not done() and time.monotonic() < deadline:
                executor.spin_once(0.05)
            return bool(done())

        if not wait(lambda: robot.report.get("status") == "no goal", START_UP if settings.controller else math.inf):
            raise RobolearnError(
                f"the controller's node is not ready: {robot.report.get('status', 'it never reported')}"
            )
        with contextlib.suppress(KeyboardInterrupt):
            wait(lambda: settings.goals, math.inf)
        results = _tour(robot, wait, _goals(course, settings.goals, Chance(settings.seed, "tour")), run.controller.task)
        if settings.record:
            write_recorded(folder.path / "bag", robot.recorded, settings.stamped)
        folder.finish(results)
    summary = (
        f"Reached {results['reached']} of {settings.goals} goals {'with a' if robot.touched else 'without'} collision."
    )
    return Finished(
        folder.path,
        results,
        f"{summary}\nResults: {folder.path}",
        0 if results["reached"] == settings.goals else NOT_LEARNED,
    )


@contextlib.contextmanager
def _controller(exported: Path, lidar: LidarSettings, namespace: str) -> Iterator[None]:
    arguments = ["--ros-args", "-r", f"__ns:=/{namespace}", "-p", f"lidar:=[{lidar.x:f},{lidar.y:f},{lidar.yaw:f}]"]
    with subprocess.Popen([sys.executable, str(exported / "ros_node.py"), *arguments]) as process:
        try:
            yield
        finally:
            process.terminate()


def _goals(course: Any, count: int, chance: Chance) -> Iterator[tuple[list[float], float]]:
    """Random poses that the robot can reach among the boxes, each with the length of its route from the last."""
    plan, here = course.plan, course.start
    cells = np.argwhere(plan.roomy)
    points = plan.frame.points(*cells.T)
    room = plan.clearance[plan.roomy] + GOAL_ROOM
    for box in course.boxes:
        room = np.minimum(room, Obstacles([box]).distance(*torch.from_numpy(points.T[:, None]).float())[0].numpy())
    passable = np.zeros_like(plan.roomy)
    passable[plan.roomy] = room >= plan.size.radius + ROOM
    parts = ndimage.label(passable, np.ones((3, 3)))[0]
    points = points[
        (parts[plan.roomy] == parts[plan.frame.cell_of(here)]) & (room >= plan.size.radius + ROOM + GOAL_ROOM)
    ]
    for _ in range(count):
        away = np.hypot(*(points - here[:2]).T)
        options = points[away >= min(LEAST_APART, away.max())]
        goal = [*options[int(chance.integers(len(options), 1))].tolist(), float(chance.uniform(-math.pi, math.pi, 1))]
        yield goal, plan.length(here, goal)
        here = goal


def _tour(
    robot: Any, wait: Callable[[Callable[[], Any], float], bool], goals: Iterable[tuple[list[float], float]], task: Any
) -> dict[str, Any]:
    reached, statuses, outage = 0, Counter[str](), robot.settings.outage

    def arrived(goal: Sequence[float]) -> bool:
        statuses[robot.report["status"]] += 1
        return bool(
            robot.touched or (robot.report["status"] == "at goal" and math.dist(robot.motion[:2], goal[:2]) < 1)
        )

    for number, (goal, length) in enumerate(goals):
        robot.send_goal(goal)
        if outage and number < 2 and not wait(partial(arrived, goal), OUTAGE_AFTER):
            robot.silent_until[("odom", "scan")[number]] = robot.steps + round(outage / robot.step)
        wait(partial(arrived, goal), task.settings.time_limit + outage + 3 * length / task.speed)
        if robot.touched:
            break
        reached += (
            robot.report["status"] == "at goal"
            and math.dist(robot.motion[:2], goal[:2]) < task.settings.tolerance + 0.02
        )
    return {"reached": reached, "collided": robot.touched, "statuses": list(statuses), "last_report": robot.report}
