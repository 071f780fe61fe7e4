"""What a finished evaluation says about a controller: how it fails, and whether V promised too much."""

import math
from collections import Counter

import torch

from robolearn.control.controller import Controller
from robolearn.control.rollout import Outcome, Trace

POOR_PROJECTION = 0.05  # metres of mean error after a second
STALLED_SPEED = 0.1  # as a share of the task's speed


def failure_counts(trace: Trace, speed: float) -> Counter[str]:
    """How many episodes of a trace failed in each way. `speed` is the task's."""
    robot, episodes = trace.truth.robot, len(trace.outcome)
    late = trace.step > trace.length[trace.run] / 2

    def late_mean(values: torch.Tensor) -> torch.Tensor:
        return torch.zeros(episodes).index_add_(0, trace.run[late], values[late]) / (trace.length / 2)

    timed_out = trace.outcome == Outcome.TIMEOUT
    stalls = timed_out & (late_mean(robot.v).abs() < STALLED_SPEED * speed)
    turned = torch.zeros(episodes).index_add_(0, trace.run[:-1], robot.yaw.diff().abs() * (trace.run.diff() == 0))
    circles = timed_out & ~stalls & (turned > 2 * math.tau)
    counts = {
        "collides": trace.outcome == Outcome.COLLISION,
        "stalls": stalls,
        "circles": circles,
        "wanders until time runs out": timed_out & ~stalls & ~circles,
    }
    return +Counter({name: int(mask.sum()) for name, mask in counts.items()})


def in_words(counts: Counter[str], episodes: int) -> list[str]:
    return [f"it {name} in {count} of {episodes} episodes" for name, count in counts.most_common()]


def failures(controller: Controller, trace: Trace) -> list[str]:
    """The ways in which the episodes of a trace failed, commonest first, and whether P is to blame."""
    found = in_words(failure_counts(trace, controller.task.speed), len(trace.outcome))
    driving = trace.free_driving()
    if len(starts := driving.starts(steps := driving.steps(1.0))):
        error = float(controller.projection.errors(driving.windows(starts, steps))[0][-1])
        if error > POOR_PROJECTION:
            found.append(f"P is poor: it is {100 * error:.0f} cm off after 1 s")
    return found


def value_excess(value: torch.Tensor, achieved: torch.Tensor) -> dict[str, float]:
    """How often V [N] exceeds the return achieved from the same states [N], and by how much where it does."""
    excess = (value - achieved)[value > achieved]
    mean, largest = (float(excess.mean()), float(excess.max())) if len(excess) else (0.0, 0.0)
    return {"share": round(len(excess) / len(value), 4), "mean": round(mean, 4), "largest": round(largest, 4)}


def manners(trace: Trace) -> dict[str, float]:
    """How smoothly a trace was driven: reversals of the turn a second, and the mean change of command in a step."""
    sent = trace.step < trace.length[trace.run]
    command, run = trace.commands[0][:, sent], trace.run[sent]
    turning = command[1].abs() >= 0.1
    reversals = ((command[1, turning].sign().diff() != 0) & (run[turning].diff() == 0)).sum()
    change = command.diff().abs()[:, run.diff() == 0].mean(1).nan_to_num().tolist()
    return {
        "reversals": round(float(reversals) / (len(run) * trace.period), 3),
        "change_v": round(change[0], 4),
        "change_w": round(change[1], 4),
    }
