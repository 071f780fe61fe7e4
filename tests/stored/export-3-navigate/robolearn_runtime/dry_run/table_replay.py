"""Replays a table of poses, as the runtime's `step` would be given them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import RobolearnError
from ..geometry import Axes
from ..motion import OURS, POSE, VELOCITY
from ..pilot import Pilot
from ..recordings.choices import Choices
from ..recordings.driving_columns import COMMAND_ROLES
from ..recordings.driving_table import DrivingTable
from ..recordings.plausibility import check_pose_units
from ..recordings.progress import with_progress
from .findings import Finding, regularity
from .metronome import Metronome, Step


class Stretch(NamedTuple):
    """One episode of a table."""

    times: Array  # [N] rising
    motions: Array  # [N, R, 5]


class TableReplay:
    def __init__(self, path: Path, choices: Choices, pilot: Pilot) -> None:
        self._path = path
        self._pilot = pilot
        table = DrivingTable(path, choices, ignored=COMMAND_ROLES)
        motions = np.column_stack([table.poses(), table.velocities()])
        self._notes = list(table.notes)
        is_whole = np.isfinite(table.time) & np.isfinite(motions[:, POSE]).all(1)
        if not is_whole.any():
            raise RobolearnError(f"{path} has no poses; it needs the columns t,x,y,yaw")
        if lost := (~is_whole & ~np.isnan(motions[:, POSE]).all(1)).sum():
            self._notes.append(f"dropped {lost} rows with a missing or infinite value")
        if np.isnan(motions[:, VELOCITY]).all():
            self._notes.append("the table has no columns v and w, so velocities are taken from its poses")

        robots = table.robots()
        episodes = [rows[is_whole[rows]] for rows in table.episodes() if is_whole[rows].any()]
        self._stretches = [self._stretch(table.time[rows], robots[rows], motions[rows]) for rows in episodes]
        for times, own_motions in self._stretches:
            check_pose_units(str(path), times, own_motions[:, OURS, POSE], choices)

    def _stretch(self, times: Array, robots: Array, motions: Array) -> Stretch:
        """The moments at which each of the task's robots has a row."""
        count = self._pilot.spec.robots
        moments, moment_of_row = np.unique(times, return_inverse=True)
        together = np.full((len(moments), count, motions.shape[-1]), np.nan)
        for robot in range(count):
            together[moment_of_row[robots == robot], robot] = motions[robots == robot]
        has_all = np.isfinite(together[..., POSE]).all((1, 2))
        if not has_all.any():
            raise RobolearnError(f"{self._path} needs a row at each time for each of {count} robots, numbered from 0")
        return Stretch(moments[has_all], _with_velocities(moments[has_all], together[has_all]))

    def steps(self) -> Iterator[Step]:
        for times, motions in self._stretches:
            self._pilot.reset()
            metronome = Metronome(self._pilot.period)
            latest = 0
            for row, time in enumerate(with_progress(times.tolist(), len(times), "replaying", "row")):
                yield from self._steps_at(metronome.before(time), times[latest], motions[latest])
                latest = row
            yield from self._steps_at(metronome.through(times[latest]), times[latest], motions[latest])

    def _steps_at(self, beats: Iterator[float], measured_at: float, motions: Array) -> Iterator[Step]:
        return (Step(now, self._pilot.step(motions, now - measured_at)) for now in beats)

    def findings(self) -> list[Finding]:
        intervals = np.concatenate([np.diff(times) for times, _ in self._stretches])
        return [*(Finding("Note", note) for note in self._notes), Finding("Poses", regularity(intervals))]


def _with_velocities(times: Array, motions: Array) -> Array:
    """Those that `motions` [N, R, 5] lack are taken from the step that led to each pose."""
    x, y, yaw, *_ = np.moveaxis(motions, -1, 0)
    yaw = np.unwrap(yaw, axis=0)
    heading = (yaw[1:] + yaw[:-1]) / 2
    ahead, _ = Axes(np.cos(heading), np.sin(heading)).inward(np.diff(x, axis=0), np.diff(y, axis=0))
    shown = np.zeros_like(motions[..., VELOCITY])
    shown[1:] = np.stack([ahead, np.diff(yaw, axis=0)], -1) / np.diff(times)[:, None, None]
    reported = motions[..., VELOCITY]
    return np.concatenate([motions[..., POSE], np.where(np.isnan(reported), shown, reported)], -1)
