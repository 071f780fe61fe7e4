"""trajectories.csv: one row for each robot and control step."""

import io
from collections.abc import Sequence
from typing import TextIO

import numpy as np
import torch
from torch import Tensor

from robolearn.control.rollout import Trace
from robolearn.robot.driving import Driving
from robolearn.robot.state import wrap

HEADER = "episode,t,robot,x,y,yaw,v,w,cmd_v,cmd_w\n"
FORMAT = "%d,%.3f,%d" + ",%.6f" * 7


def _rows(episode: Tensor, time: Tensor, robot: int, motion: Tensor, command: Tensor) -> Tensor:
    names = torch.stack([episode.double(), time, torch.full_like(episode, robot).double()])
    return torch.cat([names, motion[:2], wrap(motion[2:3]), motion[3:], command]).T


def write_rows(file: TextIO, trace: Trace, first_episode: int, origin: Sequence[float]) -> None:
    """Append the true states of a trace, with the commands sent in them."""
    tables = [
        _rows(trace.run + first_episode, trace.step.double() * trace.period, index, robot.motion, command)
        for index, (robot, command) in enumerate(zip(trace.truth.robots, trace.commands))
    ]
    table = torch.stack(tables, 1).flatten(0, 1).numpy()
    table[:, 3:5] += origin
    np.savetxt(file, table, FORMAT)


def driving_table(driving: Driving) -> bytes:
    """A whole file of driving data, with one episode for each unbroken stretch."""
    episode = driving.run.unique(return_inverse=True)[1]
    step = torch.arange(len(episode)) - torch.searchsorted(episode, episode)
    np.savetxt(
        file := io.BytesIO(),
        _rows(episode, step.double() * driving.period, 0, driving.motion, driving.command).numpy(),
        FORMAT,
    )
    return HEADER.encode() + file.getvalue()
