"""The controller as one ONNX graph, exported from the same torch code that `drive` runs."""

import contextlib
import io
import itertools
import logging
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, cast

import torch
from torch import Tensor

from robolearn.control.controller import Controller
from robolearn.control.policy import Policy
from robolearn.errors import RobolearnError
from robolearn.models.networks import Mlp
from robolearn.runtime.loop import Request

OPSET = 18


class FloatBounds(torch.overrides.TorchFunctionMode):
    """Turns `clamp(0, 0.5)` into `clamp(0.0, 0.5)`. torch's exporter fails on the first, and tasks are full of it."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in ("clamp", "clip") and args[0].is_floating_point():
            args = [float(each) if isinstance(each, int) else each for each in args]
        return func(*args, **(kwargs or {}))


class Graph(Policy):
    def forward(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        with FloatBounds():
            outputs = super().forward(inputs)
        self.latest = None
        return outputs


def onnx_bytes(controller: Controller, example: Request) -> bytes:
    """The policy's graph, for requests like `example`. The controller is not fit for further use."""
    import onnx

    for network in controller.modules():
        if isinstance(network, Mlp):
            network.fold_scalers()
    graph, inputs = Graph(controller).eval(), {name: torch.tensor(array[None]) for name, array in example.items()}
    any_size = {1: torch.export.Dim.DYNAMIC, 2: torch.export.Dim.DYNAMIC}
    shapes = {name: any_size if name.endswith("_grid") else None for name in inputs}
    graph(inputs)  # fills the task's cached tensors, which must not be made while tracing
    logging.getLogger("torch").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program = torch.onnx.export(
                graph,
                (),
                kwargs={"inputs": inputs},
                input_names=list(inputs),
                dynamic_shapes={"inputs": shapes},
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
    parts = (getattr(model.graph, kind) for kind in ("node", "input", "output", "value_info", "initializer"))
    for part in cast(Iterable[Any], itertools.chain([model, model.graph], *parts)):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    onnx.checker.check_model(model)
    return model.SerializeToString()
