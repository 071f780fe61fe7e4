"""The messages of a ROS 1 or ROS 2 bag, read one at a time and without ROS."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import RobolearnError, require_extra
from ..ros.messages import Message
from .bag_files import Part, open_parts
from .progress import with_progress

if TYPE_CHECKING:  # rosbags is an extra
    from rosbags.interfaces import Connection

ODOMETRY = "nav_msgs/msg/Odometry"


class Received(NamedTuple):
    topic: str
    time: float  # on the recorder's clock
    message: Message


@dataclass(frozen=True)
class Bag:
    path: Path
    parts: list[Part]
    notes: list[str]  # what the user should know of its files

    @property
    def _connections(self) -> "list[Connection]":
        return [each for part in self.parts for each in part.reader.connections if each.msgcount]

    def topics(self, *types: str) -> list[str]:
        """Those that hold any message of these `types`."""
        return sorted({each.topic for each in self._connections if each.msgtype in types})

    def count(self, topics: Collection[str | None]) -> int:
        return sum(each.msgcount for each in self._connections if each.topic in topics)

    def messages(self, topics: Collection[str | None]) -> Iterator[Received]:
        """In the order in which they were recorded."""
        with _errors_named(self.path):
            for reader, deserialise in self.parts:
                wanted = [each for each in reader.connections if each.topic in topics]
                for connection, received, data in reader.messages(wanted) if wanted else ():
                    yield Received(connection.topic, received / 1e9, deserialise(data, connection.msgtype))

    def messages_with_progress(self, topics: Collection[str | None], doing: str) -> Iterator[Received]:
        return iter(with_progress(self.messages(topics), self.count(topics), f"{doing} {self.path.name}", "msg"))


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Bag]:
    require_extra("logs", "rosbags")
    with contextlib.ExitStack() as stack:
        notes: list[str] = []
        with _errors_named(path):
            parts = open_parts(path, stack, notes)
        yield Bag(path, parts, notes)


@contextlib.contextmanager
def _errors_named(path: Path) -> Iterator[None]:
    try:
        yield
    except RobolearnError:
        raise
    except Exception as error:  # each storage format and its library has errors of its own
        raise RobolearnError(f"{path} cannot be read as a bag: {' '.join(str(error).split())}") from error
