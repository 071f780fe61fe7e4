"""Recovers an MCAP file that a crash or a power loss cut off. Readers refuse one that lacks its footer."""

import mmap
import struct
from pathlib import Path

MAGIC = b"\x89MCAP0\r\n"
FOOTER = struct.pack("<BQ20x", 0x02, 20) + MAGIC  # with no summary, so that readers scan the records
RECORD = struct.Struct("<BQ")  # its kind and length
CHUNK_HEAD = struct.Struct("<28xI")  # two times, a size and a checksum, then the length of the compression's name
CONTENT_LENGTH = 8  # bytes between that name and the records
FIRST = 0x01  # kinds of record
CHUNK = 0x06
LAST = 0x0F  # ends the data


def is_cut_off(path: Path) -> bool:
    with path.open("rb") as file:
        begins = file.read(len(MAGIC)) == MAGIC
        file.seek(max(path.stat().st_size - len(MAGIC), 1))
        return begins and file.read() != MAGIC


def recover(path: Path, copy: Path) -> None:
    """Write a `copy` with every whole record, those inside an unfinished chunk too."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data, copy.open("wb") as out:
        end = _whole_records(data, len(MAGIC))
        for first in range(0, end, 2**24):
            out.write(data[first : min(first + 2**24, end)])
        if data[end : end + 1] == bytes([CHUNK]):
            records = _unfinished_chunk(data[end + RECORD.size :])
            out.write(records[: _whole_records(records, 0)])
        out.write(FOOTER)


def _whole_records(data: bytes | mmap.mmap, place: int) -> int:
    """Where the whole records of data end that begin at `place`."""
    while place + RECORD.size <= len(data):
        kind, length = RECORD.unpack_from(data, place)
        if not FIRST <= kind < LAST or length > len(data) - place - RECORD.size:
            break
        place += RECORD.size + length
    return place


def _unfinished_chunk(chunk: bytes) -> bytes:
    """As much of a chunk's records as can be decompressed."""
    import lz4.frame
    from backports import zstd

    if len(chunk) < CHUNK_HEAD.size:
        return b""
    (name_length,) = CHUNK_HEAD.unpack_from(chunk)
    name_end = CHUNK_HEAD.size + name_length
    compression = chunk[CHUNK_HEAD.size : name_end]
    content = chunk[name_end + CONTENT_LENGTH :]
    if not compression:
        return content
    decompressor = zstd.ZstdDecompressor() if compression == b"zstd" else lz4.frame.LZ4FrameDecompressor()
    try:
        return bytes(decompressor.decompress(content))
    except (zstd.ZstdError, RuntimeError):
        return b""
