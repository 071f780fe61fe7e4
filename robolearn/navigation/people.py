"""People in `drive`: walkers in any map, the reference crowd, and recordings. None of them sees the robot."""

import math
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from robolearn.errors import RobolearnError
from robolearn.navigation.movers import PERSON_RADIUS
from robolearn.navigation.terrain import Course, Terrain
from robolearn.navigation.walkers import STEP, Habits, Walkers
from robolearn.robot.chance import Chance
from robolearn.robot.fields import sample
from robolearn.robot.scenery import Disc
from robolearn.runtime.poses import mounted
from robolearn.tables import read_columns, to_number

CROWD_ROOM, CROWD_SIZE, CROWD_SPEED, CROWD_SECONDS, CROWD_ARRIVAL = 6.5, 12, 1.0, 40.0, 0.5
CROSSING = 5.0  # metres from the middle to the start and to the goal
CLEAR = 3.0  # metres around the start in which nobody is at first
SPEEDS = (0.5, 1.5)
APPEARING = 1.0  # seconds after which a recorded person counts for contacts
ABSENT = 1e4  # the x of somebody who is not there
LEG, STANCE, SWING = 0.07, 0.1, 0.2  # a leg's radius, its distance to the side, and how far it swings
LONGEST_WALK = 120.0  # seconds, after which walkers retrace their paths
LARGEST_RECORDING = 2**27  # bytes


def at_time(paths: Tensor, time: float) -> Tensor:
    """People [4, N] at a time, from their `paths` [T, 4, N]."""
    span = len(paths) - 1
    place = abs((time / STEP + span) % (2 * span) - span)
    before = min(int(place + 1e-4), span - 1)
    here, there = paths[before], paths[before + 1]
    return torch.where((here[0] < ABSENT) & (there[0] < ABSENT), here.lerp(there, place - before), here)


def as_discs(people: Tensor, time: float, legs: bool) -> list[Disc]:
    """What a lidar sees of people [4, N]."""
    present = [each for each in people.T.tolist() if each[0] < ABSENT]
    if not legs:
        return [Disc(x, y, PERSON_RADIUS) for x, y, *_ in present]
    swings = [
        SWING * math.sin(math.tau * time + index) for index in range(people.shape[1]) if people[0, index] < ABSENT
    ]
    return [
        Disc(*mounted(pose, (side * swing, side * STANCE, 0))[:2], LEG)
        for pose, swing in zip(present, swings)
        for side in (-1, 1)
    ]


def crowd_paths(count: int, chance: Chance) -> Tensor:
    """The reference crowd, around a robot that starts at (-5, 0)."""
    places = chance.uniform(-5.5, 5.5, 2, 20 * count + 20)
    places = places[:, torch.hypot(places[0] + CROSSING, places[1]) >= CLEAR][:, :count, None]
    return Walkers(places, Habits(chance.uniform(*SPEEDS, count, 1)), 0.0, 5.0, chance).paths(CROWD_SECONDS)


def walkers_in(course: Course, count: int, chance: Chance) -> Tensor:
    """People who walk about between a course's start and its goal, and keep off the walls."""
    ends = torch.tensor([course.start[:2], course.goal[:2]])
    terrain = Terrain.of([course])
    middle, spread = ends.mean(0)[:, None, None], ends.diff(dim=0).abs().T[..., None] / 2 + CLEAR

    def room(position: Tensor) -> Tensor:
        return sample(terrain.clearance, *terrain.places(position[0], position[1], torch.zeros(1)))

    places = middle + spread * chance.uniform(-1, 1, 2, 500 * count, 1)
    usable = (room(places) >= PERSON_RADIUS) & (torch.hypot(*(places - ends[0, :, None, None])) >= CLEAR)
    if usable.sum() < count:
        raise RobolearnError(f"there is no room for {count} people between the start and the goal")
    places = places[:, usable[:, 0]][:, :count]
    return Walkers(places, Habits(chance.uniform(*SPEEDS, count, 1)), middle, spread, chance, room).paths(LONGEST_WALK)


class Recording:
    """People's positions over time, from a table with the columns t, person, x and y."""

    def __init__(self, file: str) -> None:
        self.people: dict[str, list[list[float]]] = {}
        for line, (t, person, x, y) in read_columns(
            Path(file).expanduser(), ("t", "person", "x", "y"), LARGEST_RECORDING
        ):
            self.people.setdefault(person, []).append([to_number(each, file, line) for each in (t, x, y)])
        self.tracks = [np.array(sorted(rows)) for rows in self.people.values()]
        everything = np.concatenate(self.tracks)
        self.file, self.middle, self.span = (
            file,
            np.median(everything[:, 1:], 0),
            (everything[:, 0].min(), everything[:, 0].max()),
        )

    def crossing(self, chance: Chance) -> tuple[float, Tensor]:
        """A random crossing of the recording's middle, which becomes the origin: its angle, and the people's paths."""
        for _ in range(1000):
            start, angle = (
                float(chance.uniform(0, 1, 1)) * (self.span[1] - self.span[0]) + self.span[0],
                float(chance.uniform(-math.pi, math.pi, 1)),
            )
            times = start + STEP * np.arange(round(CROWD_SECONDS / STEP) + 2)
            if paths := [
                self._path(each, times) for each in self.tracks if each[0, 0] < times[-1] and each[-1, 0] > start
            ]:
                table = torch.tensor(np.stack(paths, -1), dtype=torch.float32)
                if (
                    torch.hypot(
                        table[0, 0] + CROSSING * math.cos(angle), table[0, 1] + CROSSING * math.sin(angle)
                    ).min()
                    >= CLEAR
                ):
                    return angle, table
        raise RobolearnError(f"{self.file} has no crossing with people in it and a start that is clear")

    def _path(self, track: NDArray[np.float64], times: NDArray[np.float64]) -> NDArray[np.float64]:
        x, y = (np.interp(times, track[:, 0], track[:, axis] - self.middle[axis - 1]) for axis in (1, 2))
        there = (times >= track[0, 0]) & (times <= track[-1, 0])
        heading = np.unwrap(np.arctan2(np.gradient(y), np.gradient(x)))
        return np.stack([np.where(there, x, ABSENT), y, heading, there & (times >= track[0, 0] + APPEARING)], 1)
