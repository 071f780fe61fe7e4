"""Opens an export: its `Spec`, its policy as an ONNX graph, and the map that it may hold."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from .arrays import Grid
from .exchange import Movers, Reply, Request
from .options import MAX_AGE
from .pilot import Pilot
from .spec import Spec

GRAPH = "controller.onnx"
GRAPH_ALONE = "alone.onnx"  # a navigator's for steps without movers, which is quicker
SPEC = "controller.json"
MAP = "map.npz"


class Graph:
    """An ONNX graph, run by onnxruntime on one core."""

    def __init__(self, graph: bytes) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # which it reads on import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3  # errors only
        options.enable_mem_reuse = False
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, request: Request[Grid]) -> Reply[Grid]:
        arrays = request.named()
        outputs = self._session.run(None, {name: arrays[name][None] for name in self._inputs})
        return Reply.from_named({name: output.squeeze(0) for name, output in zip(self._outputs, outputs)})


class GraphPolicy:
    """The policy of the export in a `folder`."""

    def __init__(self, folder: Path, spec: Spec) -> None:
        self._graph = Graph((folder / GRAPH).read_bytes())
        self._alone = Graph((folder / GRAPH_ALONE).read_bytes()) if spec.navigation else self._graph

    def __call__(self, request: Request[Grid]) -> Reply[Grid]:
        fields = request.fields
        if fields is None or fields.movers is None or not (count := int(Movers(fields.movers).present.sum())):
            return self._alone(request)
        return self._graph(replace(request, fields=replace(fields, movers=fields.movers[:, :count].copy())))


def open_export(folder: Path, max_age: float = MAX_AGE, adapts: bool = True) -> Pilot:
    """The pilot of an export whose checksums have been checked."""
    spec = Spec.from_json((folder / SPEC).read_bytes())
    pilot = Pilot(spec, GraphPolicy(folder, spec), max_age, adapts)
    if spec.has_map:
        with np.load(folder / MAP, allow_pickle=False) as stored:
            pilot.set_map(stored["free"], float(stored["resolution"]), stored["origin"].tolist())
    return pilot
