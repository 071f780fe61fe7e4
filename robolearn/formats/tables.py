"""Driving logs as text tables: CSV in its dialects, `rostopic echo -p`, PlotJuggler, and our own trajectories.csv."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from robolearn.config.commands import FitSettings
from robolearn.formats.columns import ANGLE_UNITS, TIME_UNITS, Column, assigned, recognised
from robolearn.formats.streams import MOST_SAMPLES, Streams
from robolearn.runtime.arrays import Array
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.ros.messages import yaw_of

SEPARATORS = (",", ";", "\t", "|", " ")
HEADER_WITHIN = 50  # lines
LARGEST_FILE = 2**30
BLANK = ("", "nan", "na", "n/a", "null", "none")
EPOCHS = {"ms": 1e12, "us": 1e15, "ns": 1e18}  # about what Unix time reads in each unit
COMMENT = re.compile(r"\s*#(?![A-Z]+[!?/])")  # but not a spreadsheet's #N/A or #VALUE!
FASTEST_TURN = 6.5  # turn commands that stay under this are in rad/s, whatever the unit of the heading
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)


def read_table(path: Path, names: Sequence[str] | None, settings: FitSettings) -> list[Streams]:
    """One `Streams` for each episode. `names` are those of the columns, in place of the file's own header."""
    if path.stat().st_size > LARGEST_FILE:
        raise RobolearnError(f"{path} is larger than 1 GB; cut it shorter, or leave out columns")
    lines = path.read_text("utf-8-sig", errors="replace").split("\n")
    if any("\0" in line for line in lines[:2]):
        raise RobolearnError(f"{path} is neither a bag nor UTF-8 text; save a table as CSV in UTF-8")
    if len(lines) > MOST_SAMPLES:
        raise RobolearnError(f"{path} has more than {MOST_SAMPLES:,} rows; cut it shorter")
    first, separator, names = _layout(path, lines, names)
    columns, notes = assigned(names, settings.command_topic, settings.pose_topic, str(path))
    if "t" not in columns:
        raise RobolearnError(f"{path} has no time column; call it t or time")
    values = _numbers(path, _rows(_one_record_a_line(lines[first:], separator), separator), first + 1, columns, names)
    if not len(values["t"]):
        raise RobolearnError(f"{path} has no rows of data")

    def scaled(role: str, default: float = 1.0) -> Array:
        return values[role] * (columns[role].unit or default)

    def clock(role: str, fraction: str, stated: str | None = None) -> Array:
        if role not in columns:
            return np.full(len(values["t"]), np.nan)
        if fraction in columns:
            return values[role] + values[fraction] / 1e9
        return scaled(role, columns[role].unit or _time_unit(path, values[role], stated, strict=role == "t"))

    time = clock("t", "nanosec", settings.time_unit)
    angle = ANGLE_UNITS[settings.angle_unit or "rad"]
    _refuse_whole_seconds(path, time)
    commands = np.full((len(time), 4), np.nan)
    poses = np.full((len(time), 5), np.nan)
    if _has(path, columns, values, "cmd_v", "cmd_w"):
        in_radians = not columns["cmd_w"].unit and np.nanquantile(np.abs(values["cmd_w"]), 0.99) < FASTEST_TURN
        if in_radians and angle != 1:
            notes.append(f"read '{columns['cmd_w'].name}' in rad/s, as it is too small for degrees")
        turn = scaled("cmd_w", 1.0 if in_radians else angle)
        commands = np.stack([time, scaled("cmd_v"), turn, clock("command_header", "command_header_nanosec")], 1)
    has_yaw = "yaw" in columns and not np.isnan(values["yaw"]).all()
    if "qz" in columns and "qw" in columns and not (has_yaw and np.isnan(values["qw"]).all()):
        _has(path, columns, values, "qz", "qw")
        qx, qy = (np.nan_to_num(values.get(role, np.zeros_like(time))) for role in ("qx", "qy"))
        values["yaw"] = yaw_of(qx, qy, values["qz"], values["qw"])
        columns["yaw"] = columns["qw"]._replace(unit=1.0)
    if _has(path, columns, values, "x", "y", "yaw"):
        poses = np.stack(
            [time, scaled("x"), scaled("y"), scaled("yaw", angle), clock("pose_header", "pose_header_nanosec")], 1
        )
    ours = values.get("robot", np.zeros_like(time)) == 0
    episode = np.nan_to_num(values.get("episode", np.zeros_like(time)))
    if not ours.all():
        notes.append(f"left out {(~ours).sum()} rows whose robot is not 0")
    rows = np.flatnonzero(ours)[episode[ours].argsort(kind="stable")]
    return [
        Streams(str(path), _filled(commands[each]), _filled(poses[each]), tuple(notes))
        for each in np.split(rows, np.flatnonzero(np.diff(episode[rows])) + 1)
    ]


