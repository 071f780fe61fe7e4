"""Makes an ONNX graph's arithmetic with constants quicker, and leaves its results as they are.

onnxruntime combines a tensor with a single number one row at a time, unless both have the same number of axes. Our
last axis is the batch, of which a robot has one, so each row would be a single element.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnx import GraphProto

ELEMENTWISE = (
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Pow",
    "Min",
    "Max",
    "Where",
    "Greater",
    "GreaterOrEqual",
    "Less",
    "LessOrEqual",
)


def match_ranks(graph: "GraphProto") -> None:
    """Give each constant of an elementwise operation as many axes as its result has."""
    constants = {constant.name: constant for constant in graph.initializer}
    ranks = {value.name: len(value.type.tensor_type.shape.dim) for value in graph.value_info}
    for node in graph.node:
        if node.op_type not in ELEMENTWISE:
            continue
        (result,) = node.output
        rank = ranks.get(result, 0)
        for place, name in enumerate(node.input):
            if name not in constants or len(constants[name].dims) >= rank:
                continue
            lifted_name = f"{name}/{rank}"
            node.input[place] = lifted_name
            if lifted_name not in constants:
                lifted = graph.initializer.add()
                constants[lifted_name] = lifted
                lifted.CopyFrom(constants[name])
                lifted.name = lifted_name
                lifted.dims[:] = [1] * (rank - len(lifted.dims)) + list(lifted.dims)

    used = {name for node in graph.node for name in node.input} | {output.name for output in graph.output}
    for name in constants.keys() - used:
        graph.initializer.remove(constants[name])
