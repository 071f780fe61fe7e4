"""Brings the stored settings of an older training run up to date."""

from collections.abc import Mapping

from robolearn.config.schema import Plain

REVERSE = [[-0.2, 0.0]]
FINE_ACTIONS = [[1.0, -0.045], [1.0, 0.045], [-0.5, 0.0]]


def migrate(values: Mapping[str, Plain], version: int) -> None:
    """Change `values`, which a run of this format `version` stored, into those of the present format."""
    task = values["task"]
    if version < 2:
        _from_steps_to_seconds(task, "hold")
        _from_steps_to_seconds(task, "lookahead")
        _from_steps_to_seconds(values["method"], "lookahead")
        # V was learned without these, and might stall against the braking check.
        task.update(spread=0.0, smoothness=0.0, braking=False)
    if version < 3 and task["name"] == "navigate" and not task["source"]:
        task["extra_actions"] = REVERSE + FINE_ACTIONS if task.pop("fine_actions", False) else REVERSE
    if version < 3:  # `paper` was the usual recipe without rounds, so V has the usual inputs
        values["method"]["name"] = "refined"


def _from_steps_to_seconds(group: Plain, key: str) -> None:
    """Format 1 counted time in steps of 0.1 s."""
    steps = group.pop(key)
    group[f"{key}_time"] = steps and steps / 10
