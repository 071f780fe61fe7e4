"""The controller (candidates, critics, recovery), its ONNX graph, and the rollout loop."""
