"""The multi-layer perceptron behind V, V+, P, P- and the learned opponent."""

import itertools
import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from robolearn.robot.chance import Chance


class Mlp(nn.Module):
    """ReLU layers from inputs [F, B] to outputs [O, B]. The scalers are part of the model."""

    mean: Tensor
    scale: Tensor
    unit: Tensor

    def __init__(self, sizes: Sequence[int], chance: Chance) -> None:
        """The last layer starts at zero, so an untrained network adds nothing to what it corrects."""
        super().__init__()
        inputs, *_, outputs = sizes
        layers = list(itertools.pairwise(sizes))
        weights = [chance.normal(after, before) * math.sqrt(1 / before) for before, after in layers]
        biases = [0.3 * chance.normal(after, 1) for _, after in layers]
        weights[-1].zero_()
        biases[-1].zero_()
        self.weights = nn.ParameterList(weights)
        self.biases = nn.ParameterList(biases)
        self.requires_grad_(False)  # only the fit loop needs gradients
        self.layers = list(zip(self.weights, self.biases))  # a ParameterList is slow to iterate
        self.register_buffer("mean", torch.zeros(inputs, 1))
        self.register_buffer("scale", torch.ones(inputs, 1))
        self.register_buffer("unit", torch.ones(outputs, 1))

    @classmethod
    def restored(cls, tensors: Mapping[str, Tensor]) -> "Mlp":
        """The network whose state dict is `tensors`."""
        layers = sum(name.startswith("biases.") for name in tensors)
        network = cls([len(tensors["mean"]), *(len(tensors[f"biases.{index}"]) for index in range(layers))], Chance())
        network.load_state_dict(tensors)
        return network

    def scaled_for(self, inputs: Tensor, unit: Tensor | None = None) -> "Mlp":
        """Standardise inputs like `inputs` [F, B], ignoring constant ones, and give outputs in `unit` [O, 1]."""
        self.mean, self.scale = standardiser(inputs)
        if unit is not None:
            self.unit = unit
        return self

    def fold_scalers(self) -> None:
        """Move the scalers into the first and last layers. The function stays the same, and exports to fewer nodes."""
        first, first_bias = self.layers[0]
        last, last_bias = self.layers[-1]
        first_bias -= first.mul_(self.scale.T) @ self.mean
        last *= self.unit
        last_bias *= self.unit
        self.mean = torch.zeros(())
        self.scale = torch.ones(())
        self.unit = torch.ones(())

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = (inputs - self.mean) * self.scale
        for weight, bias in self.layers[:-1]:
            hidden = (weight @ hidden).add_(bias).relu_()
        weight, bias = self.layers[-1]
        return torch.addmm(bias, weight, hidden) * self.unit


def standardiser(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and the reciprocal spread [F, 1] of `inputs` [F, B]. An input that never varies gets a scale of zero."""
    spread, mean = torch.std_mean(inputs, 1, correction=0, keepdim=True)
    return mean, torch.where(spread > 1e-6, 1 / spread.clamp_min(1e-2), 0)


def part(tensors: Mapping[str, Tensor], name: str) -> dict[str, Tensor]:
    """The entries of a state dict that belong to the submodule `name`."""
    return {key.removeprefix(f"{name}."): value for key, value in tensors.items() if key.startswith(f"{name}.")}
