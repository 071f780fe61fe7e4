import math

import torch

from robolearn import Area, Box, Robot, State, Task, wrap


class Parking(Task):
    """Stop in a bay at the origin, facing along x."""

    area = Area(-2.5, 1.0, -1.5, 1.5)

    def actions(self):
        """The commands (v, w) to choose from."""
        return [(v * self.speed, w) for v in (-0.5, 0.0, 0.5, 1.0) for w in (-1.0, -0.3, 0.0, 0.3, 1.0)]

    def starts(self, count, chance):
        x, y = chance.uniform(-2.0, -1.0, count), chance.uniform(-1.0, 1.0, count)
        return State.of(Robot.at(x, y, chance.uniform(-math.pi, math.pi, count)))

    def features(self, state):
        """What V sees. Velocities and pending commands are added for you."""
        robot = state.robot
        ahead, left = robot.sees(0.0, 0.0)
        return [ahead, left, robot.x, robot.y, robot.yaw.cos(), robot.yaw.sin()]

    def succeeded(self, state):
        robot, options = state.robot, self.settings.options
        near = (robot.x**2 + robot.y**2).sqrt() < options["distance"]
        return near & (wrap(robot.yaw).abs() < options["angle"]) & (robot.v.abs() < 0.1)

    def obstacles(self):
        """Touching any of these is a failure."""
        return [*self.area.walls(), Box(0.1, 0.55, 0.8, 0.1), Box(0.1, -0.55, 0.8, 0.1)]

    def targets(self, count, chance):
        """Optional: poses in the target, from which the learner runs backward."""
        return State.of(Robot.at(0.05 * chance.normal(count), 0.05 * chance.normal(count), torch.zeros(count)))

    def markings(self, state):
        """Optional: where pictures paint the target."""
        return [Box(0.0, 0.0, 0.5, 0.5)]
