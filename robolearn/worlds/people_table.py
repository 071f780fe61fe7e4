"""Reads where recorded people walked."""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robolearn.runtime.arrays import Array
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.recordings.columns import TIME, Role, X, Y
from robolearn.runtime.recordings.tables import read_roles
from robolearn.runtime.recordings.units import unit_of_unix_time

ROLES = {"t": TIME, "person": Role(r"(person|pedestrian|track)(/?id)?", is_label=True), "x": X, "y": Y}
BRISK = 0.9  # the quantile of people's speeds that is judged, since many may stand
WALKING = (0.3, 3.2)  # m/s between which it lies
WALKING_BY_WHOLE_SECONDS = 0.8  # the least such speed where the times rise by 1, and so may as well count frames
LONG_INTERVAL = 2.0  # seconds between two rows of one person
WIDE_SCENE = 150.0  # metres
STRIDE = 0.4  # seconds over which a speed is taken, so that noise does not pass for it


class Track(NamedTuple):
    """One person's positions, in time order."""

    time: Array
    x: Array
    y: Array


def read_tracks(path: Path) -> list[Track]:
    """From a table with the columns t, person, x and y, in seconds and metres unless it states other units."""
    series = read_roles(path, ROLES)
    time = series["t"].scaled(unit_of_unix_time(series["t"].values) or 1.0)
    rows = np.column_stack([series["person"].values, time, series["x"].scaled(), series["y"].scaled()])
    is_whole = np.isfinite(rows).all(1)
    if not is_whole.all():
        print(f"Note: dropped {(~is_whole).sum()} rows of {path} with a missing or infinite value.", file=sys.stderr)

    person, *columns = np.unique(rows[is_whole], axis=0).T  # which sorts them
    each_person = np.split(np.array(columns), np.flatnonzero(np.diff(person)) + 1, axis=1)
    tracks = [Track(*own) for own in each_person]
    if not any(np.diff(track.time).any() for track in tracks):
        raise RobolearnError(f"{path} shows nobody at more than one time")
    if not all(series[role].unit for role in ("t", "x", "y")):
        _check_units(path, tracks)
    return tracks


def _check_units(path: Path, tracks: list[Track]) -> None:
    """People walk at much the same speed everywhere, which shows up frames, pixels and millimetres."""
    intervals = np.concatenate([np.diff(track.time) for track in tracks])
    interval = np.median(intervals[intervals > 0])
    speeds = np.concatenate([_speeds(track, max(round(STRIDE / interval), 1)) for track in tracks])
    speed = np.quantile(speeds, BRISK) if len(speeds) else 0.0
    slowest, fastest = WALKING
    if interval == 1:
        slowest = WALKING_BY_WHOLE_SECONDS
    everybody = Track(*np.hstack(tracks))
    across = max(np.ptp(everybody.x), np.ptp(everybody.y))
    if speed < slowest:
        fault = f"people would walk at {speed:.2g} m/s, so the time may be in frames or milliseconds"
    elif speed > fastest:
        fault = f"people would walk at {speed:,.0f} m/s, so lengths may be in millimetres or pixels"
    elif interval > LONG_INTERVAL and across > WIDE_SCENE:
        fault = f"rows would be {interval:.3g} s apart in a scene of {across:,.0f} m, as in frames and pixels"
    else:
        return
    raise RobolearnError(
        f"{path}: the units do not look like seconds and metres: {fault}. "
        "Convert frames and pixels, or state the units in the header, as in t_s,person,x_mm,y_mm"
    )


def _speeds(track: Track, stride: int) -> Array:
    seconds, dx, dy = (values[stride:] - values[:-stride] for values in track)
    return np.hypot(dx, dy)[seconds > 0] / seconds[seconds > 0]
