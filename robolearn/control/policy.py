"""The controller as a function of plain arrays, which is how the control loop calls it and what is exported."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from robolearn.control.controller import Controller, Decision
from robolearn.control.recovery import Recovery
from robolearn.robot.state import Robot, State
from robolearn.runtime.loop import MAX_AGE, ControlLoop, Reply, Request

GRAZE = 0.08  # metres by which a pose may overlap an obstacle, as localisation error causes, before the robot stops


class Policy(nn.Module):
    """One decision for each of B control loops."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self.latest: tuple[State, Decision] | None = None

    def forward(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """From `ControlLoop.request`'s arrays, each with B in front, to commands [B, R, 2], carry and flags [B, 4].

        The carry is recovery's timer and the task's memory. The flags are: in the target, escaping, steps without
        progress, and the clearance.

        ONNX has no use for empty inputs, so the context and the history each have an entry to spare.
        """
        controller, task = self.controller, self.controller.task
        motion, history, context, carry, condition, (time, fresh_task, fresh_timer) = (
            inputs[name].movedim(0, -1) for name in ("motion", "history", "context", "carry", "condition", "episode")
        )
        robots = tuple(Robot.of(*each) for each in zip(motion.unbind(0), history[1:].unbind(1)))
        robots = (robots[0]._replace(condition=condition), *robots[1:])
        state = task.with_maps(task.begin(State(robots, context[:-1], carry[:0], time)), inputs)
        if len(state.memory):
            state = state._replace(memory=torch.where(fresh_task > 0, state.memory, carry[2:]))
        decision = controller.decide(state, torch.where(fresh_timer > 0, Recovery.new_timer(state.size), carry[:2]))
        flags = torch.stack(
            [task.succeeded(state).float(), decision.escaping.float(), decision.timer[1], task.clearance(state)], 1
        )
        self.latest = state, decision
        return decision.commands.movedim(-1, 0), torch.cat([decision.timer, task.remember(state)]).T, flags

    @torch.inference_mode()
    def run(self, requests: Sequence[Request]) -> list[Reply]:
        inputs = {name: torch.from_numpy(_stacked([each[name] for each in requests])) for name in requests[0]}
        return list(zip(*(output.numpy() for output in self.forward(inputs))))

    @cached_property
    def about(self) -> dict[str, Any]:
        """What the control loop needs to know, as plain data."""
        task, projection = self.controller.task, self.controller.projection
        example, limits = task.begin(task.example()), dataclasses.astuple(task.limits)
        bulge = task.footprint.half_width - task.robot.half_width
        return {
            "task": task.settings.name,
            "period": task.robot.period,
            "robots": len(example.robots),
            "radius": task.robot.radius,
            "graze": bulge + (min(GRAZE, task.robot.half_width / 2) if task.brakes else GRAZE / 4),
            "brakes": task.brakes,
            "adapts": True,
            "noise": self.controller.noise,
            "area": list(task.area) if len(example.robots) == 1 else None,
            "time_limit": task.step_limit * task.robot.period,
            "limits": [limits[:2], limits[2:]],
            "largest_command": task.commands.abs().amax(1).tolist(),
            "context": example.context[:, 0].tolist(),
            "carry": 2 + len(example.memory),
            "history": projection.history,
            "delay": projection.dead_time / projection.period,
            "response": {
                name: each.tolist() for name, each in projection.response._asdict().items() if each is not None
            },
        } | task.loop_settings()

    def loop(self, max_age: float = MAX_AGE) -> ControlLoop:
        """A new control loop around this policy."""
        return self.controller.task.loop(self.about, lambda request: self.run([request])[0], max_age)


def _stacked(arrays: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    return arrays[0][None] if len(arrays) == 1 else np.stack(arrays)
