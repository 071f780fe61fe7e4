import math

import torch

from robolearn import Area, Box, Robot, State, Task


class Errand(Task):
    """Call at a shelf, which the memory notes, and then stop at one of two desks, which the context names."""

    area = Area(-2.0, 2.0, -1.5, 1.5)
    initial_memory = (0,)

    def starts(self, count, chance):
        x, y = chance.uniform(-1.6, -1.0, count), chance.uniform(-1.0, 1.0, count)
        desk = [torch.full((count,), 1.3), 1.5 * chance.integers(2, count) - 0.8]
        return State.of(Robot.at(x, y, chance.uniform(-math.pi, math.pi, count)), context=desk)

    def remember(self, state):
        at_shelf = state.robot.x**2 + (state.robot.y - 0.9) ** 2 < 0.2**2
        return torch.maximum(state.memory, at_shelf.float())

    def succeeded(self, state):
        robot, (x, y) = state.robot, state.context
        at_desk = (robot.x - x) ** 2 + (robot.y - y) ** 2 < 0.15**2
        return (state.memory[0] > 0) & at_desk & (robot.v.abs() < 0.1)

    def obstacles(self):
        return [*self.area.walls(), Box(0.0, -0.2, 0.4, 0.6)]
