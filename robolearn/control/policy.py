"""The controller as a function of plain arrays, which is how the control loop calls it and what is exported."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robolearn.control.controller import Controller, Decision
from robolearn.robot.state import Robot, State
from robolearn.runtime.arrays import Grid
from robolearn.runtime.estimation.opponent import hypotheses_of
from robolearn.runtime.exchange import Clock, Reply, Request
from robolearn.runtime.pilot import Pilot
from robolearn.runtime.spec import Spec


class Decided(NamedTuple):
    state: State
    decision: Decision


class Policy:
    """One decision for each of B control loops. The tensors of requests and replies have B in front.

    Unless it `adapts`, its pilots take the robot to be the model's.
    """

    def __init__(self, controller: Controller, spec: Spec, adapts: bool = True) -> None:
        self.controller = controller
        self.spec = spec
        self.adapts = adapts
        self._hypotheses = torch.from_numpy(hypotheses_of(spec.hidden_context)).float()
        self.latest: Decided | None = None
        """What `run` last decided, for pictures."""

    def pilot(self) -> Pilot:
        """A new control loop around this policy."""
        return Pilot(self.spec, self._run_one, adapts=self.adapts)

    def robots_in(self, request: Request[Tensor]) -> State:
        """The state that a request describes, without the task's memory."""
        motions = _batch_last(request.motion).unbind(0)
        pending = _batch_last(request.history)[1:].unbind(1)
        ours, *others = map(Robot.of, motions, pending)
        ours = ours._replace(condition_rows=_batch_last(request.condition))
        state = State.of(ours, *others)._replace(time=Clock(_batch_last(request.clock)).time)
        return state if request.context is None else state._replace(context=_batch_last(request.context))

    def decide(self, request: Request[Tensor]) -> Decided:
        state = self.controller.task.begin(self.robots_in(request))
        if request.memory is not None:
            begins = Clock(_batch_last(request.clock)).begins > 0
            state = state._replace(memory=torch.where(begins, state.memory, _batch_last(request.memory)))
        return Decided(state, self.controller.decide(state, _batch_last(request.timer)))

    def reply(self, decided: Decided) -> Reply[Tensor]:
        task = self.controller.task
        state, decision = decided
        arrived = task.succeeded(state).float()
        flags = [arrived, decision.escaping.float(), decision.scores.blocked.float(), task.clearance(state)]
        return Reply(
            commands=decision.commands.movedim(-1, 0),
            flags=torch.stack(flags, 1),
            timer=decision.timer.T,
            memory=task.remember(state).T if len(state.memory) else None,
            expected=self._expected_commands(state).movedim(-1, 0) if self.spec.hidden_context else None,
        )

    def _expected_commands(self, state: State) -> Tensor:
        """The other robots' commands [R - 1, 2, H, B], under each of the H hypotheses about the hidden context."""
        _, count = self._hypotheses.shape
        contexts = self._hypotheses[..., None].expand(-1, -1, state.size).flatten(1)
        commands = self.controller.setup.opponent_commands(state.repeated(count)._replace(context=contexts))
        return torch.stack(commands).unflatten(-1, (count, state.size))

    @torch.inference_mode()
    def run(self, requests: Sequence[Request[Grid]]) -> list[Reply[Grid]]:
        self.latest = self.decide(Request.from_named(batched(requests)))
        outputs = {name: tensor.numpy() for name, tensor in self.reply(self.latest).named().items()}
        return [Reply.from_named(dict(zip(outputs, arrays))) for arrays in zip(*outputs.values())]

    def _run_one(self, request: Request[Grid]) -> Reply[Grid]:
        (reply,) = self.run([request])
        return reply


def batched(requests: Sequence[Request[Grid]]) -> dict[str, Tensor]:
    """The named arrays of some requests, as tensors with the batch in front."""
    first, *others = (request.named() for request in requests)
    if not others:
        return {name: torch.from_numpy(array[None]) for name, array in first.items()}
    return {name: torch.from_numpy(np.stack([each[name] for each in (first, *others)])) for name in first}


def _batch_last(tensor: Tensor) -> Tensor:
    return tensor.movedim(0, -1)
