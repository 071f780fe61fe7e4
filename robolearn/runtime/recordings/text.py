"""Finds the header and the rows in a text table, as people and spreadsheets save one."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import RobolearnError
from .progress import with_progress

SEPARATORS = (",", ";", "\t", "|", " ")
HEADER_WITHIN = 50  # lines
LARGEST_FILE = 2**30  # bytes
MOST_ROWS = 5_000_000
CODE_FENCE = "```"
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
ERROR_CELL = re.compile(r"#[^\s\d.+-]\S*")  # a spreadsheet's #DIV/0! or #N/A in any language, or its ####


class Row(NamedTuple):
    line: int  # counted from 1
    cells: list[str]  # at least one for each column


class TextTable(NamedTuple):
    path: Path
    names: list[str]  # of the columns
    separator: str
    lines: list[str]  # from the first after the header
    first_line: int

    def rows(self) -> Iterator[Row]:
        """Empty rows, comments and repeats of the header are passed over."""
        width = len(self.names)
        lines = with_progress(self.lines, len(self.lines), f"reading {self.path.name}", "row")
        for line, text in enumerate(lines, self.first_line):
            cells = _cells(text, self.separator)
            if not any(map(str.strip, cells)) or cells == self.names or _is_comment(cells, width):
                continue
            if any(map(str.strip, cells[width:])):
                raise RobolearnError(f"{self.path}, line {line}: {len(cells)} values, but only {width} columns")
            yield Row(line, cells + [""] * (width - len(cells)))


def table_under_header(path: Path, is_header: Callable[[Sequence[str]], bool]) -> TextTable | None:
    """None if no line near the top `is_header`. Titles above the header are passed over."""
    lines = _lines(path)
    for (index, line), separator in itertools.product(enumerate(lines[:HEADER_WITHIN]), SEPARATORS):
        if is_header(cells := _cells(line.lstrip("#"), separator)):
            return _table_from(index + 1, path, cells, separator, lines)
    return None


def table_with_names(path: Path, names: Sequence[str]) -> TextTable | None:
    """The table from its first row of numbers on, or None if no such row is as wide as `names`."""
    lines = _lines(path)
    for (index, line), separator in itertools.product(enumerate(lines[:HEADER_WITHIN]), SEPARATORS):
        cells = _cells(line, separator)
        if len(cells) >= max(len(names), 3) and _count_numbers(cells[:1]):
            unnamed = [""] * (len(cells) - len(names))
            return _table_from(index, path, [*names, *unnamed], separator, lines)
    return None


def _table_from(index: int, path: Path, names: list[str], separator: str, lines: list[str]) -> TextTable:
    return TextTable(path, names, separator, _one_record_a_line(lines[index:], separator), index + 1)


def _lines(path: Path) -> list[str]:
    if not path.is_file():
        raise RobolearnError(f"there is no file at {path}")
    if path.stat().st_size > LARGEST_FILE:
        raise RobolearnError(f"{path} is larger than 1 GB; cut it shorter, or leave out columns")
    lines = path.read_text("utf-8-sig", errors="replace").split("\n")
    if any("\0" in line for line in lines[:2]):
        raise RobolearnError(f"{path} is not UTF-8 text, nor named as a bag is; save a table as CSV in UTF-8")
    if not any(map(str.strip, lines)):
        raise RobolearnError(f"{path} is empty")
    if len(lines) > MOST_ROWS:
        raise RobolearnError(f"{path} has more than {MOST_ROWS:,} rows; cut it shorter")
    return lines


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if '"' not in line:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _count_numbers(cells: Sequence[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell.strip())) for cell in cells)


def _is_comment(cells: Sequence[str], width: int) -> bool:
    """A row of data whose first cell is a spreadsheet's error begins with # too."""
    first = cells[0].strip()
    if not first.startswith("#"):
        return first.startswith(CODE_FENCE)
    looks_like_data = len(cells) >= width and (_count_numbers(cells) or first.endswith("!"))
    return not (ERROR_CELL.fullmatch(first) and looks_like_data)


def _one_record_a_line(lines: list[str], separator: str) -> list[str]:
    """A note in quotes may go on over several lines. A quote before a row of numbers is a stray one, and is dropped."""
    for index in (index for index, line in enumerate(lines) if line.count('"') % 2):
        for later in range(index + 1, len(lines)):
            is_closed = lines[index].count('"') % 2 == 0
            if is_closed or _count_numbers(_cells(lines[later].replace('"', ""), separator)) >= 3:
                break
            lines[index] += f" {lines[later]}"
            lines[later] = ""
        if lines[index].count('"') % 2:
            lines[index] = "".join(lines[index].rsplit('"', 1))
    return lines
