import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from robolearn.control.broadcasts import match_ranks

MODEL = """
<ir_version: 10, opset_import: ["": 18]>
g (float[3, 2, 1] x) => (float[3, 2, 1] y) {
    less = Sub(x, half)
    scaled = Mul(less, pair)
    y = Clip(scaled, half)
}
"""


def test_constants_get_the_rank_of_their_results_and_nothing_else_changes():
    model = onnx.parser.parse_model(MODEL)
    constants = {"half": np.array(0.5, np.float32), "pair": np.array([[2], [3]], np.float32)}
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    model = onnx.shape_inference.infer_shapes(model)
    match_ranks(model.graph)

    assert sorted(list(each.dims) for each in model.graph.initializer) == [[], [1, 1, 1], [1, 2, 1]]
    x = np.arange(6, dtype=np.float32).reshape(3, 2, 1)
    (y,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})
    assert np.array_equal(y, ((x - 0.5) * constants["pair"]).clip(0.5))
