"""Values for the states of runs: equation 1, and its λ-return form for refinement."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.rollout import Outcome, Trace
from robolearn.robot.state import State
from robolearn.tasks.base import Task


class Patterns(NamedTuple):
    """States with their values (equation 2), sorted by run and then by time."""

    features: Tensor  # [F, N]
    label: Tensor  # [N]
    run: Tensor  # [N]

    def where(self, mask: Tensor) -> "Patterns":
        return Patterns(self.features[:, mask], self.label[mask], self.run[mask])

    def plus(self, other: "Patterns") -> "Patterns":
        first = int(self.run.max()) + 1 if len(self.run) else 0
        return Patterns(*(torch.cat(pair, -1) for pair in zip(self, other._replace(run=other.run + first))))


def final_values(outcome: Tensor) -> Tensor:
    """+1 in the target; -1 after a collision or at the time limit; 0 for a run that was cut short."""
    return torch.where(outcome == Outcome.SUCCESS, 1.0, torch.where(outcome == Outcome.UNFINISHED, 0.0, -1.0))


def discounted_labels(trace: Trace, discount: float, level: Tensor | None = None) -> Tensor:
    """Equation 1 for every state of a trace [N]. With the task's progress `level` [N], each rise of it counts too."""
    labels = final_values(trace.outcome)[trace.run] * discount ** (trace.length[trace.run] - trace.step)
    if level is None:
        return labels
    table = torch.zeros(int(trace.length.max()) + 2, len(trace.length))
    table[trace.step[:-1], trace.run[:-1]] = level.diff() * (trace.run.diff() == 0)
    for step in reversed(range(len(table) - 1)):
        table[step] += discount * table[step + 1]
    return labels + table[trace.step, trace.run]


def known_states(trace: Trace, history: int) -> State:
    """The measured states of a trace, with the last `history` commands of each robot pending."""
    rows, offsets = torch.arange(len(trace.run)), torch.arange(-history, 0)
    robots = tuple(
        robot._replace(pending=trace.driving(index).commands_around(rows, offsets))
        for index, robot in enumerate(trace.measured.robots)
    )
    return trace.measured._replace(robots=robots)


def patterns_of(trace: Trace, task: Task, history: int) -> Patterns:
    states = known_states(trace, history)
    return Patterns(task.observe(states), discounted_labels(trace, task.discount, task.progress(states)), trace.run)


def lambda_returns(reward: Tensor, discount: Tensor, value: Tensor, trace_decay: float, override: Tensor) -> Tensor:
    """Labels [T, B] that blend what a run went on to earn with what V expected along the way.

    Between decisions t and t + 1, a run earns `reward[t]` and its future shrinks by `discount[t]`, which is zero once
    it has ended. `value` [T + 1, B] is V at each decision. Where `override` is not NaN it replaces the label: there
    the run took a random action, so what followed says nothing about the greedy one. `trace_decay` = 1 is equation 1.
    """
    labels, later = torch.empty_like(reward), value[-1]
    for step in reversed(range(len(reward))):
        earned = reward[step] + discount[step] * value[step + 1].lerp(later, trace_decay)
        labels[step] = later = torch.where(override[step].isnan(), earned, override[step])
    return labels
