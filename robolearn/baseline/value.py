"""RBF-CE in place of the MLP: a value function for the robots' tasks, fitted by LSTD(λ) and cross-entropy."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from robolearn.baseline.adaptation import Search, cross_entropy
from robolearn.baseline.basis import Basis
from robolearn.baseline.experience import Experience
from robolearn.baseline.problem import Problem
from robolearn.baseline.scores import Score
from robolearn.baseline.temporal import lstd
from robolearn.learning.fitting import held_out_runs
from robolearn.learning.labels import Patterns
from robolearn.learning.value import Values
from robolearn.models.networks import standardiser
from robolearn.robot.chance import Chance

TRACE_DECAY = 0.9
SEARCH_PATTERNS = 4000  # whole runs with about this many patterns stand for the rest during the search
REFIT_ITERATIONS = 2


class RbfValue(nn.Module):
    """Equation 8 over standardised features [F, B], with the result as [1, B]."""

    mean: Tensor
    scale: Tensor
    centres: Tensor
    variances: Tensor
    weights: Tensor

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        for name in ("mean", "scale", "centres", "variances", "weights"):
            self.register_buffer(name, tensors[name].float())

    def standardised(self, features: Tensor) -> Tensor:
        return ((features - self.mean) * self.scale).T

    def forward(self, features: Tensor) -> Tensor:
        return self.weights[None] @ Basis(self.centres, self.variances)(self.standardised(features))


class RbfValues(Values):
    """`settings.width` functions, adapted for `settings.epochs` iterations."""

    def new(self, features: Tensor, chance: Chance) -> RbfValue:
        """Functions centred on random patterns, and wide enough to overlap in any number of dimensions."""
        mean, scale = standardiser(features)
        count = min(self.settings.width, max(1, features.shape[1] // 8))
        centres = ((features - mean) * scale).T[chance.order(features.shape[1])[:count]]
        variances = torch.full_like(centres, len(features) / 2)
        return RbfValue(
            {"mean": mean, "scale": scale, "centres": centres, "variances": variances, "weights": torch.zeros(count)}
        )

    def fit(self, name: str, value: nn.Module, patterns: Patterns, chance: Chance, epochs: int) -> None:
        for iteration, score in enumerate(self._adapt(value, patterns, chance, min(epochs, self.settings.epochs), 1.0)):
            self.fitter.log(f"loss/{name}_held_out", score, iteration)

    def refit(self, value: nn.Module, patterns: Patterns, chance: Chance, epochs: int) -> float:
        return self._adapt(value, patterns.where(patterns.run.argsort(stable=True)), chance, REFIT_ITERATIONS, 0.3)[-1]

    def _adapt(
        self, value: nn.Module, patterns: Patterns, chance: Chance, iterations: int, reach: float
    ) -> list[float]:
        """Weights come from the training runs, and the score (13) from held-out ones. Returns the scores."""
        assert isinstance(value, RbfValue)
        held = held_out_runs(patterns.run, chance.child("split"))
        training, judged = patterns.where(~held), patterns.where(held if held.any() else ~held)
        few, judged = (_some_runs(each, chance) for each in (training, judged))
        weights = torch.full((len(judged.run),), 1 / len(judged.run), dtype=torch.float64)
        score = Score(value.standardised(judged.features).double(), None, judged.label.double(), weights)
        problem = Problem(self._experience(value, few), score, TRACE_DECAY)
        search = Search(candidates=60, centre_spread=0.5 * reach, width_spread=0.7 * reach, iterations=iterations)
        start = Basis(value.centres.double(), value.variances.double())
        steps = cross_entropy(problem, start, search, int(chance.integers(2**31, 1)))
        basis, everything = steps[-1].basis, self._experience(value, training)
        value.centres, value.variances = basis.centres.float(), basis.variances.float()
        value.weights = lstd(basis(everything.states), everything, TRACE_DECAY).nan_to_num(0).float()
        return [step.score for step in steps]

    def _experience(self, value: RbfValue, patterns: Patterns) -> Experience:
        """The runs as a trace whose returns are the labels. For equation 1, its only reward is the final ±1."""
        index, label = torch.arange(len(patterns.run)), patterns.label.double()
        terminal = torch.cat([patterns.run.diff() != 0, torch.tensor([True])])
        rewards = label - self.discount * label.roll(-1) * ~terminal
        return Experience(
            value.standardised(patterns.features).double(), index, index.roll(-1), rewards, terminal, self.discount
        )


def _some_runs(patterns: Patterns, chance: Chance) -> Patterns:
    names, index = patterns.run.unique(return_inverse=True)
    return patterns.where(chance.order(len(names))[index] < max(2, len(names) * SEARCH_PATTERNS / len(index)))
