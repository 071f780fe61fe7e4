"""What a finished evaluation says about a controller: how it fails, and whether V promised too much."""

import math
from collections import Counter

import torch
from torch import Tensor

from robolearn.control.setup import Setup
from robolearn.control.trace import Outcome, Trace
from robolearn.runtime.motion import OURS, TURN

POOR_PROJECTION = 0.05  # metres of mean error after a second
STALLED_SPEED = 0.1  # as a share of the task's speed
CIRCLING = 2 * math.tau  # radians turned in an episode
TURNING = 0.1  # rad/s


def failure_counts(trace: Trace, speed: float) -> Counter[str]:
    """How many episodes of a trace failed in each way. `speed` is the task's."""
    robot = trace.truth.robot

    def each_episodes_sum(run: Tensor, values: Tensor) -> Tensor:
        return torch.zeros(len(trace.outcome)).index_add_(0, run, values)

    late = trace.step > trace.length[trace.run] / 2
    late_speed = each_episodes_sum(trace.run[late], robot.v[late]) / (trace.length / 2)
    turned = each_episodes_sum(trace.run[:-1], robot.yaw.diff().abs() * (trace.run.diff() == 0))
    timed_out = trace.outcome == Outcome.TIMEOUT
    stalls = timed_out & (late_speed.abs() < STALLED_SPEED * speed)
    circles = timed_out & ~stalls & (turned > CIRCLING)
    counts = {
        "collides": trace.outcome == Outcome.COLLISION,
        "stalls": stalls,
        "circles": circles,
        "wanders until time runs out": timed_out & ~stalls & ~circles,
    }
    return +Counter({name: int(mask.sum()) for name, mask in counts.items()})


def in_words(counts: Counter[str], episodes: int) -> list[str]:
    return [f"it {name} in {count} of {episodes} episodes" for name, count in counts.most_common()]


def failures(setup: Setup, trace: Trace) -> list[str]:
    """The ways in which the episodes of a trace failed, commonest first, and whether P is to blame."""
    found = in_words(failure_counts(trace, setup.task.speed), len(trace.outcome))
    driving = trace.free_driving()
    steps = driving.steps(1.0)
    if len(starts := driving.starts(steps)):
        position_errors, _ = setup.projection.errors(driving.windows(starts, steps))
        if (error := float(position_errors[-1])) > POOR_PROJECTION:
            found.append(f"P is poor: it is {100 * error:.0f} cm off after 1 s")
    return found


def value_excess(value: Tensor, achieved: Tensor) -> dict[str, float]:
    """How often V [N] exceeds the return achieved from the same states [N], and by how much where it does."""
    excess = (value - achieved)[value > achieved]
    if not len(excess):
        return {"share": 0.0, "mean": 0.0, "largest": 0.0}
    figures = {"share": len(excess) / len(value), "mean": float(excess.mean()), "largest": float(excess.max())}
    return {name: round(figure, 4) for name, figure in figures.items()}


def manners(trace: Trace) -> dict[str, float]:
    """How smoothly a trace was driven: reversals of the turn a second, and the mean change of command in a step."""
    sent = trace.steps_left > 0
    command = trace.commands[OURS][:, sent]
    run = trace.run[sent]
    turning = command[TURN].abs() >= TURNING
    reversals = ((command[TURN, turning].sign().diff() != 0) & (run[turning].diff() == 0)).sum()
    change_v, change_w = command.diff().abs()[:, run.diff() == 0].mean(1).nan_to_num().tolist()
    return {
        "reversals": round(float(reversals) / (len(run) * trace.period), 3),
        "change_v": round(change_v, 4),
        "change_w": round(change_w, 4),
    }