def _filled(table: Array) -> Array:
    """The rows that have any value beside their times. Each topic may have rows of its own."""
    return table[~np.isnan(table[:, 1:-1]).all(1)]


def _one_record_a_line(lines: list[str], separator: str) -> list[str]:
    """A note in quotes may go on over several lines. A quote before a row of numbers is a stray one, and is dropped."""
    for index in (index for index, line in enumerate(lines) if line.count('"') % 2):
        for later in range(index + 1, len(lines)):
            cells = lines[later].replace('"', "").split(None if separator == " " else separator)
            if lines[index].count('"') % 2 == 0 or sum(bool(NUMBER.fullmatch(cell.strip())) for cell in cells) >= 3:
                break
            lines[index] += f" {lines[later]}"
            lines[later] = ""
        if lines[index].count('"') % 2:
            lines[index] = "".join(lines[index].rsplit('"', 1))
    return lines


def _rows(lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        return map(str.split, lines)
    return (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines)


def _layout(path: Path, lines: Sequence[str], names: Sequence[str] | None) -> tuple[int, str, Sequence[str]]:
    """Where the data begins, the separator, and the columns' names. Titles above the header are passed over."""
    for (index, line), separator in itertools.product(enumerate(lines[:HEADER_WITHIN]), SEPARATORS):
        cells = next(_rows([line.lstrip("#")], separator), [])
        if names is None and {"t", "header"} & (roles := recognised(cells)).keys() and len(roles) >= 3:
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
    table = []
    marks = set()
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


def _has(path: Path, columns: dict[str, Column], values: dict[str, Array], *roles: str) -> bool:
    present = [role for role in roles if role in columns]
    if 0 < len(present) < len(roles):
        raise RobolearnError(
            f"{path} has {' and '.join(present)} but no {' or '.join(sorted(set(roles) - set(present)))}"
        )
    filled = {role: int(np.isfinite(values[role]).sum()) for role in present}
    for role, count in filled.items():
        if count < max(filled.values()) / 2 or not count:
            where = f"{max(filled.values()) - count} rows that should have it" if count else "every row"
            what = "the quaternion's column" if columns[role] in (columns.get("qz"), columns.get("qw")) else "column"
            raise RobolearnError(
                f"{path}: {what} '{columns[role].name}' is blank in {where}; export it with its values"
            )
    return bool(present)


def _refuse_whole_seconds(path: Path, time: Array) -> None:
    distinct = np.unique(time[np.isfinite(time)])
    if 2 < len(distinct) < len(time) / 3 and np.diff(distinct).min() >= 1:
        raise RobolearnError(
            f"{path}: its times are whole seconds that many rows share; if the nanoseconds have a column, "
            "name both, as in columns=[sec,nanosec,_,_,x,y,_,qx,qy,qz,qw]"
        )


def _time_unit(path: Path, time: Array, stated: str | None, strict: bool) -> float:
    """Seconds, unless the user says otherwise or the values are Unix time in a finer unit. Anything else is refused."""
    rows = len(time)
    time = np.unique(time[np.isfinite(time)])
    if stated or len(time) < 2:
        return TIME_UNITS[stated or "s"]
    for unit, now in EPOCHS.items():
        if now <= time[0] < 4 * now:
            return TIME_UNITS[unit]
    if strict and (interval := np.median(np.diff(time))) >= 1 and not (interval == 1 and len(time) < rows / 3):
        raise RobolearnError(f"{path}: times are {interval:g} apart, too far for seconds; give time_unit=ms, us or ns")
    return 1.0
