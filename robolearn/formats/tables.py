"""Driving logs as text tables: CSV in its dialects, `rostopic echo -p`, PlotJuggler, and our own trajectories.csv."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from robolearn.config.commands import FitSettings
from robolearn.errors import RobolearnError
from robolearn.formats.columns import ANGLE_UNITS, TIME_UNITS, Column, assigned, recognised
from robolearn.formats.streams import MOST_SAMPLES, Array, Streams, yaw_of

SEPARATORS = (",", ";", "\t", "|", " ")
HEADER_WITHIN = 50  # lines
LARGEST_FILE = 2**30
BLANK = ("", "nan", "na", "n/a", "null", "none")
EPOCHS = {"ms": 1e12, "us": 1e15, "ns": 1e18}  # about what Unix time reads in each unit
COMMENT = re.compile(r"\s*#(?![A-Z]+[!?/])")  # but not a spreadsheet's #N/A or #VALUE!
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)


def read_table(path: Path, names: Sequence[str] | None, settings: FitSettings) -> list[Streams]:
    """One `Streams` for each episode. `names` are those of the columns, in place of the file's own header."""
    if path.stat().st_size > LARGEST_FILE:
        raise RobolearnError(f"{path} is larger than 1 GB; cut it shorter, or leave out columns")
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    if any("\0" in line for line in lines[:2]):
        raise RobolearnError(f"{path} is neither a bag nor UTF-8 text; save a table as CSV in UTF-8")
    if len(lines) > MOST_SAMPLES:
        raise RobolearnError(f"{path} has more than {MOST_SAMPLES:,} rows; cut it shorter")
    first, separator, names = _layout(path, lines, names)
    columns = assigned(names, settings.command_topic, settings.pose_topic, str(path))
    if "t" not in columns:
        raise RobolearnError(f"{path} has no time column; call it t or time")
    values = _numbers(path, _rows(lines[first:], separator), first + 1, columns, names)
    if not len(values["t"]):
        raise RobolearnError(f"{path} has no rows of data")

    def scaled(role: str, default: float = 1.0) -> Array:
        return values[role] * (columns[role].unit or default)

    time = scaled("t", 1.0 if columns["t"].unit else _time_unit(path, values["t"], settings.time_unit))
    angle = ANGLE_UNITS[settings.angle_unit or "rad"]
    commands, poses = np.full((len(time), 3), np.nan), np.full((len(time), 4), np.nan)
    if _has(path, columns, "cmd_v", "cmd_w"):
        commands = np.stack([time, scaled("cmd_v"), scaled("cmd_w", angle)], 1)
    if "qz" in columns and "qw" in columns:
        values["yaw"] = yaw_of(*(values.get(f"q{axis}", np.zeros_like(time)) for axis in "xyzw"))
        columns["yaw"] = columns["qw"]._replace(unit=1.0)
    if _has(path, columns, "x", "y", "yaw"):
        poses = np.stack([time, scaled("x"), scaled("y"), scaled("yaw", angle)], 1)
    ours, episode = (
        values.get("robot", np.zeros_like(time)) == 0,
        np.nan_to_num(values.get("episode", np.zeros_like(time))),
    )
    rows = np.flatnonzero(ours)[episode[ours].argsort(kind="stable")]
    return [
        Streams(str(path), *(table[each][~np.isnan(table[each, 1:]).all(1)] for table in (commands, poses)))
        for each in np.split(rows, np.flatnonzero(np.diff(episode[rows])) + 1)
    ]


def _rows(lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    return map(str.split, lines) if separator == " " else csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _layout(path: Path, lines: Sequence[str], names: Sequence[str] | None) -> tuple[int, str, Sequence[str]]:
    """Where the data begins, the separator, and the columns' names. Titles above the header are passed over."""
    for (index, line), separator in itertools.product(enumerate(lines[:HEADER_WITHIN]), SEPARATORS):
        cells = next(_rows([line.lstrip("#")], separator), [])
        if names is None and "t" in (roles := recognised(cells)) and len(roles) >= 3:
            return index + 1, separator, cells
        if (
            names is not None
            and len(cells) >= max(len(names), 3)
            and NUMBER.fullmatch(cells[0].strip())
            and line[0] != "#"
        ):
            return index, separator, [*names, *[""] * (len(cells) - len(names))]
    if names is not None:
        raise RobolearnError(f"{path} has no rows of {len(names)} numbers, as columns= says that it should")
    raise RobolearnError(
        f"{path} has no header that names a time and either x, y, yaw or cmd_v, cmd_w; "
        "name the columns with columns=[t,x,y,yaw,cmd_v,cmd_w], one such list for each file"
    )


def _numbers(
    path: Path, rows: Iterator[list[str]], first: int, columns: dict[str, Column], names: Sequence[str]
) -> dict[str, Array]:
    """The wanted columns, with NaN for blank cells. Empty rows, comments and repeats of the header are passed."""
    table, marks = [], set()
    for line, cells in enumerate(rows, first):
        if not any(map(str.strip, cells)) or COMMENT.match(cells[0]) or cells == names:
            continue
        if any(map(str.strip, cells[len(names) :])):
            raise RobolearnError(f"{path}, line {line}: {len(cells)} values, but only {len(names)} columns")
        row = []
        for column in columns.values():
            text = cells[column.place].strip() if column.place < len(cells) else ""
            marks |= {mark for mark in ".," if mark in text}
            try:
                row.append(np.nan if text.lower() in BLANK else float(text.replace(",", ".")))
            except ValueError:
                raise RobolearnError(
                    f"{path}, line {line}: '{text[:40]}' in column '{column.name}' is not a number"
                ) from None
        if len(marks) > 1:
            raise RobolearnError(f"{path}, line {line}: numbers have both points and commas; use one decimal mark only")
        table.append(row)
    return dict(zip(columns, np.array(table).reshape(-1, len(columns)).T))


def _has(path: Path, columns: dict[str, Column], *roles: str) -> bool:
    present = [role for role in roles if role in columns]
    if 0 < len(present) < len(roles):
        raise RobolearnError(
            f"{path} has {' and '.join(present)} but no {' or '.join(sorted(set(roles) - set(present)))}"
        )
    return bool(present)


def _time_unit(path: Path, time: Array, stated: str | None) -> float:
    """Seconds, unless the user says otherwise or the values are Unix time in a finer unit. Anything else is refused."""
    time = np.unique(time[np.isfinite(time)])
    if stated or len(time) < 2:
        return TIME_UNITS[stated or "s"]
    for unit, now in EPOCHS.items():
        if now <= time[0] < 4 * now:
            return TIME_UNITS[unit]
    if (interval := np.median(np.diff(time))) >= 1:
        raise RobolearnError(f"{path}: times are {interval:g} apart, too far for seconds; give time_unit=ms, us or ns")
    return 1.0
