"""trajectories.csv: one row for each robot and control step."""

import io
from collections.abc import Sequence
from typing import TextIO

import numpy as np
import torch
from torch import Tensor

from robolearn.control.trace import Trace
from robolearn.robot.driving import Driving
from robolearn.robot.state import wrap
from robolearn.runtime.motion import OURS

HEADER = "episode,t,robot,x,y,yaw,v,w,cmd_v,cmd_w\n"
FORMAT = "%d,%.3f,%d" + ",%.6f" * 7


def _rows(
    episode: Tensor, time: Tensor, robot: int, motion: Tensor, command: Tensor, origin: Sequence[float]
) -> Tensor:
    x, y, yaw, v, w = motion
    origin_x, origin_y = origin
    names = [episode, time, torch.full_like(episode, robot)]
    columns = [*names, x.double() + origin_x, y.double() + origin_y, wrap(yaw), v, w, *command]
    return torch.stack([column.double() for column in columns], 1)


def write_rows(file: TextIO, trace: Trace, first_episode: int, origin: Sequence[float]) -> None:
    """Append the true states of a trace, with the commands sent in them."""
    time = trace.step.double() * trace.period
    tables = [
        _rows(trace.run + first_episode, time, index, robot.motion, command, origin)
        for index, (robot, command) in enumerate(zip(trace.truth.robots, trace.commands))
    ]
    np.savetxt(file, torch.stack(tables, 1).flatten(0, 1).numpy(), FORMAT)


def driving_table(driving: Driving) -> bytes:
    """A whole file of driving data, with one episode for each unbroken stretch."""
    _, episode = driving.run.unique(return_inverse=True)
    step = torch.arange(len(episode)) - torch.searchsorted(episode, episode)
    rows = _rows(episode, step.double() * driving.period, OURS, driving.motion, driving.command, (0, 0))
    file = io.BytesIO()
    np.savetxt(file, rows.numpy(), FORMAT)
    return HEADER.encode() + file.getvalue()
