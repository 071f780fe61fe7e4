"""Drives a scenario with a trained controller through its export, with the same with V at zero, and with MPPI."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from robolearn.bench.mppi import mppi_policy
from robolearn.config.schema import Plain
from robolearn.control.cores import own_threads
from robolearn.control.policy import Policy
from robolearn.control.processes import spread
from robolearn.control.trace import Outcome, Trace
from robolearn.evaluation.courses import Courses
from robolearn.evaluation.diagnosis import manners
from robolearn.evaluation.episodes import Batch, Evaluation, simulate
from robolearn.formats.runs import Run
from robolearn.physics.simulator import Simulator
from robolearn.robot.chance import Chance
from robolearn.robot.state import State
from robolearn.runtime.arrays import Grid
from robolearn.runtime.exchange import Reply, Request
from robolearn.runtime.exported import GraphPolicy
from robolearn.tasks.scenario import Scenario
from robolearn.worlds.people import at_time

CLOSING = 0.1  # m/s towards a person, from which the robot drove into them


class ExportedPolicy(Policy):
    """Decides with an export's graph, in the runtime package of which the export holds a copy."""

    def __init__(self, policy: Policy, folder: Path) -> None:
        super().__init__(policy.controller, policy.spec)
        self._folder = folder

    @cached_property
    def _graph(self) -> GraphPolicy:
        """Opened on first use, as a session does not survive a fork."""
        return GraphPolicy(self._folder, self.spec)

    def run(self, requests: Sequence[Request[Grid]]) -> list[Reply[Grid]]:
        return [self._graph(request) for request in requests]


class Encounter(NamedTuple):
    """Of one episode among people."""

    least_distance: float
    drove_into: bool  # whether it ended with the robot driving into somebody


@own_threads()
def cross(run: Run, scenario: Scenario, episodes: int, driver: str, seed: int = 0, export: Path | None = None) -> Plain:
    """Each episode from a fresh pilot. `driver` is one of `config.bench.DRIVERS`; "export" needs the `export`."""
    ours = our_policy(run, driver, export)

    def episode(number: int) -> tuple[Batch, Encounter | None]:
        with torch.random.fork_rng(), Simulator(scenario, Chance()) as simulator:
            torch.manual_seed(number)  # for MPPI's samples
            policy = mppi_policy(run, with_projection=driver == "MPPI") if driver.startswith("MPPI") else ours
            batch = simulate(policy, simulator, scenario, seed, range(number, number + 1))
        return batch, _encounter(scenario, seed, number, batch.trace)

    batches, encounters = zip(*spread(episode, range(episodes)))
    trace = Trace.joined([batch.trace for batch in batches])
    milliseconds = 1000 * np.concatenate([batch.seconds for batch in batches])
    evaluation = Evaluation.of(trace.outcome, trace.length, trace.period, float(np.median(milliseconds)))
    record = dataclasses.asdict(evaluation) | manners(trace)
    record["mean_ms"] = float(milliseconds.mean())
    record["slow_ms"] = float(np.quantile(milliseconds, 0.99))
    record["seconds"] = torch.where(trace.outcome == Outcome.SUCCESS, trace.length * trace.period, -1).tolist()
    record["stops"] = dict(sum((batch.stops for batch in batches), Counter()))
    if all(encounters):
        record["drove_into"] = sum(encounter.drove_into for encounter in encounters)
        record["least_distance"] = float(np.median([encounter.least_distance for encounter in encounters]))
    return record


def our_policy(run: Run, driver: str, export: Path | None) -> Policy:
    controller = run.controller
    if driver == "V at zero":
        controller = controller.without_value()
    if driver == "risk at zero":
        controller = controller.with_networks(controller.setup.networks._replace(risk=None))
    policy = run.recipe.policy(controller)
    return policy if export is None else ExportedPolicy(policy, export)


def _encounter(scenario: Scenario, seed: int, number: int, trace: Trace) -> Encounter | None:
    """None for an episode without people."""
    if not isinstance(scenario, Courses):
        return None
    start = scenario.starts(seed, [number])
    if (paths := scenario.course_of(start).people) is None or not paths.numel():
        return None
    states: State = trace.in_world(start.world).truth
    gaps = scenario.task.from_people(states)
    last = states.single(states.size - 1)
    people = at_time(paths, float(last.time))
    ahead, left = last.robot.sees(people.x, people.y)
    away, nearest = torch.hypot(ahead, left).min(0)
    closing = last.robot.v * ahead[nearest] / away
    return Encounter(max(float(gaps.min()), 0.0), bool(gaps[-1] < 0 and closing > CLOSING))
