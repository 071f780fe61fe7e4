"""Drives rollouts as a robot is driven: through one pilot for each run."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.robot import RobotSettings
from robolearn.control.controller import Controller
from robolearn.control.policy import Decided, Policy
from robolearn.control.rollout import Rollout
from robolearn.evaluation.instruments import Instruments, Sensed
from robolearn.evaluation.opponents import EARLY, Guess, values_in
from robolearn.robot.state import State
from robolearn.runtime.arrays import Array
from robolearn.runtime.pilot import Pilot
from robolearn.runtime.status import Command, Status
from robolearn.tasks.scenario import Scenario

TIMED_STEPS = 5000


class Glimpse(NamedTuple):
    """One step of the first run, for a spectator."""

    pilot: Pilot
    controller: Controller
    measured: State
    decided: Decided | None  # None if the pilot stopped the robot without asking the policy
    status: str


Spectator = Callable[[Glimpse], None]


class LoopDriver:
    """Gives each pilot what its robot's sensors would. Their requests go to the policy in one batch."""

    def __init__(
        self,
        policy: Policy,
        scenario: Scenario,
        rollout: Rollout,
        robots: Sequence[RobotSettings],
        spectator: Spectator | None = None,
    ) -> None:
        self._policy = policy
        self._scenario = scenario
        self._rollout = rollout
        self._spectator = spectator
        self._instruments = [Instruments(scenario, robot, rollout.dynamics, run) for run, robot in enumerate(robots)]
        self.pilots = [policy.pilot() for _ in robots]
        self._mappers = []
        for run, pilot in enumerate(self.pilots):
            start = rollout.state.single(run)
            scenario.prepare(pilot, start)
            self._mappers.append(scenario.mapper(pilot, start))
        self._contexts = rollout.state.context.T.tolist()
        self._early_step = scenario.task.robot.steps(EARLY)
        self._early_estimates: dict[int, dict[str, float]] = {}  # of the hidden context, by run
        self.statuses = [str(Status.DRIVING)] * len(robots)
        self.seconds: deque[float] = deque(maxlen=TIMED_STEPS)
        """How long the latest steps took."""

    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        motions = torch.stack([robot.motion for robot in measured.robots]).permute(2, 0, 1).numpy()
        going = runs.tolist()
        sensed = [self._sensed(run, place, step, motions[place]) for place, run in enumerate(going)]
        loops = [self.pilots[run].loop for run in going]

        started = time.perf_counter()
        answers = [loop.request(*arguments) for loop, arguments in zip(loops, sensed)]
        requests = [answer for answer in answers if not isinstance(answer, Command)]
        replies = iter(self._policy.run(requests) if requests else ())
        commands = [
            answer if isinstance(answer, Command) else loop.finish(next(replies))
            for loop, answer in zip(loops, answers)
        ]
        self.seconds.append(time.perf_counter() - started)

        for run, command in zip(going, commands):
            self.statuses[run] = command.status
            self._instruments[run].last_command = (command.v, command.w)
            if step == self._early_step and (report := self.pilots[run].opponent):
                self._early_estimates[run] = values_in(report)
        if self._spectator is not None:
            decided = self._policy.latest if requests else None
            self._spectator(Glimpse(self.pilots[0], self._policy.controller, measured, decided, self.statuses[0]))
        return torch.tensor([(command.v, command.w) for command in commands]).T

    def guesses(self) -> list[Guess]:
        """What each pilot has made of the hidden context, if the task has one."""
        guesses = []
        for run, (pilot, context) in enumerate(zip(self.pilots, self._contexts)):
            if (report := pilot.opponent) is not None:
                final = values_in(report)
                guesses.append(Guess(dict(zip(report, context)), self._early_estimates.get(run, final), final))
        return guesses

    def _sensed(self, run: int, place: int, step: int, motions: Array) -> Sensed:
        """For a `run` that has this `place` in the batch."""
        truth = self._rollout.state.single(place) if self._scenario.lidar else None
        if truth is not None and (mapper := self._mappers[run]) is not None:
            mapper(truth)
        return self._instruments[run].sensed(step, motions, truth)
