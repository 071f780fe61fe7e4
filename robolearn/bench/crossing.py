"""Drives a scenario with a trained controller through its export, with the same with V at zero, and with MPPI."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from robolearn.bench.mppi import MppiController, MppiPolicy, ideal, tuned
from robolearn.config.commands import ExportSettings
from robolearn.control.controller import Controller
from robolearn.control.cores import own_threads
from robolearn.control.policy import Policy
from robolearn.control.processes import spread
from robolearn.control.rollout import Outcome, Trace
from robolearn.deploy.runtime import Runtime
from robolearn.evaluation.diagnosis import manners
from robolearn.evaluation.episodes import Batch, Evaluation, simulate
from robolearn.formats.folders import MANIFEST
from robolearn.formats.runs import Run
from robolearn.jobs.exporting import export
from robolearn.navigation.crowd import Crossings
from robolearn.navigation.people import at_time
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.state import State
from robolearn.runtime.loop import Reply, Request
from robolearn.tasks.scenario import Scenario

Record = dict[str, Any]


class ExportedPolicy(Policy):
    """Decides with the export's graph. The control loop is the package's, of which the export holds a copy."""

    def __init__(self, controller: Controller, folder: Path) -> None:
        super().__init__(controller)
        self.folder, self.graph = folder, cast(Any, None)

    def run(self, requests: Sequence[Request]) -> list[Reply]:
        self.graph = self.graph or Runtime(self.folder).policy  # made here, as a session does not survive a fork
        return [self.graph(request) for request in requests]


def exported(run: Run) -> Path:
    folder = run.folder / "export"
    return (
        folder
        if (folder / MANIFEST).exists()
        else export(ExportSettings(run=str(run.folder), out=str(folder), force=True)).folder
    )


@own_threads()
def cross(run: Run, scenario: Scenario, episodes: int, driver: str = "export", seed: int = 0) -> Record:
    """Each episode alone, from a fresh control loop. `driver` is one of `config.bench.DRIVERS`."""
    controller, task = run.controller, run.controller.task
    shared: Policy = Policy(
        controller.without_value(driver == "risk at zero") if driver.endswith("at zero") else controller
    )
    if driver == "export":
        shared = ExportedPolicy(controller, exported(run))

    def episode(number: int) -> tuple[Batch, tuple[float, bool] | None]:
        policy = shared
        with torch.random.fork_rng(), Simulator(scenario, Chance()) as simulator:
            if driver.startswith("MPPI"):
                torch.manual_seed(number)
                model = controller.projection if driver == "MPPI" else ideal(task.robot)
                policy = MppiPolicy(MppiController(task, model, tuned(driver == "MPPI", task.robot.dead_time)))
            batch = simulate(policy, simulator, scenario, seed, range(number, number + 1))
        peopled = isinstance(scenario, Crossings) or cast(Any, scenario).drive.people
        return batch, _encounters(scenario, scenario.starts(seed, [number]), batch.trace) if peopled else None

    batches, encounters = zip(*spread(episode, range(episodes)))
    trace, times = (
        Trace.joined([batch.trace for batch in batches]),
        1000 * np.concatenate([batch.seconds for batch in batches]),
    )
    record = dataclasses.asdict(Evaluation.of(trace.outcome, trace.length, trace.period, float(np.median(times))))
    record |= {"mean_ms": float(times.mean()), "slow_ms": float(np.quantile(times, 0.99))} | manners(trace)
    record["seconds"] = torch.where(trace.outcome == Outcome.SUCCESS, trace.length * trace.period, -1).tolist()
    if encounters[0] is not None:
        gaps, towards = np.array(encounters).T
        record |= {"drove_into": int(towards.sum()), "least_distance": float(np.median(gaps))}
    return record | {"stops": dict(sum((batch.stops for batch in batches), Counter()))}


def _encounters(scenario: Scenario, start: State, trace: Trace) -> tuple[float, bool]:
    """Of one episode among people: the least distance kept, and whether it ended with the robot driving into one."""
    paths = start.world.courses[0].people
    states = trace.in_world(start.world).truth
    gaps, last = cast(Any, scenario.task).from_people(states), states.take(torch.tensor([states.size - 1]))
    ahead, left = last.robot.sees(*at_time(paths, float(last.time))[:2])
    nearest = torch.hypot(ahead, left).argmin()
    closing = last.robot.v * ahead[nearest] / torch.hypot(ahead, left)[nearest]
    return max(float(gaps.min()), 0.0), bool(gaps[-1] < 0 and closing > 0.1)
