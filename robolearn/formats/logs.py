"""From the paths that a user gives to complete logs, each with commands and poses."""

from pathlib import Path

from robolearn.config.commands import FitSettings
from robolearn.formats.bags import read_bag
from robolearn.formats.clocks import on_one_clock
from robolearn.formats.streams import Streams
from robolearn.formats.tables import read_table
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.recordings.bag_files import is_bag
from robolearn.runtime.recordings.choices import Choices

TABLE_SUFFIXES = (".csv", ".tsv", ".dat", ".txt")


def read_logs(paths: object, settings: FitSettings) -> list[Streams]:
    """`paths` is a bag, a table, a folder of either, or a list of those. Files with half a log are paired in order."""
    files = [
        file
        for path in (paths if isinstance(paths, list) else [paths])
        for file in _files(Path(str(path)).expanduser())
    ]
    tables = [file for file in files if not is_bag(file)]
    names = dict(zip(tables, _column_names(settings.columns, len(tables))))
    whole: list[Streams] = []
    commanding: list[Streams] = []
    locating: list[Streams] = []
    for file in files:
        choices = _choices(settings, names.get(file))
        parts = read_table(file, choices) if file in names else [read_bag(file, choices)]
        if complete := [part for part in parts if len(part.commands) and len(part.poses)]:
            whole += complete
        else:
            commanding += [part for part in parts if len(part.commands)]
            locating += [part for part in parts if not len(part.commands)]
    notes: tuple[str, ...] = ()
    if whole and len(commanding) != len(locating):  # as in a split bag, for a part in which the robot stood idle
        notes = tuple(f"left out {each.source}, which lacks commands or poses" for each in commanding + locating)
        commanding.clear()
        locating.clear()
    if len(commanding) > len(locating):
        raise RobolearnError(
            f"{commanding[-1].source} has no poses: record the odometry too (nav_msgs/Odometry, or columns "
            "x, y, yaw), or give the file that has it as log=[COMMANDS,POSES]"
        )
    if len(commanding) < len(locating):
        raise RobolearnError(
            f"{locating[-1].source} has no commands: record them too (Twist on /cmd_vel, or columns cmd_v, cmd_w), "
            "or give the file that has them as log=[COMMANDS,POSES]. Measured velocities are no commands"
            + "".join(f"; {note}" for note in locating[-1].notes)
        )
    for told, seen in zip(commanding, locating):
        whole.append(
            Streams(f"{told.source} with {seen.source}", told.commands, seen.poses, told.notes + seen.notes, seen.clock)
        )
    first, *others = whole
    return [piece for log in (first._replace(notes=first.notes + notes), *others) for piece in on_one_clock(log)]


def _choices(settings: FitSettings, columns: list[str] | None) -> Choices:
    return Choices(
        command_topic=settings.command_topic,
        pose_topic=settings.pose_topic,
        columns=columns,
        time_unit=settings.time_unit,
        angle_unit=settings.angle_unit,
    )


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise RobolearnError(f"there is no log at {path}")
    if path.is_file() or is_bag(path):
        return [path]
    inside = [each for each in sorted(path.iterdir()) if is_bag(each) or each.suffix.lower() in TABLE_SUFFIXES]
    if not inside:
        raise RobolearnError(f"{path} holds no bag and no table")
    return inside


def _column_names(columns: object, tables: int) -> list[list[str] | None]:
    if columns is None:
        return [None] * tables
    if not isinstance(columns, list) or not columns:
        raise RobolearnError("columns must be a list of names, such as columns=[t,x,y,yaw,cmd_v,cmd_w]")
    lists = columns if all(isinstance(each, list) for each in columns) else [columns]
    if tables % len(lists):
        raise RobolearnError(f"columns= has {len(lists)} lists of names, for {tables} tables")
    return [[str(name) for name in lists[index % len(lists)]] for index in range(tables)]
