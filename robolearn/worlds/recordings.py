"""Recorded people, to be crossed in the open."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.runtime.arrays import Array
from robolearn.runtime.errors import RobolearnError
from robolearn.tables import read_columns, to_number
from robolearn.worlds.people import ABSENT, CLEAR, CROSSING, CROSSING_SECONDS, STEP, at_time

APPEARING = 1.0  # seconds after which a recorded person counts for contacts
LARGEST_FILE = 2**27  # bytes
ATTEMPTS = 1000


class Track(NamedTuple):
    """One person's positions, in time order."""

    time: Array
    x: Array
    y: Array


class Recording:
    """From a table with the columns t, person, x and y. The median position becomes the origin."""

    def __init__(self, file: str) -> None:
        people: dict[str, list[list[float]]] = {}
        for line, (t, person, x, y) in read_columns(Path(file).expanduser(), ("t", "person", "x", "y"), LARGEST_FILE):
            people.setdefault(person, []).append([to_number(cell, file, line) for cell in (t, x, y)])
        everybody = Track(*np.concatenate(list(people.values())).T)
        middle = (0, np.median(everybody.x), np.median(everybody.y))
        self._file = file
        self._tracks = [Track(*(np.array(sorted(rows)) - middle).T) for rows in people.values()]
        self._first = everybody.time.min()
        self._seconds = everybody.time.max() - self._first

    def crossing(self, chance: Chance) -> tuple[float, Tensor]:
        """A crossing of the middle at a random time: its angle, and the people's paths."""
        for _ in range(ATTEMPTS):
            start = float(chance.uniform(0, 1, 1)) * self._seconds + self._first
            angle = float(chance.uniform(-math.pi, math.pi, 1))
            times = start + STEP * np.arange(round(CROSSING_SECONDS / STEP) + 2)
            about = [track for track in self._tracks if track.time[0] < times[-1] and track.time[-1] > start]
            if not about:
                continue
            paths = torch.tensor(np.stack([_path(track, times) for track in about], -1), dtype=torch.float32)
            people = at_time(paths, 0.0)
            from_start = torch.hypot(people.x + CROSSING * math.cos(angle), people.y + CROSSING * math.sin(angle))
            if from_start.min() >= CLEAR:
                return angle, paths
        raise RobolearnError(f"{self._file} has no crossing with people in it and a start that is clear")


def _path(track: Track, times: Array) -> Array:
    """The rows of `People` [T, 4] for one person at some times."""
    x = np.interp(times, track.time, track.x)
    y = np.interp(times, track.time, track.y)
    heading = np.unwrap(np.arctan2(np.gradient(y), np.gradient(x)))
    there = (times >= track.time[0]) & (times <= track.time[-1])
    counts = there & (times >= track.time[0] + APPEARING)
    return np.stack([np.where(there, x, ABSENT), y, heading, counts], 1)
