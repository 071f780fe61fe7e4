"""Opens ROS 1 bags, and ROS 2 bags in sqlite3 or MCAP, without ROS."""

import contextlib
import re
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import RobolearnError, require_extra
from .cut_off import is_cut_off, recover
from .messages import Message
from .topics import choose_topic

if TYPE_CHECKING:  # rosbags is an extra
    from rosbags import highlevel, interfaces, rosbag2

SUFFIXES = (".bag", ".db3", ".mcap")
SMALLEST_FILE = 64  # bytes; a smaller part of a split bag is empty
ODOMETRY = ("nav_msgs/msg/Odometry",)


class Part(NamedTuple):
    """One of a bag's files, open for reading."""

    reader: "highlevel.AnyReader | rosbag2.Reader"
    deserialise: Callable[[bytes, str], Message]


class Received(NamedTuple):
    topic: str
    time: float  # on the recorder's clock
    message: Message


@dataclass(frozen=True)
class Bag:
    path: Path
    parts: list[Part] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what the user should know of its files

    @property
    def connections(self) -> "list[interfaces.Connection]":
        """Those that hold any message."""
        return [each for part in self.parts for each in part.reader.connections if each.msgcount]

    def topic(
        self,
        kinds: Sequence[Collection[str]],
        usual: str,
        setting: str,
        asked: str | None = None,
        usable: Callable[[str], bool] = bool,
    ) -> str | None:
        """The topic to read, or None if none has one of the `kinds` of message, which are in order of preference.

        Unless one is `asked` for through the `setting`, it is chosen among the `usable` ones of the best kind.
        """
        connections = [each for each in self.connections if asked or usable(each.topic)]
        by_kind = [{each.topic for each in connections if each.msgtype in kind} for kind in kinds]
        offered = set().union(*by_kind) if asked else next(filter(None, by_kind), set())
        return choose_topic(sorted(offered), asked, usual, setting, str(self.path)) if offered else None

    def messages(self, topics: Collection[str | None]) -> Iterator[Received]:
        for reader, deserialise in self.parts:
            wanted = [each for each in reader.connections if each.topic in topics]
            for connection, received, data in reader.messages(wanted) if wanted else ():
                yield Received(connection.topic, received / 1e9, deserialise(data, connection.msgtype))


def is_bag(path: Path) -> bool:
    """A folder without metadata.yaml is one too, if it holds a recorder's numbered files or a single one."""
    if path.is_file() or not path.exists():
        return path.suffix.lower() in SUFFIXES
    names = {re.sub(r"_\d+$", "", each.stem) for each in _storage_files(path)}
    alone = not any(each.is_dir() or each.suffix.lower() == ".bag" for each in path.iterdir())
    return (path / "metadata.yaml").is_file() or (len(names) == 1 and alone)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Bag]:
    require_extra("logs", "rosbags")
    try:
        with contextlib.ExitStack() as stack:
            bag = Bag(path)
            bag.parts.extend(_parts(path, stack, bag.notes))
            yield bag
    except RobolearnError:
        raise
    except Exception as error:  # each storage format and its library has errors of its own
        raise RobolearnError(f"{path} cannot be read as a bag: {' '.join(str(error).split())}") from error


def _storage_files(folder: Path) -> list[Path]:
    files = [each for each in folder.iterdir() if each.suffix.lower() in (".db3", ".mcap") and each.is_file()]
    return sorted(files, key=lambda each: (len(each.name), each.name))


def _parts(path: Path, stack: contextlib.ExitStack, notes: list[str]) -> Iterator[Part]:
    """A ROS 2 bag's files are read one by one. They describe themselves, where metadata.yaml may be lost or wrong."""
    from rosbags import highlevel, rosbag2, typesys

    if path.is_file() and path.suffix.lower() == ".bag":
        reader = stack.enter_context(highlevel.AnyReader([path]))
        yield Part(reader, reader.deserialize)
        return
    metadata = path / "metadata.yaml"
    text = metadata.read_text(errors="replace") if metadata.is_file() else ""
    compressed = re.search(r"compression_mode: *['\"]?(file|message)", text, re.IGNORECASE)
    files = [path] if path.is_file() or compressed else _storage_files(path)
    if not files:
        raise RobolearnError(f"{path} holds no .db3 or .mcap file")
    missing = [name for name in re.findall(r"([^/\s'\"]+\.(?:db3|mcap))\b(?!\.)", text) if not (path / name).exists()]
    notes += [f"{path / name} is missing; read the other parts" for name in dict.fromkeys(missing)]
    deserialise = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE).deserialize_cdr
    for file in files:
        if len(files) > 1 and file.stat().st_size < SMALLEST_FILE:
            notes.append(f"{file} is empty")
            continue
        readable = file
        if file.suffix.lower() == ".mcap" and is_cut_off(file):
            notes.append(f"{file} is cut off, as after a crash; read what is there")
            readable = Path(stack.enter_context(tempfile.TemporaryDirectory()), "recovered.mcap")
            recover(file, readable)
        yield Part(stack.enter_context(rosbag2.Reader(readable)), deserialise)
