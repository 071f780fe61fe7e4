"""Recovers a ROS 1 bag that has no index, as a crash leaves a .bag.active. Readers refuse such a file."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

if TYPE_CHECKING:  # rosbags is an extra
    from rosbags.interfaces import Connection
    from rosbags.rosbag1 import Writer
    from rosbags.rosbag1.reader import Header

MAGIC = b"#ROSBAG V2.0\n"


class Record(NamedTuple):
    header: "Header"
    data: bytes


def is_cut_off(path: Path) -> bool:
    from rosbags.rosbag1.reader import Header

    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            return False
        return not 0 < Header.read(file).get_uint64("index_pos") <= path.stat().st_size


def recover(path: Path, copy: Path) -> None:
    """Write a `copy` with every whole message, and with an index."""
    from rosbags.rosbag1 import Writer
    from rosbags.rosbag1.reader import RecordType

    connections: dict[int, Connection] = {}
    with path.open("rb") as file, Writer(copy) as writer:
        file.seek(len(MAGIC))
        for header, data in _records(file):
            kind = header.get_uint8("op")
            if kind == RecordType.CONNECTION:
                connections[header.get_uint32("conn")] = _connection(writer, Record(header, data))
            elif kind == RecordType.MSGDATA:
                writer.write(connections[header.get_uint32("conn")], header.get_time("time"), data)


def _records(file: BinaryIO) -> Iterator[Record]:
    """Every whole record up to the damage. Those inside a chunk come in its place."""
    from rosbags.rosbag1.reader import Header, ReaderError, RecordType, decompressors, read_bytes, read_uint32

    while True:
        try:
            header = Header.read(file)
            length = read_uint32(file)
            if header.get_uint8("op") != RecordType.CHUNK:
                yield Record(header, read_bytes(file, length))
            elif (compression := header.get_string("compression")) != "none":  # else its records simply follow
                if not length:  # which is filled in once the chunk is finished
                    return
                yield from _records(io.BytesIO(decompressors[compression](read_bytes(file, length))))
        except ReaderError:
            return


def _connection(writer: "Writer", record: Record) -> "Connection":
    """The writer's connection for the record's topic and type. All who published that share it."""
    from rosbags.rosbag1.reader import Header
    from rosbags.typesys.msg import normalize_msgtype

    fields = Header.read(io.BytesIO(len(record.data).to_bytes(4, "little") + record.data))
    topic = record.header.get_string("topic")
    kind = normalize_msgtype(fields.get_string("type"))
    for connection in writer.connections:
        if (connection.topic, connection.msgtype) == (topic, kind):
            return connection
    definition = fields.get_string("message_definition")
    return writer.add_connection(topic, kind, msgdef=definition, md5sum=fields.get_string("md5sum"))
