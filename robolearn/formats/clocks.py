"""Puts a log's commands and poses on the robot's one clock, whatever the recorder's did.

Header stamps are the robot's time. Each pose pairs one with the recorder's, and commands are placed by those pairs, so
a simulator may run at any pace or pause, and two computers may drift. Where a clock steps, the log is cut in two.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from robolearn.formats.streams import COMMAND, COMMAND_STAMP, POSE, POSE_STAMP, TIME, Streams
from robolearn.runtime.arrays import Array
from robolearn.runtime.errors import RobolearnError

SMOOTHED = 9  # poses, over which the jitter of their arrival is taken out
LEAST_PIECE = 20  # poses
SAME_CLOCK = 0.6  # seconds by which a command's stamp may differ from the poses' clock
SAME_PACE = 0.05  # and by which that difference may drift
STEP_BACK = 0.25  # seconds


def on_one_clock(log: Streams) -> list[Streams]:
    """The log in pieces, in each of which t is the robot's time."""
    commands = _with_stamps(log.commands, COMMAND_STAMP)
    poses = _with_stamps(log.poses, POSE_STAMP)
    if log.clock is not None:
        recorded, simulated = log.clock.T
        if _runs(simulated) and not _runs(poses[:, POSE_STAMP]):
            poses[:, POSE_STAMP] = np.interp(poses[:, TIME], recorded, simulated)

    command_pieces = _cut_at_steps_back(commands)
    pose_pieces = _cut_at_steps_back(poses)
    if len(command_pieces) != len(pose_pieces):
        raise RobolearnError(f"{log.source}: time steps back in only one of commands and poses; are they on one clock?")
    pieces = list(zip(command_pieces, pose_pieces))
    notes = list(log.notes)
    if len(pieces) > 1:
        notes.append(f"cut the log {len(pieces) - 1} times where its time steps back")
    if _runs(poses[:, POSE_STAMP]):
        pieces = [each for piece in pieces for each in _by_stamps(*piece, notes)]

    plain = [Streams(log.source, told[:, :COMMAND_STAMP], seen[:, :POSE_STAMP]) for told, seen in pieces if len(told)]
    if not plain:
        raise RobolearnError(f"{log.source}: commands and poses do not overlap in time; are they on one clock?")
    first, *others = plain
    return [first._replace(notes=tuple(notes)), *others]


def _with_stamps(table: Array, column: int) -> Array:
    """A copy that has a last `column` of stamps, if only of NaN."""
    _, columns = table.shape
    return np.pad(table, ((0, 0), (0, column + 1 - columns)), constant_values=np.nan)


def _runs(stamps: Array) -> bool:
    """Whether stamps were set, and finely enough to tell messages apart."""
    distinct = np.unique(stamps[stamps > 0])
    return bool(len(distinct) > 2 and (stamps > 0).mean() > 0.5 and np.median(np.diff(distinct)) < 0.9)


def _cut_at_steps_back(table: Array) -> list[Array]:
    """Rows that are merely out of order, or in reverse, are no step of the clock."""
    known = np.flatnonzero(np.isfinite(table[:, TIME]))
    time = table[known, TIME]
    back = np.flatnonzero(np.diff(time) < -STEP_BACK)
    if len(back) >= 0.01 * len(table):
        return [table]
    lasting = [row for row in back if row >= 2 and time[row + 1 : row + 3].max() < time[row - 1]]
    return np.split(table, known[np.array(lasting, int) + 1])


def _by_stamps(commands: Array, poses: Array, notes: list[str]) -> Iterator[tuple[Array, Array]]:
    """Commands and poses on the clock of the poses' stamps, in pieces between its steps."""
    poses = poses[(poses[:, POSE_STAMP] > 0) & np.isfinite(poses[:, TIME])]
    poses = poses[poses[:, TIME].argsort(kind="stable")]
    stamps = poses[:, POSE_STAMP]
    steps = np.diff(stamps)
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 0
    # Jitter reorders neighbours, so a cut needs a step that no neighbour takes back.
    highest = ndimage.maximum_filter1d(stamps, 3, origin=1)
    lowest = ndimage.minimum_filter1d(stamps, 3, origin=-1)
    cuts = (steps < -0.15 - 2 * usual) | (lowest[1:] - highest[:-1] > 0.2 + 2 * usual)
    pieces = [each for each in np.split(poses, np.flatnonzero(cuts) + 1) if len(each) >= LEAST_PIECE]
    if cuts.any():
        lost = len(poses) - sum(map(len, pieces))
        notes.append(f"cut the log where a clock steps or the poses pause, leaving out {lost} poses")

    for piece in pieces:
        received = piece[:, TIME]
        stamped = np.sort(piece[:, POSE_STAMP])
        pace = np.ptp(stamped) / max(np.ptp(received), 1e-9)
        if not pace:
            continue
        if abs(pace - 1) > 0.01:
            notes.append(f"used the poses' own clock, which ran at {pace:.2f} times the recorder's pace")
        steady = (stamped - stamped.min()) / pace
        arrival = np.maximum.accumulate(steady + ndimage.median_filter(received - steady, SMOOTHED, mode="nearest"))
        told = _in_force(commands, arrival.min(), arrival.max() + usual / pace)
        placed = np.interp(told[:, TIME], arrival, stamped)
        time = told[:, COMMAND_STAMP] if _same_clock(told[:, COMMAND_STAMP], placed) else placed
        yield np.column_stack([time, told[:, COMMAND]]), np.column_stack([piece[:, POSE_STAMP], piece[:, POSE]])


def _in_force(commands: Array, start: float, stop: float) -> Array:
    """The commands sent between two times and the last one before, in time order."""
    sent = np.sort(commands[:, TIME])
    earliest = sent[max(int(np.searchsorted(sent, start, "right")) - 1, 0)]
    told = commands[(commands[:, TIME] >= earliest) & (commands[:, TIME] <= stop)]
    return told[told[:, TIME].argsort(kind="stable")]


def _same_clock(stamps: Array, placed: Array) -> bool:
    """Whether commands' own stamps are on the poses' clock, and not on that of another computer."""
    if len(stamps) < 6 or not _runs(stamps):
        return False
    early, _, late = (np.median(part) for part in np.array_split(stamps - placed, 3))
    return bool(abs(early) < SAME_CLOCK and abs(late - early) < SAME_PACE and (stamps > 0).all())
