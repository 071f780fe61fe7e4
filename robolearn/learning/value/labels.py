"""Values for the states of runs: equation 1, and its λ-return form for refinement."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.observer import Observer
from robolearn.control.trace import Outcome, Trace
from robolearn.robot.chance import Chance
from robolearn.robot.state import State


class Patterns(NamedTuple):
    """States with their values (equation 2). A trace gives them run by run, in the order of time."""

    features: Tensor  # [F, N]
    label: Tensor  # [N]
    run: Tensor  # [N]

    def where(self, mask: Tensor) -> "Patterns":
        return Patterns(self.features[:, mask], self.label[mask], self.run[mask])

    def at_most(self, count: int, chance: Chance) -> "Patterns":
        """Up to `count` of the patterns, in random order."""
        return self.where(chance.order(len(self.run))[:count])

    def plus(self, other: "Patterns") -> "Patterns":
        first = int(self.run.max()) + 1 if len(self.run) else 0
        return Patterns(*(torch.cat(pair, -1) for pair in zip(self, other._replace(run=other.run + first))))

    def with_mirror_images(self, signs: Sequence[int]) -> "Patterns":
        """These patterns, and then each with its features times `signs` [F]. An image belongs to its original's run."""
        images = self._replace(features=self.features * torch.tensor(signs)[:, None])
        return Patterns(*(torch.cat(pair, -1) for pair in zip(self, images)))


def final_values(outcome: Tensor) -> Tensor:
    """+1 in the target; -1 after a collision or at the time limit; 0 for a run that was cut short."""
    return torch.where(outcome == Outcome.SUCCESS, 1.0, torch.where(outcome == Outcome.UNFINISHED, 0.0, -1.0))


def discounted_labels(trace: Trace, discount: float, level: Tensor | None = None) -> Tensor:
    """Equation 1 for every state of a trace [N]. With the task's progress `level` [N], each rise of it counts too."""
    labels = final_values(trace.outcome)[trace.run] * discount**trace.steps_left
    if level is None:
        return labels
    rises = torch.zeros(int(trace.length.max()) + 2, len(trace.length))  # by step and run
    rises[trace.step[:-1], trace.run[:-1]] = level.diff() * (trace.run.diff() == 0)
    for step in reversed(range(len(rises) - 1)):
        rises[step] += discount * rises[step + 1]
    return labels + rises[trace.step, trace.run]


def known_states(trace: Trace, history: int) -> State:
    """The measured states of a trace, with the last `history` commands of each robot pending."""
    everywhere = torch.arange(len(trace.run))
    earlier = torch.arange(-history, 0)
    robots = tuple(
        robot._replace(pending=trace.driving(index).commands_around(everywhere, earlier))
        for index, robot in enumerate(trace.measured.robots)
    )
    return trace.measured._replace(robots=robots)


def patterns_of(trace: Trace, observer: Observer, history: int) -> Patterns:
    states = known_states(trace, history)
    labels = discounted_labels(trace, observer.task.discount, observer.progress(states))
    return Patterns(observer.observe(states), labels, trace.run)


def lambda_returns(reward: Tensor, discount: Tensor, value: Tensor, trace_decay: float, override: Tensor) -> Tensor:
    """Labels [T, B] that blend what a run went on to earn with what V expected along the way.

    Between decisions t and t + 1, a run earns `reward[t]` and its future shrinks by `discount[t]`, which is zero once
    it has ended. `value` [T + 1, B] is V at each decision. Where `override` is not NaN it replaces the label: there
    the run took a random action, so what followed says nothing about the greedy one. `trace_decay` = 1 is equation 1.
    """
    labels = torch.empty_like(reward)
    later = value[-1]
    for step in reversed(range(len(reward))):
        earned = reward[step] + discount[step] * value[step + 1].lerp(later, trace_decay)
        later = torch.where(override[step].isnan(), earned, override[step])
        labels[step] = later
    return labels
