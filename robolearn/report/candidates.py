"""A decision as something to draw: each action's path, coloured by the value of its successor."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import ImageColor

from robolearn.control.controller import Controller, Decision
from robolearn.control.critics.base import PRIORITY_STEP
from robolearn.report import palette
from robolearn.robot.state import State

SECONDS = 1.1  # longer than the controller looks ahead, or the robot would hide the paths
RULED_OUT = ImageColor.getrgb("#f0b9b5")


class Fan(NamedTuple):
    paths: NDArray[np.float32]  # [A, T, 2] sorted so that the chosen one is last
    colours: NDArray[np.float64]  # [A, 3] from 0 to 255
    value: float
    escaping: bool


def fan_of(controller: Controller, measured: State, state: State, decision: Decision) -> Fan:
    """For a single run. Colours span the values at hand; actions that fail or are not allowed are pale red."""
    commands = controller.task.commands
    state = state._replace(robots=(state.robot.with_motion(measured.robot.motion),))  # in the world's frame
    robot, points = state.repeated(commands.shape[1]).robot, []
    for _ in range(controller.task.robot.steps(SECONDS)):
        robot = controller.projection.forward(robot, commands)
        points.append(torch.stack([robot.x, robot.y], 1))
    value, safe = decision.scores.value[:, 0], decision.scores.priority[:, 0] > -PRIORITY_STEP / 2
    low, high = value[safe].aminmax() if safe.any() else value.aminmax()
    colours = palette.by_rank(((value - low + 1e-6) / (high - low + 1e-6)).numpy())
    colours[~safe.numpy()] = RULED_OUT
    chosen = (commands == decision.commands[0]).all(0)
    order = (decision.scores.total[:, 0] + 100 * PRIORITY_STEP * chosen).argsort().numpy()
    return Fan(torch.stack(points, 1).numpy()[order], colours[order], float(value[order[-1]]), bool(decision.escaping))
