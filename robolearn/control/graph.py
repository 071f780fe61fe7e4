"""The policy as one ONNX graph, exported from the same torch code that `drive` runs."""

import contextlib
import io
import logging
import warnings
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn

from robolearn.control.broadcasts import match_ranks
from robolearn.control.policy import Policy, batched
from robolearn.models.networks import Mlp
from robolearn.runtime.arrays import Grid
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.exchange import Request

OPSET = 18


class FloatBounds(torch.overrides.TorchFunctionMode):
    """Turns `clamp(0, 0.5)` into `clamp(0.0, 0.5)`. torch's exporter fails on the first, and tasks are full of it."""

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        if getattr(func, "__name__", "") in ("clamp", "clip"):
            clamped, *bounds = args
            if isinstance(clamped, Tensor) and clamped.is_floating_point():
                args = [clamped, *(float(bound) if isinstance(bound, int) else bound for bound in bounds)]
        return func(*args, **(kwargs or {}))


class Graph(nn.Module):
    """The policy as a module, from a request's named tensors to a reply's."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        setup = policy.controller.setup
        self.policy = policy
        self.parts = nn.ModuleList([setup.projection, *(each for each in setup.networks if each is not None)])

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        with FloatBounds():
            return self.policy.reply(self.policy.decide(Request.from_named(inputs))).named()


def onnx_graphs(policy: Policy, examples: Sequence[Request[Grid]]) -> list[bytes]:
    """The policy's graph for requests like each of the `examples`. Its networks are not fit for further training."""
    graph = Graph(policy).eval()
    for network in graph.modules():
        if isinstance(network, Mlp):
            network.fold_scalers()
    return [_traced(graph, example) for example in examples]


def _axes_of_any_size(name: str) -> list[int]:
    """Of a batched input: a grid's rows and columns, and the number of movers."""
    if name.endswith("_grid"):
        return [1, 2]
    return [2] if name == "movers" else []


def _traced(graph: Graph, example: Request[Grid]) -> bytes:
    import onnx

    inputs = {name: tensor.clone() for name, tensor in batched([example]).items()}
    shapes = {name: dict.fromkeys(_axes_of_any_size(name), torch.export.Dim.DYNAMIC) for name in inputs}
    outputs = graph(inputs)  # this also fills the task's cached tensors, which must not be made while tracing
    logging.getLogger("torch").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program = torch.onnx.export(
                graph,
                (),
                kwargs={"inputs": inputs},
                input_names=list(inputs),
                output_names=list(outputs),
                dynamic_shapes={"inputs": shapes},
                opset_version=OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause, *_ = str(error.__cause__ or error).strip().splitlines()
        raise RobolearnError(
            f"the task cannot be exported; it must use torch operations and never branch on a tensor: {cause}"
        ) from error
    assert program is not None
    model = program.model_proto
    body = model.graph
    match_ranks(body)
    for parts in ([model], [body], body.node, body.input, body.output, body.value_info, body.initializer):
        for part in parts:
            del part.metadata_props[:]  # stack traces, with this machine's paths
    onnx.checker.check_model(model)
    return model.SerializeToString()
