"""Learn a controller for a wheeled robot from a few minutes of driving.

The verbs are in `robolearn.api`. What a task of your own needs is here, and is imported on first use, so that the
commands can answer --help without waiting for torch.
"""

import importlib
from typing import Any

_HOMES = {
    "Area": "robot.scenery",
    "Box": "robot.scenery",
    "Disc": "robot.scenery",
    "Chance": "robot.chance",
    "Robot": "robot.state",
    "State": "robot.state",
    "wrap": "robot.state",
    "Task": "tasks.base",
    "RobolearnError": "runtime.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'robolearn' has no attribute '{name}'")
    return getattr(importlib.import_module(f"robolearn.{_HOMES[name]}"), name)
