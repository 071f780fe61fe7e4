"""Opens a bag's files in whatever state the recorder left them. They are never changed: repairs go to a copy.

A ROS 2 bag's files are read one by one. They describe themselves, where metadata.yaml may be lost or wrong.
"""

import contextlib
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import RobolearnError
from ..ros.messages import Message
from . import cut_mcap, cut_ros1

if TYPE_CHECKING:  # rosbags is an extra
    from rosbags import highlevel, rosbag2

ROS1_FILE = re.compile(r".*\.bag(\.active)?", re.IGNORECASE)
ROS2_FILE = re.compile(r"(?P<stem>.*)(?P<suffix>\.db3|\.mcap)(?P<compressed>\.zstd?)?", re.IGNORECASE)
METADATA = "metadata.yaml"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no serialised message begins so
SMALLEST_FILE = 64  # bytes; a smaller part of a split bag is empty
CUT_OFF = "is cut off, as after a crash; read what is there"


class Part(NamedTuple):
    """One of a bag's files, open for reading."""

    reader: "highlevel.AnyReader | rosbag2.Reader"
    deserialise: Callable[[bytes, str], Message]


def is_bag(path: Path) -> bool:
    """A folder without metadata.yaml is one too, if it holds a recorder's numbered files or a single one."""
    if not path.is_dir():
        return path.name == METADATA or bool(ROS1_FILE.fullmatch(path.name) or ROS2_FILE.fullmatch(path.name))
    recordings = {re.sub(r"_\d+$", "", stem) for stem in _ros2_files(path)}
    holds_others = any(each.is_dir() or ROS1_FILE.fullmatch(each.name) for each in path.iterdir())
    return (path / METADATA).is_file() or (len(recordings) == 1 and not holds_others)


def open_parts(path: Path, stack: contextlib.ExitStack, notes: list[str]) -> list[Part]:
    """They stay open as long as the `stack`. What is amiss with them is added to the `notes`."""
    if not path.exists():
        raise RobolearnError(f"there is no bag at {path}")

    def scratch() -> Path:
        return Path(stack.enter_context(tempfile.TemporaryDirectory()))

    from rosbags import highlevel, rosbag2

    if path.is_file() and ROS1_FILE.fullmatch(path.name):
        reader = stack.enter_context(highlevel.AnyReader([_readable_ros1(path, scratch(), notes)]))
        return [Part(reader, reader.deserialize)]
    if path.name == METADATA:
        path = path.parent
    files = [path] if path.is_file() else _parts_in(path, notes)
    readers = [rosbag2.Reader(_readable_ros2(file, scratch(), notes)) for file in files]
    deserialise = _ros2_deserialiser()
    return [Part(stack.enter_context(each), deserialise) for each in readers]


def _ros2_files(folder: Path) -> dict[str, Path]:
    """By stem, in the recorder's order. Of a file and its compressed twin, only the first is listed."""
    files: dict[str, Path] = {}
    for file in sorted(folder.iterdir()):
        if (match := ROS2_FILE.fullmatch(file.name)) and file.is_file():
            files.setdefault(match["stem"], file)
    return {stem: files[stem] for stem in sorted(files, key=lambda stem: (len(stem), stem))}


def _parts_in(folder: Path, notes: list[str]) -> list[Path]:
    files = _ros2_files(folder)
    if not files:
        raise RobolearnError(f"{folder} holds no .db3 or .mcap file")
    metadata = folder / METADATA
    text = metadata.read_text(errors="replace") if metadata.is_file() else ""
    listed = dict(re.findall(r"([^/\s'\"]+)(\.db3|\.mcap)\b", text))
    missing = [folder / (stem + suffix) for stem, suffix in listed.items() if stem not in files]
    empty = [file for file in files.values() if len(files) > 1 and file.stat().st_size < SMALLEST_FILE]
    notes += [f"{file} is missing; read the other parts" for file in missing]
    notes += [f"{file} is empty" for file in empty]
    return [file for file in files.values() if file not in empty]


def _readable_ros1(file: Path, scratch: Path, notes: list[str]) -> Path:
    """The library knows a ROS 1 bag by its suffix, and needs its index."""
    readable = scratch / "readable.bag"
    if cut_ros1.is_cut_off(file):
        notes.append(f"{file} {CUT_OFF}")
        cut_ros1.recover(file, readable)
    elif file.suffix == ".bag":
        return file
    else:
        shutil.copyfile(file, readable)
    return readable


def _readable_ros2(file: Path, scratch: Path, notes: list[str]) -> Path:
    from backports import zstd

    name = ROS2_FILE.fullmatch(file.name)
    assert name is not None, "only such files are taken for parts"
    suffix = name["suffix"].lower()
    readable = file
    if name["compressed"]:
        readable = scratch / f"decompressed{suffix}"
        with zstd.open(file) as compressed, readable.open("wb") as copy:
            shutil.copyfileobj(compressed, copy)
    if suffix == ".mcap" and cut_mcap.is_cut_off(readable):
        notes.append(f"{file} {CUT_OFF}")
        cut_mcap.recover(readable, scratch / "recovered.mcap")
        return scratch / "recovered.mcap"
    journal = file.with_name(f"{file.name}-wal")
    if journal.is_file() and journal.stat().st_size:
        notes.append(f"{file} was not closed, as after a crash; read {journal.name} too")
        return _with_journal(file, journal, scratch)
    if re.search("[#?%]", str(readable)):  # the library puts a database's path into a URI as it is
        link = scratch / f"linked{suffix}"
        link.symlink_to(readable.resolve())
        return link
    return readable


def _with_journal(database: Path, journal: Path, scratch: Path) -> Path:
    """The library reads a database as immutable, and so would miss the messages that are only in its journal."""
    copy = scratch / "recovered.db3"
    shutil.copyfile(database, copy)
    shutil.copyfile(journal, scratch / f"{copy.name}-wal")
    with contextlib.closing(sqlite3.connect(copy)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return copy


def _ros2_deserialiser() -> Callable[[bytes, str], Message]:
    """Only metadata.yaml says that each message is compressed, so they are known by how they begin."""
    from backports import zstd
    from rosbags import typesys

    types = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)

    def deserialise(data: bytes, kind: str) -> Message:
        is_compressed = data[: len(ZSTD_MAGIC)] == ZSTD_MAGIC
        return types.deserialize_cdr(zstd.decompress(data) if is_compressed else data, kind)

    return deserialise
