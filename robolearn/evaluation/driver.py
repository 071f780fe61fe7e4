"""Drives rollouts as a robot is driven: through one control loop for each run."""

import time
from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor

from robolearn.control.controller import Controller, Decision
from robolearn.control.policy import Policy
from robolearn.robot.state import State
from robolearn.runtime.loop import Command
from robolearn.tasks.scenario import Scenario

Spectator = Callable[[Controller, State, tuple[State, Decision] | None], None]
"""Is shown the controller, the measured state, and the policy's state and decision unless the loop stopped."""


class LoopDriver:
    """The loops' requests go to the policy in one batch."""

    def __init__(self, policy: Policy, scenario: Scenario, start: State, spectator: Spectator | None = None) -> None:
        self.policy, self.spectator = policy, spectator
        self.loops = [policy.loop() for _ in range(start.size)]
        for run, loop in enumerate(self.loops):
            scenario.prepare(loop, start.take(torch.tensor([run])))
        self.seconds: deque[float] = deque(maxlen=1000)
        """How long the latest steps took."""

    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        motions = torch.stack([robot.motion for robot in measured.robots]).permute(2, 0, 1).numpy()
        started, loops = time.perf_counter(), [self.loops[run] for run in runs.tolist()]
        requests = [loop.request(motion) for loop, motion in zip(loops, motions)]
        asked = [each for each in requests if not isinstance(each, Command)]
        replies = iter(self.policy.run(asked) if asked else ())
        commands = [
            each if isinstance(each, Command) else loop.finish(next(replies)) for loop, each in zip(loops, requests)
        ]
        self.seconds.append(time.perf_counter() - started)
        if self.spectator is not None:
            self.spectator(self.policy.controller, measured, self.policy.latest if asked else None)
        return torch.tensor([command[:2] for command in commands]).T
