"""Puts a log's commands and poses on the robot's one clock, whatever the recorder's did.

Header stamps are the robot's time. Each pose pairs one with the recorder's, and commands are placed by those pairs, so
a simulator may run at any pace or pause, and two computers may drift. Where a clock steps, the log is cut in two.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from robolearn.errors import RobolearnError
from robolearn.formats.streams import Array, Streams

SMOOTHED = 9  # poses, over which the jitter of their arrival is taken out
LEAST_PIECE = 20  # poses
SAME_CLOCK, SAME_PACE = 0.6, 0.05  # seconds by which a command's stamp may differ, and that difference drift


def on_one_clock(log: Streams) -> list[Streams]:
    """The log in pieces, in each of which t is the robot's time."""
    commands, poses = (
        np.pad(table, ((0, 0), (0, width - table.shape[1])), constant_values=np.nan)
        for table, width in ((log.commands, 4), (log.poses, 5))
    )
    if log.clock is not None and _runs(log.clock[:, 1]) and not _runs(poses[:, 4]):
        poses[:, 4] = np.interp(poses[:, 0], *log.clock.T)
    pieces = list(zip(_cut_at_steps_back(commands), _cut_at_steps_back(poses)))
    if len({len(_cut_at_steps_back(table)) for table in (commands, poses)}) > 1:
        raise RobolearnError(f"{log.source}: time steps back in only one of commands and poses; are they on one clock?")
    notes = [f"cut the log {len(pieces) - 1} times where its time steps back"] * (len(pieces) > 1)
    if _runs(poses[:, 4]):
        pieces = [each for piece in pieces for each in _by_stamps(*piece, notes)]
    plain = [Streams(log.source, told[:, :3], seen[:, :4]) for told, seen in pieces if len(told)]
    if not plain:
        raise RobolearnError(f"{log.source}: commands and poses do not overlap in time; are they on one clock?")
    return [plain[0]._replace(notes=(*log.notes, *notes)), *plain[1:]]


def _runs(stamps: Array) -> bool:
    """Whether stamps were set, and finely enough to tell messages apart."""
    distinct = np.unique(stamps[stamps > 0])
    return bool(len(distinct) > 2 and (stamps > 0).mean() > 0.5 and np.median(np.diff(distinct)) < 0.9)


def _cut_at_steps_back(table: Array) -> list[Array]:
    """Rows that are merely out of order, or in reverse, are no step of the clock."""
    time = table[:, 0]
    steps = np.diff(time[known := np.flatnonzero(np.isfinite(time))])
    back = np.flatnonzero(steps < -0.25)
    lasting = [each for each in back if each >= 2 and time[known[each + 1 :][:2]].max() < time[known[each - 1]]]
    return np.split(table, known[np.array(lasting, int) + 1]) if len(back) < 0.01 * len(time) else [table]


def _by_stamps(commands: Array, poses: Array, notes: list[str]) -> Iterator[tuple[Array, Array]]:
    poses = poses[(poses[:, 4] > 0) & np.isfinite(poses[:, 0])]
    poses = poses[poses[:, 0].argsort(kind="stable")]
    steps = np.diff(poses[:, 4])
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 0
    # Jitter reorders neighbours, so a cut needs a step that no neighbour takes back.
    highest, lowest = (
        ndimage.maximum_filter1d(poses[:, 4], 3, origin=1),
        ndimage.minimum_filter1d(poses[:, 4], 3, origin=-1),
    )
    cuts = (steps < -0.15 - 2 * usual) | (lowest[1:] - highest[:-1] > 0.2 + 2 * usual)
    pieces = [each for each in np.split(poses, np.flatnonzero(cuts) + 1) if len(each) >= LEAST_PIECE]
    if cuts.any():
        lost = len(poses) - sum(map(len, pieces))
        notes.append(f"cut the log where a clock steps or the poses pause, leaving out {lost} poses")
    for piece in pieces:
        received, stamped = piece[:, 0], np.sort(piece[:, 4])
        pace = np.ptp(stamped) / max(np.ptp(received), 1e-9)
        if not pace:
            continue
        if abs(pace - 1) > 0.01:
            notes.append(f"used the poses' own clock, which ran at {pace:.2f} times the recorder's pace")
        steady = (stamped - stamped[0]) / pace
        arrival = np.maximum.accumulate(steady + ndimage.median_filter(received - steady, SMOOTHED, mode="nearest"))
        first = max(np.searchsorted(sent := np.sort(commands[:, 0]), arrival[0], "right") - 1, 0)
        told = commands[(commands[:, 0] >= sent[first]) & (commands[:, 0] <= arrival[-1] + usual / pace)]
        told = told[told[:, 0].argsort(kind="stable")]
        placed = np.interp(told[:, 0], arrival, stamped)
        time = told[:, 3] if _same_clock(told[:, 3], placed) else placed
        yield np.column_stack([time, told[:, 1:3]]), piece[:, [4, 1, 2, 3]]


def _same_clock(stamps: Array, placed: Array) -> bool:
    """Whether commands' own stamps are on the poses' clock, and not on that of another computer."""
    if len(stamps) < 6 or not _runs(stamps):
        return False
    early, _, late = (np.median(part) for part in np.array_split(stamps - placed, 3))
    return bool(abs(early) < SAME_CLOCK and abs(late - early) < SAME_PACE and (stamps > 0).all())
