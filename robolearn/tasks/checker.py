"""Names what is wrong with a task before any time is spent on it."""

import math
from collections.abc import Callable, Mapping
from typing import ParamSpec, TypeVar

import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.robot.scenery import Box, Disc
from robolearn.robot.state import State
from robolearn.runtime.errors import RobolearnError
from robolearn.tasks.base import Task
from robolearn.tasks.loading import described

COUNT = 101  # a prime, so that a transposed tensor cannot pass for a right one
MOST_ACTIONS = 500
MOST_HYPOTHESES = 10_000
MOST_TERMINAL = 0.8  # of the starts; fewer are drawn again

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def check_task(task: Task) -> None:
    """Raise `RobolearnError` for the first wrong shape, NaN, or if nearly all starts are terminal."""
    checker = _Checker(task)
    checker.check_actions()
    shapes = checker.call("obstacles", task.obstacles)
    checker.require(all(isinstance(shape, Box | Disc) for shape in shapes), "obstacles", "must return Box and Disc")

    starts = checker.checked_states("starts", checker.call("starts", task.starts, COUNT, Chance("check")))
    for ended, how in ((task.succeeded(starts), "in the target"), (task.clearance(starts) < 0, "in collision")):
        fault = f"gave {int(ended.sum())} of {COUNT} states that are already {how}"
        checker.require(ended.float().mean() < MOST_TERMINAL, "starts", fault)
    checker.check_hidden_context(starts)

    if (scattered := checker.call("scattered", task.scattered, COUNT, Chance("check"))) is not None:
        checker.checked_states("scattered", scattered)
    if (targets := checker.call("targets", task.targets, COUNT, Chance("check"))) is not None:
        succeeds = task.succeeded(checker.checked_states("targets", targets))
        checker.require(succeeds.any(), "targets", "gave no state for which succeeded() is true")


class _Checker:
    """Calls a task's methods, and words their faults. `method` is always the name of the one at fault."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def fault(self, method: str, fault: str) -> RobolearnError:
        return RobolearnError(f"{type(self.task).__name__}.{method}() {fault}")

    def require(self, condition: object, method: str, fault: str) -> None:
        if not condition:
            raise self.fault(method, fault)

    def call(
        self, method: str, function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        try:
            return function(*args, **kwargs)
        except RobolearnError:
            raise
        except Exception as error:
            raise self.fault(method, f"raised {described(error)}") from error

    def check_tensor(self, value: object, method: str, dimensions: int, kind: torch.dtype = torch.float32) -> None:
        if not isinstance(value, Tensor):
            raise self.fault(method, f"must give tensors, not {type(value).__name__}")
        shapes = "[B]" if dimensions == 1 else "[B] or [N, B]"
        fits = 1 <= value.ndim <= dimensions and value.shape[-1] == COUNT
        self.require(fits, method, f"gave shape {list(value.shape)} for B = {COUNT} states, where {shapes} is needed")
        self.require(value.dtype == kind, method, f"gave {value.dtype}, where {kind} is needed")
        self.require(value.isfinite().all(), method, "gave NaN or infinity")

    def check_actions(self) -> None:
        actions = self.call("actions", self.task.actions)
        is_list = isinstance(actions, list | tuple) and 2 <= len(actions) <= MOST_ACTIONS
        are_pairs = is_list and all(isinstance(action, list | tuple) and len(action) == 2 for action in actions)
        self.require(are_pairs, "actions", f"must return 2 to {MOST_ACTIONS} pairs (v, w)")
        self.require(torch.tensor(actions, dtype=torch.float32).isfinite().all(), "actions", "gave NaN or infinity")

    def check_hidden_context(self, state: State) -> None:
        method = "hidden_context"
        hidden = self.call(method, self.task.hidden_context)
        self.require(isinstance(hidden, Mapping), method, "must return a dict from names to lists of values")
        if not hidden:
            return
        self.require(state.others, method, "needs another robot, whose motion shows the context")
        self.require(
            len(hidden) == len(state.context), method, f"must name all {len(state.context)} rows of the context"
        )
        tables = [self.call(method, torch.tensor, values, dtype=torch.float32) for values in hidden.values()]
        are_lists = all(table.ndim == 1 and table.isfinite().all() for table in tables)
        self.require(are_lists, method, "must give a list of finite numbers for each name")
        count = math.prod(map(len, tables))
        self.require(0 < count <= MOST_HYPOTHESES, method, f"gave {count} combinations, not 1 to {MOST_HYPOTHESES}")

    def checked_states(self, method: str, given: object) -> State:
        """The states that a method has `given`, begun, once every rule has been tried on them."""
        task = self.task
        if not isinstance(given, State):
            raise self.fault(method, "must return a State, such as State.of(Robot.at(x, y, yaw))")
        for tensor in given.tensors():
            self.check_tensor(tensor, method, 3)
        state = self.call("begin", task.begin, given)
        self.check_tensor(self.call("succeeded", task.succeeded, state), "succeeded", 1, torch.bool)
        self.check_tensor(self.call("clearance", task.clearance, state), "clearance", 1)

        memory = self.call("remember", task.remember, state)
        self.check_tensor(memory, "remember", 2)
        fault = f"must give shape [{len(state.memory)}, B], one row for each number of initial_memory"
        self.require(memory.shape == state.memory.shape, "remember", fault)

        commands = self.call("opponent_commands", task.opponent_commands, state)
        self.require(len(commands) == len(state.others), "opponent_commands", "must give one for each robot but ours")

        features = self.call("features", task.features, state)
        self.require(isinstance(features, list | tuple) and features, "features", "must return a list of tensors")
        for feature in features:
            self.check_tensor(feature, "features", 2)
        return state
