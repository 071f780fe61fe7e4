"""Drives rollouts with a controller, from measurements alone."""

import time
from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor

from robolearn.control.controller import Belief, Controller, Decision
from robolearn.robot.state import State, pick

Spectator = Callable[[Controller, State, Decision], None]
"""Is shown the controller, the state as it believed it to be, and what it decided."""


class Pilot:
    """A driver that carries the controller's belief from one step to the next."""

    belief: Belief
    runs: Tensor

    def __init__(self, controller: Controller, spectator: Spectator | None = None) -> None:
        self.controller, self.spectator = controller, spectator
        self.seconds: deque[float] = deque(maxlen=1000)
        """How long the latest decisions took."""

    @torch.inference_mode()
    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        started = time.perf_counter()
        if step == 0:
            belief = self.controller.begin(measured)
        else:
            if len(runs) < len(self.runs):
                going = torch.searchsorted(self.runs, runs)
                self.belief = Belief(self.belief.state.take(going), pick(self.belief.watch, going))
            belief = self.controller.perceive(self.belief, measured)
        decision = self.controller.decide(belief)
        self.belief, self.runs = decision.belief, runs
        self.seconds.append(time.perf_counter() - started)
        if self.spectator is not None:
            self.spectator(self.controller, belief.state, decision)
        return decision.command
