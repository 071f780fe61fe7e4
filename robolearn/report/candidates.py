"""A decision as something to draw: each action's path, coloured by the value of its successor."""

import math
from typing import NamedTuple

import torch
from PIL import ImageColor

from robolearn.control.critics.base import RANK_STEP
from robolearn.evaluation.driver import Glimpse
from robolearn.report import palette
from robolearn.robot.state import State
from robolearn.runtime.arrays import Array, Grid
from robolearn.runtime.motion import OURS

SECONDS = 1.1  # longer than the controller looks ahead, or the robot would hide the paths
RULED_OUT = ImageColor.getrgb("#f0b9b5")


class Fan(NamedTuple):
    paths: Grid  # [A, T, 2] sorted so that the chosen one is last
    colours: Array  # [A, 3] from 0 to 255
    value: float
    escaping: bool


def fan_of(glimpse: Glimpse) -> Fan | None:
    """None if nothing was decided. Colours span the values at hand; actions that fail or are forbidden are pale red."""
    if glimpse.decided is None:
        return None
    state, decision = glimpse.decided
    setup = glimpse.controller.setup
    commands = setup.task.commands
    in_the_world = state.robot.with_motion(glimpse.measured.robot.motion)
    robot = State.of(in_the_world).repeated(commands.shape[-1]).robot
    points = []
    for _ in range(setup.task.robot.steps(SECONDS)):
        robot = setup.projection.forward(robot, commands)
        points.append(robot.position.T)

    scores = decision.scores
    value = scores.value.flatten()
    safe = scores.rank.flatten() > -RANK_STEP / 2
    low, high = value[safe].aminmax() if safe.any() else value.aminmax()
    colours = palette.by_rank(((value - low + 1e-6) / (high - low + 1e-6)).numpy())
    colours[~safe.numpy()] = RULED_OUT
    chosen = (commands == decision.commands[OURS]).all(0)
    order = scores.total.flatten().masked_fill(chosen, math.inf).argsort().numpy()
    paths = torch.stack(points, 1).numpy()
    return Fan(paths[order], colours[order], float(value[order[-1]]), bool(decision.escaping))
