"""Crosses cylinder worlds with a trained controller, its export, the same with V at zero, and MPPI."""

import dataclasses
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from robolearn.bench.barn import AREA, CELL, GOAL, cylinder_worlds
from robolearn.bench.mppi import MppiDriver, ideal, tuned
from robolearn.config.commands import ExportSettings
from robolearn.control.processes import spread
from robolearn.control.rollout import Rollout, Trace
from robolearn.evaluation.episodes import Evaluation, drive_episodes
from robolearn.formats.runs import Run
from robolearn.jobs.exporting import export
from robolearn.navigation.worlds import rasterised
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Shape
from robolearn.runtime.runtime import Runtime

Worlds = Sequence[Sequence[Shape]]
TIMED_WORLDS = 3


def cross(run: Run, worlds: Worlds, learned: bool = True) -> dict[str, Any]:
    """Our controller in every world, unless `learned` with V at zero. `export_ms` replays the first few."""
    controller = run.controller if learned else run.controller.without_value()
    batches = list(drive_episodes(controller, cylinder_worlds(controller.task, worlds), len(worlds), 0))
    trace, seconds = Trace.joined([batch.trace for batch in batches]), []
    with tempfile.TemporaryDirectory() as folder:
        runtime = Runtime(export(ExportSettings(run=str(run.folder), out=str(Path(folder, "export")))).folder)
        for number, shapes in enumerate(worlds[:TIMED_WORLDS]):
            runtime.reset()
            runtime.set_map(*rasterised(shapes, AREA, CELL))
            runtime.set_goal(*GOAL)
            for motion in trace.measured.robot.motion.T[trace.run == number].numpy():
                started = time.perf_counter()
                runtime.step(motion)
                seconds.append(time.perf_counter() - started)
    evaluation = Evaluation.of(trace.outcome, trace.length, trace.period, batches[0].decision_ms)
    return dataclasses.asdict(evaluation) | {"export_ms": 1000 * statistics.median(seconds)}


def cross_with_mppi(run: Run, worlds: Worlds, with_projection: bool) -> Evaluation:
    """MPPI in every world, with the run's robot, and its P or ideal kinematics."""
    task, barn = run.controller.task, cylinder_worlds(run.controller.task, worlds)
    model = run.controller.projection if with_projection else ideal(task.robot)
    tuning = tuned(with_projection, task.robot.dead_time)

    def episode(number: int) -> tuple[Trace, float]:
        with torch.random.fork_rng(), torch.inference_mode(), Simulator(barn, Chance()) as simulator:
            torch.manual_seed(number)
            driver = MppiDriver(task, model, tuning)
            trace = Rollout(barn.task, simulator, barn.starts(0, [number]), Chance()).run(driver).trace()
            return trace.in_world(None), statistics.median(driver.seconds)

    traces, seconds = zip(*spread(episode, range(len(worlds))))
    trace = Trace.joined(traces)
    return Evaluation.of(trace.outcome, trace.length, trace.period, 1000 * statistics.median(seconds))
