"""Crosses cylinder worlds with a trained controller, its export, and MPPI."""

import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import torch

from robolearn.bench.barn import AREA, CELL, GOAL, CylinderWorlds
from robolearn.bench.mppi import MppiDriver, ideal, tuned
from robolearn.config.commands import ExportSettings
from robolearn.control.evaluation import Evaluation, drive_episodes
from robolearn.control.processes import spread
from robolearn.control.rollout import Rollout, Trace
from robolearn.control.runtime import Runtime
from robolearn.formats.runs import Run
from robolearn.jobs.exporting import export
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Shape
from robolearn.tasks.navigate import Navigate
from robolearn.tasks.worlds import rasterised

Worlds = Sequence[Sequence[Shape]]
TIMED_WORLDS = 3


def _barn(run: Run, worlds: Worlds) -> CylinderWorlds:
    assert isinstance(run.controller.task, Navigate)
    return CylinderWorlds(run.controller.task, worlds)


def cross(run: Run, worlds: Worlds) -> Evaluation:
    """Our controller in every world. The time of a decision is that of its export, replaying the first few."""
    trace = Trace.joined([batch.trace for batch in drive_episodes(run.controller, _barn(run, worlds), len(worlds), 0)])
    with tempfile.TemporaryDirectory() as folder:
        runtime = Runtime(export(ExportSettings(run=str(run.folder), out=str(Path(folder, "export")))).folder)
        seconds = []
        for number, shapes in enumerate(worlds[:TIMED_WORLDS]):
            runtime.reset()
            runtime.set_map(*rasterised(shapes, AREA, CELL))
            runtime.set_goal(*GOAL)
            for motion in trace.measured.robot.motion.T[trace.run == number].numpy():
                started = time.perf_counter()
                runtime.step(motion)
                seconds.append(time.perf_counter() - started)
    return Evaluation.of(trace.outcome, trace.length, 1000 * statistics.median(seconds))


def cross_with_mppi(run: Run, worlds: Worlds, with_projection: bool) -> Evaluation:
    """MPPI in every world, with the run's robot, and its P or ideal kinematics."""
    barn = _barn(run, worlds)
    model = run.controller.projection if with_projection else ideal(barn)
    tuning = tuned(with_projection, barn.robot.dead_time)

    def episode(number: int) -> tuple[Trace, float]:
        world, start = barn.episodes(0, [number])
        with torch.random.fork_rng(), torch.inference_mode(), Simulator(world, Chance()) as simulator:
            torch.manual_seed(number)
            driver = MppiDriver(barn.facing(world), model, tuning)
            return Rollout(world, simulator, start, Chance()).run(driver).trace(), statistics.median(driver.seconds)

    traces, seconds = zip(*spread(episode, range(len(worlds))))
    trace = Trace.joined(traces)
    return Evaluation.of(trace.outcome, trace.length, 1000 * statistics.median(seconds))
