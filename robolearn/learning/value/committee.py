"""Fits V to exploration runs alone, of which few succeed and no later round corrects any."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from robolearn.learning.fitting import SHARD, held_out_runs, in_shards
from robolearn.learning.value.labels import Patterns
from robolearn.learning.value.values import MOST_PATTERNS, Values
from robolearn.models.committee import Committee
from robolearn.models.networks import Mlp
from robolearn.robot.chance import Chance

MEMBERS = 5
SUCCESS_WEIGHT = 5.0  # times that of a pattern from a run that failed
WEIGHT_DECAY = 1e-3


class Shard(NamedTuple):
    features: Tensor  # [F, N]
    label: Tensor  # [N]
    weight_decay: float


class CommitteeValues(Values):
    """Each member has a training and a validation set of its own, so that no lucky run misleads them all.

    A failed run may be a detour (the paper's figure 3), but a successful one is never wrong. So successes weigh more.
    The loss is the cross-entropy, which still tells a poor chance of success from a hopeless one.
    """

    def new(self, features: Tensor, chance: Chance) -> Committee:
        return Committee([self.network(features, chance.child(index)) for index in range(MEMBERS)])

    def fit(self, name: str, value: nn.Module, patterns: Patterns, chance: Chance, epochs: int) -> float:
        """Returns the members' mean error on their held-out runs, as a root mean square."""
        assert isinstance(value, Committee)
        errors = []
        for index, member in enumerate(value.members):
            assert isinstance(member, Mlp)
            logged_as = None if index else name
            errors.append(self._fit_member(logged_as, member, patterns, chance.child("member", index), epochs))
        return sum(errors) / len(errors)

    def _fit_member(self, name: str | None, member: Mlp, patterns: Patterns, chance: Chance, epochs: int) -> float:
        some = patterns.at_most(MOST_PATTERNS, chance)
        held = held_out_runs(some.run, chance)
        validation = some.where(held)

        def loss(shard: Shard) -> Tensor:
            weight = torch.where(shard.label > 0, SUCCESS_WEIGHT, 1.0)
            logit = member(shard.features).squeeze(0)
            misses = nn.functional.binary_cross_entropy_with_logits(logit, (shard.label + 1) / 2, reduction="none")
            size = torch.stack([weights.square().sum() for weights, _ in member.layers]).sum()
            return (weight * misses).sum() / weight.sum() + shard.weight_decay * size

        training = self._shards(some.where(~held), WEIGHT_DECAY)
        parameters = member.to(self.fitter.device).parameters()
        self.fitter.fit(name, parameters, loss, training, self._shards(validation, 0.0), epochs)
        predicted = Committee([member.cpu()])(validation.features).squeeze(0)
        return float((predicted - validation.label).square().mean().sqrt())

    def _shards(self, patterns: Patterns, weight_decay: float) -> list[Shard]:
        tables = [patterns.features.to(self.fitter.device), patterns.label.to(self.fitter.device)]
        return [Shard(features, label, weight_decay) for features, label in in_shards(tables, SHARD)]
