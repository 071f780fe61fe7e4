"""The controller as one ONNX graph, exported from the same torch code that `drive` runs."""

import contextlib
import io
import logging
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from robolearn.control.controller import Belief, Controller
from robolearn.errors import RobolearnError, require_extra
from robolearn.models.networks import Mlp
from robolearn.robot.state import Robot, State
from robolearn.tasks.navigate import Navigate
from robolearn.tasks.terrain import Terrain

OPSET = 18


class FloatBounds(torch.overrides.TorchFunctionMode):
    """Turns `clamp(0, 0.5)` into `clamp(0.0, 0.5)`. torch's exporter fails on the first, and tasks are full of it."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in ("clamp", "clip") and args[0].is_floating_point():
            args = [float(each) if isinstance(each, int) else each for each in args]
        return func(*args, **(kwargs or {}))


class Step(nn.Module):
    """One decision for one robot. All that the controller remembers goes out as `carry` and comes back in."""

    def __init__(self, controller: Controller, example: State) -> None:
        super().__init__()
        self.controller = controller
        belief = controller.begin(example)
        self.shapes = [tensor.shape for tensor in self._remembered(belief)]

    def _remembered(self, belief: Belief) -> list[Tensor]:
        """The runtime relies on the watch coming first, and our own pending commands last."""
        return [belief.watch, belief.state.memory, *(robot.pending for robot in reversed(belief.state.robots))]

    def carry(self, belief: Belief) -> Tensor:
        return torch.cat([tensor.flatten() for tensor in self._remembered(belief) if tensor.numel()])

    def forward(
        self,
        motion: Tensor,
        context: Tensor,
        carry: Tensor,
        first: Tensor,
        terrain: tuple[Tensor, Tensor, Tensor] | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """From `motion` [R, 5], `context` [Q + 1] and `carry`, to the command [2], the next carry, and flags [3].

        The context has one number to spare, as ONNX has no use for empty inputs. `first` [1] says that an episode
        begins, so that `carry` means nothing yet. The flags are: in the target, escaping, and steps without progress.
        """
        controller = self.controller
        if terrain is not None:
            assert isinstance(controller.task, Navigate)
            controller.task.terrain = Terrain(*terrain)  # the map is an input, so that the goal can change
        nothing = torch.zeros(0, 1)
        robots = tuple(
            Robot(table[0], table[1], table[2], table[3:], nothing.reshape(0, 2, 1))
            for table in motion[..., None].unbind(0)
        )
        measured = State(robots, context[:-1, None], nothing)
        carry = torch.where(first > 0, self.carry(controller.begin(measured)), carry)
        parts = iter(carry.split_with_sizes([shape.numel() for shape in self.shapes if shape.numel()]))
        watch, memory, *pendings = (
            next(parts).reshape(shape) if shape.numel() else torch.zeros(shape) for shape in self.shapes
        )
        robots = tuple(robot._replace(pending=pending) for robot, pending in zip(robots, reversed(pendings)))
        state = State(robots, measured.context, memory)
        with FloatBounds():
            decision = controller.decide(Belief(state, watch))
            flags = torch.cat(
                [controller.task.succeeded(state).float(), decision.escaping.float(), decision.belief.watch[1]]
            )
        return decision.command[:, 0], self.carry(decision.belief), flags


def onnx_bytes(controller: Controller, example: State) -> tuple[bytes, int]:
    """The graph, and the length of its carry. `example` is a single state of the controller's task.

    The controller is not fit for further use, so load one for the purpose.
    """
    require_extra("export", "onnx", "onnxscript", "onnxruntime")
    import onnx

    for network in controller.modules():
        if isinstance(network, Mlp):
            network.fold_scalers()
    step = Step(controller, example).eval()
    inputs: dict[str, Any] = {
        "motion": torch.stack([robot.motion[:, 0] for robot in example.robots]),
        "context": torch.cat([example.context[:, 0], torch.zeros(1)]),
        "carry": step.carry(controller.begin(example)),
        "first": torch.ones(1),
    }
    shapes: dict[str, Any] = dict.fromkeys(inputs)
    names = list(inputs)
    if isinstance(controller.task, Navigate):
        grid = {2: torch.export.Dim.DYNAMIC, 3: torch.export.Dim.DYNAMIC}
        inputs["terrain"], shapes["terrain"] = (
            tuple(each.clone() for each in controller.task.terrain[:3]),
            (grid, grid, None),
        )
        names += Terrain._fields[:3]
    step(**inputs)  # fills the task's cached tensors, which must not be made while tracing
    logging.getLogger("torch").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            outputs = ["command", "next_carry", "flags"]
            program = torch.onnx.export(
                step,
                (),
                kwargs=inputs,
                input_names=names,
                output_names=outputs,
                dynamic_shapes=shapes,
                opset_version=OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise RobolearnError(
            f"the task cannot be exported; it must use torch operations and never branch on a tensor: {cause}"
        ) from error
    assert program is not None
    model = program.model_proto
    annotated: tuple[Any, ...] = (
        model,
        model.graph,
        *model.graph.node,
        *model.graph.input,
        *model.graph.output,
        *model.graph.value_info,
        *model.graph.initializer,
    )
    for part in annotated:
        del part.metadata_props[:]  # stack traces, with this machine's paths
    onnx.checker.check_model(model)
    return model.SerializeToString(), len(inputs["carry"])
