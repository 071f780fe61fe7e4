"""Reads a few named columns of a small table, as people save one."""

import contextlib
import csv
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from robolearn.runtime.errors import RobolearnError

SEPARATORS = (",", ";", "\t", "|")
HEADER_WITHIN = 50  # lines


def read_columns(path: Path, names: Sequence[str], largest: int) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells under `names`. Titles above the header and empty rows are passed over."""
    if not path.is_file() or path.stat().st_size > largest:
        raise RobolearnError(f"{path} is {f'larger than {largest // 2**20} MB' if path.is_file() else 'no file'}")
    lines = path.read_text("utf-8-sig", errors="replace").split("\n")
    first, separator, header = _header(path, lines, names)
    rows = 0
    for line, text in enumerate(lines[first + 1 :], first + 2):
        cells = _cells(text, separator)
        if any(cells) and [cell.lower() for cell in cells] != header and not text.startswith("#"):
            if any(cells[len(header) :]):
                raise RobolearnError(f"{path}, line {line}: {len(cells)} values, but only {len(header)} columns")
            rows += 1
            yield line, [(cells + [""] * len(header))[header.index(name)] for name in names]
    if not rows:
        raise RobolearnError(f"{path} has no rows of data")


def _header(path: Path, lines: Sequence[str], names: Sequence[str]) -> tuple[int, str, list[str]]:
    """The place of the first line that holds all the `names`, its separator and its cells."""
    for place, text in enumerate(lines[:HEADER_WITHIN]):
        for separator in SEPARATORS:
            cells = _cells(text.lower(), separator)
            if set(names) <= set(cells):
                return place, separator, cells
    raise RobolearnError(f"{path} has no header with the columns {','.join(names)}")


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def to_number(text: str, path: object, line: int) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(value := float(text.replace(",", "."))):
            return value
    raise RobolearnError(f"{path}, line {line}: '{text[:40]}' is not a number")
