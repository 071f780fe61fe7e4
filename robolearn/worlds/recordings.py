"""Recorded people, to be crossed in the open."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.runtime.arrays import Array
from robolearn.runtime.errors import RobolearnError
from robolearn.worlds.people import ABSENT, CLEAR, CROSSING, CROSSING_SECONDS, STEP, at_time
from robolearn.worlds.people_table import Track, read_tracks

APPEARING = 1.0  # seconds after which a recorded person counts for contacts
ATTEMPTS = 1000


class Recording:
    """From a table with the columns t, person, x and y. The median position becomes the origin."""

    def __init__(self, file: str) -> None:
        tracks = read_tracks(Path(file).expanduser())
        everybody = Track(*np.hstack(tracks))
        middle_x = np.median(everybody.x)
        middle_y = np.median(everybody.y)
        self._file = file
        self._tracks = [Track(track.time, track.x - middle_x, track.y - middle_y) for track in tracks]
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
