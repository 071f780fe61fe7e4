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
from robolearn.learning.value.labels import Patterns
from robolearn.learning.value.values import Values
from robolearn.models.networks import standardiser
from robolearn.robot.chance import Chance

TRACE_DECAY = 0.5
SEARCH_PATTERNS = 4000  # whole runs with about this many patterns stand for the rest during the search
REFIT_ITERATIONS = 2
PATTERNS_A_FUNCTION = 25
VARIANCE = 30.0  # for each feature. Few and broad functions steer best: narrow ones fall to zero beside the data.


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
        count = min(self.settings.width or len(features), max(1, features.shape[1] // PATTERNS_A_FUNCTION))
        centres = ((features - mean) * scale).T[chance.order(features.shape[1])[:count]]
        variances = torch.full_like(centres, VARIANCE * len(features))
        return RbfValue(
            {"mean": mean, "scale": scale, "centres": centres, "variances": variances, "weights": torch.zeros(count)}
        )

    def _regress(
        self, name: str | None, value: nn.Module, patterns: Patterns, held: Tensor, chance: Chance, epochs: int
    ) -> None:
        scores = self._adapt(value, patterns, held, chance, min(epochs, self.settings.epochs), 1.0)
        for iteration, score in enumerate(scores if name else []):
            self.fitter.log(f"loss/{name}_held_out", score, iteration)

    def refit(self, value: nn.Module, patterns: Patterns, chance: Chance, epochs: int) -> float:
        patterns = patterns.where(patterns.run.argsort(stable=True))
        held = held_out_runs(patterns.run, chance.child("split"))
        return min(self._adapt(value, patterns, held, chance, REFIT_ITERATIONS, 0.3))

    def _adapt(
        self, value: nn.Module, patterns: Patterns, held: Tensor, chance: Chance, iterations: int, reach: float
    ) -> list[float]:
        """Search on the training runs, by score (13). As with the MLP, held-out runs only say when to have stopped.

        Returns the held-out score of each iteration.
        """
        assert isinstance(value, RbfValue)
        split = held.any() and not held.all()
        training, judged = (patterns.where(~held), patterns.where(held)) if split else (patterns, patterns)
        few, scored, judged = (_some_runs(each, chance) for each in (training, training, judged))
        experience = self._experience(value, few)
        search = Search(candidates=60, centre_spread=0.5 * reach, width_spread=0.7 * reach, iterations=iterations)
        start = Basis(value.centres.double(), value.variances.double())
        seed = int(chance.integers(2**31, 1))
        steps = cross_entropy(Problem(experience, _score(value, scored), TRACE_DECAY), start, search, seed)
        found = Basis(*(torch.stack(each) for each in zip(*(step.basis for step in steps))))
        scores = Problem(experience, _score(value, judged), TRACE_DECAY).score(found)
        basis = found.at(int(scores.argmin()))
        everything = self._experience(value, training)
        value.centres = basis.centres.float()
        value.variances = basis.variances.float()
        value.weights = lstd(basis(everything.states), everything, TRACE_DECAY).nan_to_num(0).float()
        return scores.tolist()

    def _experience(self, value: RbfValue, patterns: Patterns) -> Experience:
        """The runs as a trace whose returns are the labels. For equation 1, its only reward is the final ±1."""
        index = torch.arange(len(patterns.run))
        label = patterns.label.double()
        terminal = torch.cat([patterns.run.diff() != 0, torch.tensor([True])])
        rewards = label - self.discount * label.roll(-1) * ~terminal
        return Experience(
            value.standardised(patterns.features).double(), index, index.roll(-1), rewards, terminal, self.discount
        )


def _some_runs(patterns: Patterns, chance: Chance) -> Patterns:
    names, index = patterns.run.unique(return_inverse=True)
    return patterns.where(chance.order(len(names))[index] < max(2, len(names) * SEARCH_PATTERNS / len(index)))


def _score(value: RbfValue, patterns: Patterns) -> Score:
    weights = torch.full((len(patterns.run),), 1 / len(patterns.run), dtype=torch.float64)
    return Score(value.standardised(patterns.features).double(), None, patterns.label.double(), weights)
