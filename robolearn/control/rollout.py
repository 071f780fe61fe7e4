"""The one rollout loop. It serves exploration, refinement, the training of risk, evaluation and Gymnasium."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.trace import Outcome, Trace
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics
from robolearn.robot.state import Robot, State, join, positions_of
from robolearn.tasks.base import Task

Driver = Callable[[State, int, Tensor], Tensor]
"""From the measured state, the step's number and the numbers [B] of the runs still going, to commands [2, B]."""


class Moment(NamedTuple):
    """The runs that got as far as some step."""

    runs: Tensor
    truth: State
    measured: State


class Rollout:
    """A batch of runs, advanced together. A run leaves the batch when it ends.

    `noise` is the spread of the noise added to our turn rate. A run fails where its clearance is under `margin`.
    `opponents` gives the other robots' commands, by default from the task's own rule.
    """

    def __init__(
        self,
        task: Task,
        dynamics: Dynamics,
        start: State,
        chance: Chance,
        noise: float = 0.0,
        margin: float = 0.0,
        opponents: Callable[[State], list[Tensor]] | None = None,
    ) -> None:
        self.task = task
        self.dynamics = dynamics
        self._chance = chance
        self._noise = torch.tensor([[0.0], [noise]]) if noise else None
        self._margin = margin
        self._opponents = opponents or task.opponent_commands

        self.runs = torch.arange(start.size)
        """Those that are still going."""
        self.state = task.begin(dynamics.reset(start))
        self.measured = self._measure(self.state, self.state.robot)
        """What a driver may know: measured motion, and our pending commands as they were chosen, without noise."""
        self.steps = 0
        self.total_steps = 0
        """Of all runs together."""
        self.outcome = torch.full((start.size,), Outcome.UNFINISHED)
        self.length = torch.zeros(start.size, dtype=torch.long)
        self.moments = [Moment(self.runs, self.state, self.measured)]
        self._sent: list[tuple[Tensor, list[Tensor]]] = []

    def _measure(self, state: State, as_chosen: Robot) -> State:
        robots = self.dynamics.measure(state.robots, self.runs)
        measured = state if robots is state.robots else state._replace(robots=robots)
        if self._noise is None:
            return measured
        return measured.with_robot(measured.robot._replace(pending=as_chosen.pending))

    def step(self, command: Tensor) -> None:
        """Send our robots their commands [2, B] and advance one control step."""
        before = self.state
        as_chosen = self.measured.robot.after_sending(command)
        if self._noise is not None:
            command = command + self._noise * self._chance.normal(len(self.runs))
        commands = [command, *self._opponents(before)]
        self.state = before._replace(
            robots=self.dynamics.advance(before.robots, commands, self.runs),
            memory=self.task.remember(before),
            time=before.time + self.task.robot.period,
        )
        self.measured = self._measure(self.state, as_chosen)
        self.steps += 1
        self.total_steps += len(self.runs)
        self.moments.append(Moment(self.runs, self.state, self.measured))
        self._sent.append((self.runs, commands))
        self._end_runs()

    def _end_runs(self) -> None:
        collided = ~(self.task.clearance(self.state) >= self._margin)  # so that NaN fails too
        if (touched := self.dynamics.contacts(self.runs)) is not None:
            collided = collided | touched
        succeeded = self.task.succeeded(self.state)
        ended = collided | succeeded | self.task.time_is_up(self.state, self.steps)
        if not ended.any():
            return
        outcome = torch.where(collided, Outcome.COLLISION, torch.where(succeeded, Outcome.SUCCESS, Outcome.TIMEOUT))
        self.outcome[self.runs] = torch.where(ended, outcome, Outcome.UNFINISHED)
        self.length[self.runs] = self.steps
        going = positions_of(~ended)
        measured_exactly = self.measured is self.state
        self.runs = self.runs[going]
        self.state = self.state.take(going)
        self.measured = self.state if measured_exactly else self.measured.take(going)

    def run(self, driver: Driver, budget: float = math.inf, steps: float = math.inf) -> "Rollout":
        """Drive until every run has ended, or stop short at `steps` steps or at `budget` steps of all runs together."""
        while len(self.runs) and self.total_steps + len(self.runs) <= budget and self.steps < steps:
            self.step(driver(self.measured, self.steps, self.runs))
        self.length[self.runs] = self.steps
        return self

    def trace(self) -> Trace:
        run = torch.cat([moment.runs for moment in self.moments])
        step = torch.cat([torch.full_like(moment.runs, number) for number, moment in enumerate(self.moments)])
        first_row = (self.length + 1).cumsum(0) - self.length - 1  # of each run
        order = (first_row[run] + step).argsort()
        commands = torch.zeros(len(self.state.robots), 2, len(step))
        for number, (runs, sent) in enumerate(self._sent):
            commands[..., first_row[runs] + number] = torch.stack(sent)
        return Trace(
            truth=join([moment.truth for moment in self.moments]).with_history(0).take(order),
            measured=join([moment.measured for moment in self.moments]).with_history(0).take(order),
            commands=commands,
            run=run[order],
            step=step[order],
            outcome=self.outcome,
            length=self.length,
            period=self.task.robot.period,
        )
