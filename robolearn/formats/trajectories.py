"""trajectories.csv: one row for each robot and control step."""

from typing import TextIO

import numpy as np
import torch

from robolearn.config.robot import CONTROL_STEP
from robolearn.control.rollout import Trace
from robolearn.robot.state import wrap

HEADER = "episode,t,robot,x,y,yaw,v,w,cmd_v,cmd_w\n"


def write_rows(file: TextIO, trace: Trace, first_episode: int) -> None:
    """Append the true states of a trace, with the commands sent in them."""
    tables = []
    for index, (robot, command) in enumerate(zip(trace.truth.robots, trace.commands)):
        names = trace.run + first_episode, trace.step.double() * CONTROL_STEP, torch.full_like(trace.run, index)
        rows = [*names, robot.x, robot.y, wrap(robot.yaw), robot.velocity, command]
        tables.append(torch.vstack([row.double() for row in rows]).T)
    np.savetxt(file, torch.stack(tables, 1).flatten(0, 1).numpy(), "%d,%.1f,%d" + ",%.6f" * 7)
