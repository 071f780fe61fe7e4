"""Reads the cells of one column, as people type numbers."""

import math
import re
import unicodedata
from array import array

from .columns import Column
from .text import NUMBER
from .units import TIME_UNITS, plain

BLANK = ("", "-", "nan", "na", "n/a", "null", "none")
TYPED = re.compile(
    rf"(?P<bracket>\()?(?P<number>{NUMBER.pattern})(?(bracket)\)|(?P<minus>-)?)\s*(?P<unit>(?:[^\W\d]|°).*)?",
    re.IGNORECASE,
)
"""A number, perhaps negative as accountants write it, perhaps with a unit."""


class BadCell(Exception):
    """Its text finishes the sentence "'CELL' in column 'NAME' ..."."""


class ColumnReader:
    """Collects a column's `values`, with NaN for blank cells. A label's value is its number in order of appearance."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.values = array("d")
        self.unit = column.unit
        """As stated by the name, a row of units or the cells."""
        self.has_points = False
        self.has_commas = False
        """Whether any number has had that decimal mark."""
        self._labels: dict[str | float, int] = {}

    def add(self, cell: str) -> None:
        self.values.append(self._label(cell) if self.column.role.is_label else self._number(cell))

    def state_unit(self, text: str) -> None:
        """Take in a unit. Text that only repeats a part of the column's name says nothing."""
        units = self.column.role.units
        word = plain(text)
        if word not in units:
            if units and word and word not in plain(self.column.name).split("/"):
                raise BadCell(f"is not a number, nor a unit that it can have, such as {next(iter(units))}")
        elif self.unit not in (None, units[word]):
            raise BadCell("has another unit than was stated before")
        else:
            self.unit = units[word]

    def _label(self, cell: str) -> float:
        """12 and 12.0 are one label."""
        text = cell.strip()
        if text.lower() in BLANK:
            return math.nan
        if text.startswith("#") and not text[1:].isdecimal():
            raise BadCell("is a spreadsheet's error")
        label = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else text
        return self._labels.setdefault(label, len(self._labels))

    def _number(self, cell: str) -> float:
        try:
            value = float(cell)
        except ValueError:
            value = self._typed_number(cell)
        self.has_points = self.has_points or "." in cell
        if math.isinf(value) and self.column.role.units is TIME_UNITS:
            raise BadCell("is not a finite time")
        return value

    def _typed_number(self, cell: str) -> float:
        text = _tidied(cell)
        if text.lower() in BLANK:
            return math.nan
        if not (match := TYPED.fullmatch(text)) or (match["unit"] and not self.column.role.units):
            raise BadCell("is not a number")
        if match["unit"]:
            self.state_unit(match["unit"])
        self.has_commas = self.has_commas or "," in match["number"]
        size = float(match["number"].replace(",", "."))
        return -size if match["bracket"] or match["minus"] else size


def is_number(cell: str) -> bool:
    return bool(TYPED.fullmatch(_tidied(cell)))


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in BLANK


def _tidied(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).replace("−", "-").strip()
