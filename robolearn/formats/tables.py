"""A driving log from a table."""

from pathlib import Path

import numpy as np

from robolearn.formats.streams import Streams
from robolearn.runtime.arrays import Array
from robolearn.runtime.motion import OURS
from robolearn.runtime.recordings.choices import Choices
from robolearn.runtime.recordings.driving_columns import VELOCITY_ROLES
from robolearn.runtime.recordings.driving_table import DrivingTable


def read_table(path: Path, choices: Choices) -> list[Streams]:
    """One `Streams` for each episode."""
    table = DrivingTable(path, choices, ignored=VELOCITY_ROLES)
    commands = np.column_stack([table.time, table.commands(), table.stamps("command")])
    poses = np.column_stack([table.time, table.poses(), table.stamps("pose")])
    is_ours = table.robots() == OURS
    notes = list(table.notes)
    if not is_ours.all():
        notes.append(f"left out {(~is_ours).sum()} rows whose robot is not {OURS}")
    episodes = [rows[is_ours[rows]] for rows in table.episodes()]
    return [Streams(str(path), _filled(commands[rows]), _filled(poses[rows]), tuple(notes)) for rows in episodes]


def _filled(table: Array) -> Array:
    """The rows that have any value beside their times. Each topic may have rows of its own."""
    return table[~np.isnan(table[:, 1:-1]).all(1)]
