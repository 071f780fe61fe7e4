"""A decision as something to draw: each action's path, coloured by the value of its successor."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import ImageColor

from robolearn.control.controller import TIER, Controller, Decision
from robolearn.report import palette
from robolearn.robot.state import State

STEPS = 11  # longer than the controller looks ahead, or the robot would hide the paths
RULED_OUT = ImageColor.getrgb("#f0b9b5")


class Candidates(NamedTuple):
    paths: NDArray[np.float32]  # [A, STEPS, 2] sorted so that the chosen one is last
    colours: NDArray[np.float64]  # [A, 3] from 0 to 255
    value: float
    escaping: bool


def candidates(controller: Controller, state: State, decision: Decision) -> Candidates:
    """For a single run. Colours span the values at hand; actions that fail or are not allowed are pale red."""
    commands = controller.task.commands
    robot, points = state.repeated(commands.shape[1]).robot, []
    for _ in range(STEPS):
        robot = controller.projection.forward(robot, commands)
        points.append(torch.stack([robot.x, robot.y], 1))
    value, safe = decision.outlook.value[:, 0], decision.outlook.tier[:, 0] > -TIER / 2
    low, high = value[safe].aminmax() if safe.any() else value.aminmax()
    colours = palette.by_rank(((value - low + 1e-6) / (high - low + 1e-6)).numpy())
    colours[~safe.numpy()] = RULED_OUT
    chosen = (commands == decision.command).all(0)
    order = (decision.outlook.rank[:, 0] + 100 * TIER * chosen).argsort().numpy()
    return Candidates(
        torch.stack(points, 1).numpy()[order], colours[order], float(value[order[-1]]), bool(decision.escaping)
    )
