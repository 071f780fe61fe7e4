"""Names what is wrong with a task before any time is spent on it."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from robolearn.errors import RobolearnError
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Box, Disc
from robolearn.robot.state import State
from robolearn.tasks.base import Task
from robolearn.tasks.loading import described

COUNT = 101  # a prime, so that a transposed tensor cannot pass for a right one
MOST_ACTIONS = 500
MOST_TERMINAL = 0.8  # of the starts; fewer are drawn again


def check_task(task: Task) -> None:
    """Raise `RobolearnError` for the first wrong shape, NaN, or if nearly all starts are terminal."""
    name = type(task).__name__

    def require(condition: Any, method: str, fault: str) -> None:
        if not condition:
            raise RobolearnError(f"{name}.{method}() {fault}")

    def call(method: str, *arguments: Any) -> Any:
        function: Callable[..., Any] = getattr(task, method)
        try:
            return function(*arguments)
        except RobolearnError:
            raise
        except Exception as error:
            raise RobolearnError(f"{name}.{method}() raised {described(error)}") from error

    def check_tensor(value: Any, method: str, dimensions: int, kind: torch.dtype = torch.float32) -> None:
        require(isinstance(value, Tensor), method, f"must give tensors, not {type(value).__name__}")
        shapes = "[B]" if dimensions == 1 else "[B] or [N, B]"
        fits = 1 <= value.ndim <= dimensions and value.shape[-1] == COUNT
        require(fits, method, f"gave shape {list(value.shape)} for B = {COUNT} states, where {shapes} is needed")
        require(value.dtype == kind, method, f"gave {value.dtype}, where {kind} is needed")
        require(value.isfinite().all(), method, "gave NaN or infinity")

    def checked_states(method: str) -> State | None:
        state = call(method, COUNT, Chance("check"))
        if state is None and method != "starts":
            return None
        require(isinstance(state, State), method, "must return a State, such as State.of(Robot.at(x, y, yaw))")
        for tensor in state.tensors():
            check_tensor(tensor, method, 3)
        state = call("begin", state)
        check_tensor(call("succeeded", state), "succeeded", 1, torch.bool)
        check_tensor(call("clearance", state), "clearance", 1)
        memory = call("remember", state)
        check_tensor(memory, "remember", 2)
        require(
            memory.shape == state.memory.shape,
            "remember",
            f"must give shape [{len(state.memory)}, B], one row for each number of initial_memory",
        )
        commands = call("opponent_commands", state)
        require(len(commands) == len(state.robots) - 1, "opponent_commands", "must give one for each robot but ours")
        if method == "starts":
            for ended, how in ((task.succeeded(state), "in the target"), (task.clearance(state) < 0, "in collision")):
                require(
                    ended.float().mean() < MOST_TERMINAL,
                    method,
                    f"gave {int(ended.sum())} of {COUNT} states that are already {how}",
                )
        features = call("features", state)
        require(isinstance(features, list | tuple) and features, "features", "must return a list of tensors")
        for feature in features:
            check_tensor(feature, "features", 2)
        return state

    actions = call("actions")
    pairs = isinstance(actions, list | tuple) and all(isinstance(a, list | tuple) and len(a) == 2 for a in actions)
    require(pairs and 2 <= len(actions) <= MOST_ACTIONS, "actions", f"must return 2 to {MOST_ACTIONS} pairs (v, w)")
    require(torch.tensor(actions, dtype=torch.float32).isfinite().all(), "actions", "gave NaN or infinity")
    require(all(isinstance(shape, Box | Disc) for shape in call("obstacles")), "obstacles", "must return Box and Disc")
    checked_states("starts")
    checked_states("scattered")
    if (targets := checked_states("targets")) is not None:
        require(task.succeeded(targets).any(), "targets", "gave no state for which succeeded() is true")
