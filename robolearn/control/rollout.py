"""The one rollout loop. It serves exploration, refinement, evaluation and the Gymnasium adapter."""

import math
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving
from robolearn.robot.dynamics import Dynamics
from robolearn.robot.state import Robot, State, join, pick

if TYPE_CHECKING:
    from robolearn.tasks.base import Task


class Outcome(IntEnum):
    UNFINISHED = 0
    SUCCESS = 1
    COLLISION = 2
    TIMEOUT = 3


Driver = Callable[[State, int, Tensor], Tensor]
"""From the measured state, the step's number and the numbers [B] of the runs still going, to commands [2, B]."""


class Trace(NamedTuple):
    """Every state of some runs, from first through final, sorted by run and then by time."""

    truth: State
    measured: State
    commands: Tensor  # [R, 2, N] sent to each robot in that state, noise included; zero in a final state
    run: Tensor  # [N]
    step: Tensor  # [N]
    outcome: Tensor  # [runs]
    length: Tensor  # [runs] in steps
    period: float

    @classmethod
    def joined(cls, parts: Sequence["Trace"]) -> "Trace":
        length = torch.cat([part.length for part in parts])
        return cls(
            join([part.truth for part in parts]),
            join([part.measured for part in parts]),
            torch.cat([part.commands for part in parts], -1),
            torch.arange(len(length)).repeat_interleave(length + 1),
            torch.cat([part.step for part in parts]),
            torch.cat([part.outcome for part in parts]),
            length,
            parts[0].period,
        )

    def in_world(self, world: Any, context: Tensor | None = None) -> "Trace":
        """This trace in another `State.world`, and with each run's context replaced by a column of `context`."""
        same = {"world": world, "context": self.truth.context if context is None else pick(context, self.run)}
        return self._replace(truth=self.truth._replace(**same), measured=self.measured._replace(**same))

    def driving(self, robot: int) -> Driving:
        return Driving(self.measured.robots[robot].motion, self.commands[robot], self.run, self.period)

    def free_driving(self) -> Driving:
        """The driving of all robots, less the steps that ended in a collision: those show the wall."""
        free = (self.outcome[self.run] != Outcome.COLLISION) | (self.step < self.length[self.run])
        return Driving.joined([self.driving(robot).where(free) for robot in range(len(self.commands))])


class Rollout:
    """A batch of runs, advanced together. A run leaves the batch when it ends.

    `noise` is the spread of the noise added to our turn rate, one number or one for each run. A run fails where its
    clearance is under `margin`. `opponents` gives the other robots' commands, by default from the task's own rule.
    """

    def __init__(
        self,
        task: "Task",
        dynamics: Dynamics,
        start: State,
        chance: Chance,
        noise: Tensor | float = 0.0,
        margin: float = 0.0,
        opponents: Callable[[State], list[Tensor]] | None = None,
    ) -> None:
        self.task, self.dynamics, self.chance, self.margin = task, dynamics, chance, margin
        self.opponents = opponents or task.opponent_commands
        spread = torch.as_tensor(noise).expand(start.size)
        self.noise = torch.stack([torch.zeros_like(spread), spread]) if spread.any() else None
        self.runs = torch.arange(start.size)
        self.state = task.begin(dynamics.reset(start))
        self.measured = self._measure(self.state, self.state.robot)
        """What a driver may know: measured motion, and our pending commands as they were chosen, without noise."""
        self.steps = self.total_steps = 0
        self.outcome = torch.full((start.size,), Outcome.UNFINISHED)
        self.length = torch.zeros(start.size, dtype=torch.long)
        self.reached = [(self.runs, self.state, self.measured)]
        """For each moment: the runs that got there, their true state and their measured state."""
        self._sent: list[tuple[Tensor, list[Tensor]]] = []

    def _measure(self, state: State, chosen: Robot) -> State:
        robots = self.dynamics.measure(state.robots, self.runs)
        if self.noise is not None:
            robots = (robots[0]._replace(pending=chosen.pending), *robots[1:])
        return state if robots is state.robots else state._replace(robots=robots)

    def step(self, command: Tensor) -> None:
        """Send our robots their commands [2, B] and advance one control step."""
        task, before, runs, chosen = self.task, self.state, self.runs, self.measured.robot.after_sending(command)
        if self.noise is not None:
            command = command + pick(self.noise, runs) * self.chance.normal(len(runs))
        commands = [command, *self.opponents(before)]
        state = before._replace(
            robots=self.dynamics.advance(before.robots, commands, runs),
            memory=task.remember(before),
            time=before.time + task.robot.period,
        )
        self.state, self.measured = state, self._measure(state, chosen)
        self.steps += 1
        self.total_steps += len(runs)
        self.reached.append((runs, state, self.measured))
        self._sent.append((runs, commands))

        collided, touched = ~(task.clearance(state) >= self.margin), self.dynamics.contacts(runs)
        collided = collided if touched is None else collided | touched
        succeeded = task.succeeded(state)
        ended = collided | succeeded | task.time_is_up(state, self.steps)
        if ended.any():
            outcome = torch.where(collided, Outcome.COLLISION, torch.where(succeeded, Outcome.SUCCESS, Outcome.TIMEOUT))
            self.outcome[runs] = outcome * ended
            self.length[runs] = self.steps
            going = (~ended).nonzero()[:, 0]
            exact = self.measured is state
            self.runs, self.state = runs[going], state.take(going)
            self.measured = self.state if exact else self.measured.take(going)

    def run(self, driver: Driver, budget: float = math.inf, steps: float = math.inf) -> "Rollout":
        """Drive until every run has ended, or stop short at `steps` steps or at `budget` steps of all runs together."""
        while len(self.runs) and self.total_steps + len(self.runs) <= budget and self.steps < steps:
            self.step(driver(self.measured, self.steps, self.runs))
        self.length[self.runs] = self.steps
        return self

    def trace(self) -> Trace:
        runs, truths, measured = zip(*self.reached)
        first_row = (self.length + 1).cumsum(0) - self.length - 1
        step = torch.cat([torch.full_like(each, step) for step, each in enumerate(runs)])
        order = (first_row[torch.cat(runs)] + step).argsort()
        commands = torch.zeros(len(truths[0].robots), 2, len(step))
        for moment, (each, sent) in enumerate(self._sent):
            commands[..., first_row[each] + moment] = torch.stack(sent)
        truth, seen = (join(states).with_history(0).take(order) for states in (truths, measured))
        return Trace(
            truth,
            seen,
            commands,
            torch.cat(runs)[order],
            step[order],
            self.outcome,
            self.length,
            self.task.robot.period,
        )
