"""The one loop that trains every network: full-batch Rprop, with early stopping on held-out data."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rprop import rprop

from robolearn.config.training import OptimizerSettings
from robolearn.control.cores import shards, shared
from robolearn.robot.chance import Chance

CHECK_EVERY = 5  # epochs between two looks at the held-out loss
PATIENCE = 8  # looks without a new best, after which training stops
HELD_OUT_SHARE = 0.2
SHARD = 3000  # the most patterns that go through a network together on a CPU, so that they stay in its cache
HUBER = 0.05  # larger errors count linearly, so that the cliffs of V do not drown its gentle slope towards the target

Shard = TypeVar("Shard")

Log = Callable[[str, float, int], None]
"""Receives a metric's name, its value and the epoch or round."""


def no_log(name: str, value: float, step: int) -> None:
    """A log that keeps nothing."""


@dataclass(frozen=True)
class Fitter:
    """How networks are trained: with which optimizer, on which device, reporting where."""

    optimizer: OptimizerSettings = OptimizerSettings()  # noqa: RUF009
    log: Log = no_log
    device: str = "cpu"

    @torch.enable_grad()
    def fit(
        self,
        name: str | None,
        parameters: Iterable[Tensor],
        loss: Callable[[Shard], Tensor],
        training: Sequence[Shard],
        held_out: Sequence[Shard],
        epochs: int,
    ) -> float:
        """Minimise the mean `loss` of the shards in `training`, and return the last. It is logged under any `name`.

        With `held_out` shards, the parameters end where its loss was least, and that loss is returned.
        """
        tensors = [tensor.requires_grad_() for tensor in parameters]
        flat = torch.cat([tensor.detach().flatten() for tensor in tensors])
        torch.nn.utils.vector_to_parameters(flat, tensors)  # views, so one update of `flat` moves them all
        update = (_adam if self.optimizer.name == "adam" else _rprop)(flat, self.optimizer)
        best = flat.clone()
        best_loss = math.inf
        looks = 0  # since the best

        def slope(shard: Shard) -> tuple[Tensor, Tensor]:
            value = loss(shard)
            return value.detach(), torch.cat([gradient.flatten() for gradient in torch.autograd.grad(value, tensors)])

        for epoch in range(epochs + 1):
            value, gradient = (torch.stack(each).mean(0) for each in zip(*shared(slope, training)))
            if epoch % CHECK_EVERY == 0 or epoch == epochs:
                with torch.no_grad():
                    judged = float(torch.stack(shared(loss, held_out)).mean() if held_out else value)
                if name:
                    self.log(f"loss/{name}", value.item(), epoch)
                    self.log(f"loss/{name}_held_out", judged, epoch)
                looks += 1
                if judged < best_loss or not held_out:
                    best = flat.clone()
                    best_loss = judged
                    looks = 0
                if looks >= PATIENCE or epoch == epochs:
                    break
            update(gradient)
        flat.copy_(best)
        for tensor in tensors:
            tensor.requires_grad_(False)
        return best_loss

    def regress(
        self,
        name: str | None,
        network: torch.nn.Module,
        inputs: Tensor,
        targets: Tensor,
        held: Tensor | None,
        epochs: int,
    ) -> float:
        """Regression from `inputs` [F, N] to `targets` [O, N]. Patterns where `held` [N] is true only validate."""
        inputs = inputs.to(self.device)
        targets = targets.to(self.device)
        spread = targets.std(1, correction=0, keepdim=True).clamp_min(1e-3) if len(targets) > 1 else 1.0
        most = SHARD if inputs.is_cpu else math.inf
        if held is not None and held.any() and not held.all():
            training = in_shards([inputs[:, ~held], targets[:, ~held]], most)
            held_out = in_shards([inputs[:, held], targets[:, held]], most)
        else:
            training = in_shards([inputs, targets], most)
            held_out = []

        def loss(shard: Sequence[Tensor]) -> Tensor:
            given, wanted = shard
            miss = (network(given) - wanted) / spread
            return 2 * torch.nn.functional.huber_loss(miss, torch.zeros_like(miss), delta=HUBER)

        result = self.fit(name, network.to(self.device).parameters(), loss, training, held_out, epochs)
        network.cpu()
        return result


def in_shards(tables: Sequence[Tensor], most: float) -> list[list[Tensor]]:
    """Tables [..., N] of the same patterns, cut into shards of at most `most` of them."""
    first, *_ = tables
    return [[table[..., part].contiguous() for table in tables] for part in shards(first.shape[-1], most)]


def held_out_runs(run: Tensor, chance: Chance) -> Tensor:
    """Marks the patterns [N] of a random fifth of the runs. Neighbours are too alike to validate each other."""
    names, index = run.unique(return_inverse=True)
    return chance.order(len(names))[index] < min(math.ceil(HELD_OUT_SHARE * len(names)), len(names) - 1)


# torch's optimizers in their functional form. The classes cost 2 s, because they import the compiler.


def _rprop(flat: Tensor, settings: OptimizerSettings) -> Callable[[Tensor], None]:
    last_gradient = torch.zeros_like(flat)
    step_size = torch.full_like(flat, settings.step)
    count = torch.zeros(())
    return lambda gradient: rprop(
        [flat],
        [gradient],
        [last_gradient],
        [step_size],
        state_steps=[count],
        foreach=False,
        step_size_min=1e-6,
        step_size_max=settings.largest_step,
        etaminus=0.5,
        etaplus=1.2,
    )


def _adam(flat: Tensor, settings: OptimizerSettings) -> Callable[[Tensor], None]:
    mean = torch.zeros_like(flat)
    mean_square = torch.zeros_like(flat)
    count = torch.zeros(())
    return lambda gradient: adam(
        [flat],
        [gradient],
        [mean],
        [mean_square],
        max_exp_avg_sqs=[],
        state_steps=[count],
        foreach=False,
        amsgrad=False,
        beta1=0.9,
        beta2=0.999,
        lr=settings.step,
        weight_decay=0,
        eps=1e-8,
        maximize=False,
    )
