"""The controller as a function of plain arrays, which is how the control loop calls it and what is exported."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from robolearn.control.controller import Controller, Decision
from robolearn.control.recovery import Recovery
from robolearn.robot.state import Robot, State
from robolearn.runtime.loop import MAX_AGE, ControlLoop, Reply, Request


class Policy(nn.Module):
    """One decision for each of B control loops."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self.latest: tuple[State, Decision] | None = None

    def forward(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """From `ControlLoop.request`'s arrays, each with B in front, to commands [B, R, 2], carry and flags [B, 3].

        The carry is recovery's timer and the task's memory. The flags are: in the target, escaping, and steps without
        progress. ONNX has no use for empty inputs, so the context and the history each have an entry to spare.
        """
        controller, task = self.controller, self.controller.task
        motion, history, context, carry, (time, fresh_task, fresh_timer) = (
            inputs[name].movedim(0, -1) for name in ("motion", "history", "context", "carry", "episode")
        )
        robots = tuple(Robot.of(*each) for each in zip(motion.unbind(0), history[1:].unbind(1)))
        state = task.with_maps(task.begin(State(robots, context[:-1], carry[:0], time)), inputs)
        if len(state.memory):
            state = state._replace(memory=torch.where(fresh_task > 0, state.memory, carry[2:]))
        decision = controller.decide(state, torch.where(fresh_timer > 0, Recovery.new_timer(state.size), carry[:2]))
        flags = torch.stack([task.succeeded(state).float(), decision.escaping.float(), decision.timer[1]], 1)
        self.latest = state, decision
        return decision.commands.movedim(-1, 0), torch.cat([decision.timer, task.remember(state)]).T, flags

    @torch.inference_mode()
    def run(self, requests: Sequence[Request]) -> list[Reply]:
        inputs = {name: torch.from_numpy(np.stack([each[name] for each in requests])) for name in requests[0]}
        return list(zip(*(output.numpy() for output in self.forward(inputs))))

    @cached_property
    def about(self) -> dict[str, Any]:
        """What the control loop needs to know, as plain data."""
        task = self.controller.task
        example = task.begin(task.example())
        return {
            "task": task.settings.name,
            "period": task.robot.period,
            "robots": len(example.robots),
            "radius": task.robot.radius,
            "limits": dataclasses.asdict(task.limits),
            "context": example.context[:, 0].tolist(),
            "carry": 2 + len(example.memory),
            "history": self.controller.projection.history,
        }

    def loop(self, max_age: float = MAX_AGE) -> ControlLoop:
        """A new control loop around this policy."""
        return self.controller.task.loop(self.about, lambda request: self.run([request])[0], max_age)
