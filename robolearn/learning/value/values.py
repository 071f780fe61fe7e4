"""Fits the value functions V and V+ to labelled patterns."""

from dataclasses import dataclass

from torch import Tensor, nn

from robolearn.config.training import ValueSettings
from robolearn.learning.fitting import Fitter, held_out_runs
from robolearn.learning.value.labels import Patterns
from robolearn.models.networks import Mlp
from robolearn.robot.chance import Chance

DETOUR_SPREADS = 0.5  # by which a label lies below the fit, to be a detour
DETOUR_PASSES = 5
MAD_TO_SPREAD = 1.4826  # for a Gaussian
LEAST_SPREAD = 0.02
MOST_PATTERNS = 12_000  # of one round
NARROWEST = 48  # units in a hidden layer, by default
WIDEST = 128


def detours(label: Tensor, predicted: Tensor) -> Tensor:
    """The paper's figure 3: patterns [N] whose label lies clearly below the function that validation has vouched for.

    A label bounds the optimal value from below, so a low one may be a detour, but a high one is never wrong.
    """
    residual = label - predicted
    spread = (MAD_TO_SPREAD * (residual - residual.median()).abs().median()).clamp_min(LEAST_SPREAD)
    return residual < residual.median() - DETOUR_SPREADS * spread


@dataclass(frozen=True)
class Values:
    """Makes and fits value functions, as MLPs. A subclass may put another approximator in their place."""

    settings: ValueSettings
    fitter: Fitter
    discount: float

    def new(self, features: Tensor, chance: Chance) -> nn.Module:
        """An untrained V for inputs like `features` [F, N]."""
        return self.network(features, chance)

    def network(self, features: Tensor, chance: Chance) -> Mlp:
        a_little_wider = 16 * round(len(features) / 16 + 1.5)
        width = self.settings.width or min(max(a_little_wider, NARROWEST), WIDEST)
        return Mlp([len(features), *[width] * self.settings.depth, 1], chance).scaled_for(features)

    def fit(self, name: str, value: nn.Module, patterns: Patterns, chance: Chance, epochs: int) -> float:
        """Fit with a validation split by run and early stopping, then again and again without the detours.

        Most random runs are detours, so V rises pass by pass towards the best labels. Returns the first fit's root
        mean square error on the held-out runs.
        """
        count = len(patterns.run)
        held = held_out_runs(patterns.run, chance.child("split"))
        self._regress(name, value, patterns, held, chance, epochs)
        error = (value(patterns.features).squeeze(0) - patterns.label)[held].square().mean().sqrt()
        for number in range(1, DETOUR_PASSES + 1):
            kept = ~detours(patterns.label, value(patterns.features).squeeze(0))
            if kept.all():
                break
            patterns = patterns.where(kept)
            held = held[kept]
            self.fitter.log(f"{name}/detours", 1 - len(held) / count, number)
            self._regress(None, value, patterns, held, chance, max(epochs // 2, 1))
        return float(error.nan_to_num())

    def _regress(
        self, name: str | None, value: nn.Module, patterns: Patterns, held: Tensor, chance: Chance, epochs: int
    ) -> None:
        self.fitter.regress(name, value, patterns.features, patterns.label[None], held, epochs)

    def refit(self, value: nn.Module, patterns: Patterns, chance: Chance, epochs: int) -> float:
        """A few epochs on a round's fresh patterns, too few to overfit. Returns the loss."""
        some = patterns.at_most(MOST_PATTERNS, chance)
        return self.fitter.regress(None, value, some.features, some.label[None], None, epochs)
