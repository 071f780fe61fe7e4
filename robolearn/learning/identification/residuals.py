"""What a robot model leaves unexplained, all along a log."""

import math

import torch
from torch import Tensor

from robolearn.models.projection import Projection
from robolearn.robot.driving import Driving
from robolearn.robot.kinematics import step_between
from robolearn.runtime.motion import SPEED

WINDOW = 1.0  # seconds over which a velocity is averaged
MOST_WINDOWS = 6000
LEAST_USUAL = torch.tensor([[0.05], [0.4]])  # m/s and rad/s; a robot that mostly goes straight still wobbles


class Residuals:
    """For W windows in time order. Velocities [2, W] are means over a window, as shares of the usual size of each."""

    def __init__(self, model: Projection, fitted: Driving, held_out: Driving) -> None:
        driving = Driving.joined([fitted, held_out])
        self._model = model
        self._driving = driving
        self._steps = driving.steps(WINDOW)
        starts = driving.starts(self._steps)
        self._starts = starts[:: 1 + len(starts) // MOST_WINDOWS]
        self.seconds = self._starts * driving.period
        """Of driving before each window [W]."""
        self.held_out_from = len(fitted.run) * driving.period
        self.period = driving.period

        windows = driving.windows(self._starts, self._steps)
        poses, velocities = model.predict(windows)
        sizes = torch.stack([windows.velocities.mean(0), velocities.mean(0)]).square().mean(-1, keepdim=True).sqrt()
        self.usual = torch.maximum(sizes.amax(0), LEAST_USUAL)
        """The size [2, 1] of the speed and of the turn rate."""
        self.told = model.acting_in(windows).mean(0) / self.usual
        self.predicted = velocities.mean(0) / self.usual
        self.measured = windows.velocities.mean(0) / self.usual
        self.misses = (self.measured - self.predicted).abs()

        # Under white noise in the poses, the change of a step's travel has three times the variance of a window's.
        jitter = (windows.velocities - velocities).diff(dim=0).abs().mean((0, 2))
        self.noise = jitter / (self._steps * math.sqrt(3)) / self.usual.squeeze(1)
        """The mean miss [2] that noise in the poses alone would give."""

        _, self.side_steps, _ = step_between(driving.pose[:, self._starts], driving.pose[:, self._starts + 1])
        """To the left, in the first step of each window [W]."""
        self._slip = (_slip_in(windows.poses) - _slip_in(poses)) / (self._steps * driving.period) / self.usual[SPEED]

    @property
    def unexplained(self) -> Tensor:
        """The share [2] of the speed and of the turn rate that neither the model nor noise accounts for."""
        return _beyond(self.misses.mean(1), self.noise)

    @property
    def sideways(self) -> float:
        """The same for motion to either side, as a share of the usual speed."""
        return float(_beyond(self._slip.abs().mean(), self.noise[SPEED]))

    def misses_if_later(self, steps: int) -> Tensor:
        """The `misses` if every command had been sent so many `steps` later than the log says."""
        shifted = self._driving._replace(command=self._driving.command.roll(steps, 1))
        _, velocities = self._model.predict(shifted.windows(self._starts, self._steps))
        return (self.measured - velocities.mean(0) / self.usual).abs()


def _slip_in(poses: Tensor) -> Tensor:
    """How far robots go to their own left [W], from the origin along `poses` [T, 3, W]."""
    path = torch.cat([torch.zeros_like(poses[:1]), poses])
    return torch.stack([left for _, left, _ in map(step_between, path[:-1], path[1:])]).sum(0)


def _beyond(miss: Tensor, noise: Tensor) -> Tensor:
    return (miss.square() - noise.square()).relu().sqrt()
