"""The greedy controller, the rollout loop, evaluation and the exported runtime."""
