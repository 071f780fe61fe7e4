"""A driving log as a table: CSV in its dialects, `rostopic echo -p`, PlotJuggler, and our own trajectories.csv."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from ..arrays import Array, Indices
from ..errors import RobolearnError
from ..ros.messages import yaw_of
from .choices import Choices
from .driving_columns import COMMAND_ROLES, VELOCITY_ROLES, assigned, is_header
from .tables import check_filled, read_series
from .text import TextTable, table_under_header, table_with_names
from .units import ANGLE_UNITS, TIME_UNITS, unit_of_unix_time

KEY_PRESSES_APART = 8.0  # seconds, which those of somebody who drives stay under
FASTEST_TURN = 6.5  # turn rates that stay under this are in rad/s, whatever the unit of the heading


class DrivingTable:
    """Its N rows, in seconds, metres and radians. What a row or the whole table lacks is NaN.

    The columns of the `ignored` roles are not read, so nothing in them can be at fault.
    """

    def __init__(self, path: Path, choices: Choices, ignored: Collection[str]) -> None:
        self._path = path
        self._choices = choices
        self._angle_unit = ANGLE_UNITS[choices.angle_unit or "rad"]
        text = _opened(path, choices)
        columns, self.notes = assigned(text.names, choices, str(path))
        if "t" not in columns:
            raise RobolearnError(f"{path} has no time column; call it t or time")
        self._series = read_series(text, {role: column for role, column in columns.items() if role not in ignored})
        self._length = len(self._series["t"].values)
        self.time = self._time()

    def poses(self) -> Array:
        """[N, 3] x, y and yaw"""
        if self._has_quaternions():
            self._has("x", "y", "qz", "qw")
            qx, qy = (np.nan_to_num(self._values(role)) for role in ("qx", "qy"))
            yaw = yaw_of(qx, qy, self._values("qz"), self._values("qw"))
        elif self._has("x", "y", "yaw"):
            yaw = self._series["yaw"].scaled(self._angle_unit)
        else:
            return np.full((self._length, 3), np.nan)
        return np.column_stack([self._series["x"].scaled(), self._series["y"].scaled(), yaw])

    def commands(self) -> Array:
        """[N, 2] speed and turn rate"""
        return self._rates(*COMMAND_ROLES)

    def velocities(self) -> Array:
        """[N, 2] as measured"""
        return self._rates(*VELOCITY_ROLES)

    def stamps(self, kind: str) -> Array:
        """[N] from the headers of the "pose" or the "command" messages"""
        if (stamps := self._series.get(f"{kind}_header")) is None:
            return np.full(self._length, np.nan)
        if fraction := self._series.get(f"{kind}_header_nanosec"):
            return stamps.values + fraction.values / 1e9
        return stamps.scaled(unit_of_unix_time(stamps.values) or 1.0)

    def robots(self) -> Array:
        """[N] which of a task's robots each row is of"""
        return self._values("robot") if "robot" in self._series else np.zeros(self._length)

    def episodes(self) -> Iterator[Indices]:
        """The rows of each."""
        episode = np.nan_to_num(self._values("episode"))
        rows = episode.argsort(kind="stable")
        return iter(np.split(rows, np.flatnonzero(np.diff(episode[rows])) + 1))

    def _values(self, role: str) -> Array:
        return self._series[role].values if role in self._series else np.full(self._length, np.nan)

    def _has_quaternions(self) -> bool:
        """They go before a yaw, unless they are blank."""
        has_yaw = not np.isnan(self._values("yaw")).all()
        return {"qz", "qw"} <= self._series.keys() and not (has_yaw and np.isnan(self._values("qw")).all())

    def _has(self, *roles: str) -> bool:
        """Whether the table has these columns. It must have all of them or none."""
        present = [role for role in roles if role in self._series]
        if present and (missing := [role for role in roles if role not in present]):
            raise RobolearnError(f"{self._path} has {' and '.join(present)} but no {' or '.join(missing)}")
        check_filled(self._path, [self._series[role] for role in present])
        return bool(present)

    def _rates(self, speed: str, turn_rate: str) -> Array:
        if not self._has(speed, turn_rate):
            return np.full((self._length, 2), np.nan)
        turns = self._series[turn_rate]
        unit = self._angle_unit
        if unit != 1 and not turns.unit and np.nanquantile(np.abs(turns.values), 0.99) < FASTEST_TURN:
            self.notes.append(f"read '{turns.name}' in rad/s, as it is too small for degrees")
            unit = 1.0
        return np.column_stack([self._series[speed].scaled(), turns.scaled(unit)])

    def _time(self) -> Array:
        """In seconds, unless another unit is stated or it is Unix time in a finer one. Anything else is refused."""
        series = self._series["t"]
        check_filled(self._path, [series])
        if "nanosec" in self._series:
            return series.values + self._values("nanosec") / 1e9
        chosen = self._choices.time_unit
        unit = series.unit or (TIME_UNITS[chosen] if chosen else unit_of_unix_time(series.values))
        time = series.values * (unit or 1.0)

        intervals = np.diff(np.unique(time[np.isfinite(time)]))
        spelled = self._choices.spelled
        are_shared = 1 < len(intervals) < self._length / 3
        usual = float(np.median(intervals)) if len(intervals) else 0.0
        may_be_key_presses = "x" not in self._series and (intervals % 1).any()
        too_far = KEY_PRESSES_APART if may_be_key_presses else 1.0
        if not unit and usual >= too_far and not (usual == 1 and are_shared):
            raise RobolearnError(
                f"{self._path}: times are {usual:g} apart, which is far for seconds; "
                f"give {spelled('time_unit')}ms, us, ns or s"
            )
        if are_shared and intervals.min() >= 1:
            raise RobolearnError(
                f"{self._path}: its times are whole seconds that many rows share; if the nanoseconds have a column, "
                f"name both, as in {spelled('columns')}[sec,nanosec,_,_,x,y,_,qx,qy,qz,qw]"
            )
        return time


def _opened(path: Path, choices: Choices) -> TextTable:
    option = choices.spelled("columns")
    if (names := choices.columns) is not None:
        table = table_with_names(path, names)
        fault = f"has no rows of {len(names)} numbers, as {option} says that it should"
    else:
        table = table_under_header(path, is_header)
        fault = (
            "has no header that names a time and either x, y, yaw or cmd_v, cmd_w; "
            f"name its columns, as in {option}[t,x,y,yaw,cmd_v,cmd_w]"
        )
    if table is None:
        raise RobolearnError(f"{path} {fault}")
    return table
