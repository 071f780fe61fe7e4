"""Reads columns of numbers from a text table. Driving logs, people and obstacle fields all come through here."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import RobolearnError
from .cells import BadCell, ColumnReader, is_blank, is_number
from .columns import Column, Role, one_for_each, recognised
from .text import Row, TextTable, table_under_header


class Series(NamedTuple):
    """One column of a table."""

    name: str
    values: Array  # [N] as written, with NaN for blank cells
    unit: float | None  # in seconds, metres or radians, if the table states one

    def scaled(self, otherwise: float = 1.0) -> Array:
        """The values in seconds, metres or radians. They are in the unit `otherwise` if the table states none."""
        return self.values * (self.unit or otherwise)


def read_roles(path: Path, roles: Mapping[str, Role]) -> dict[str, Series]:
    """The columns of a table that must have one for each of the `roles`."""
    table = table_under_header(path, lambda cells: len(recognised(cells, roles)) > len(roles) / 2)
    if table is None:
        raise RobolearnError(f"{path} has no header with the columns {','.join(roles)}")
    columns = one_for_each(recognised(table.names, roles), path)
    if missing := [key for key in roles if key not in columns]:
        raise RobolearnError(f"{path} has no column {' or '.join(missing)}; it needs {','.join(roles)}")
    series = read_series(table, columns)
    check_filled(path, list(series.values()))
    return series


def read_series(table: TextTable, columns: Mapping[str, Column]) -> dict[str, Series]:
    """These `columns` of a table. A row of units may stand under the header."""
    readers = [ColumnReader(column) for column in columns.values()]
    rows = table.rows()
    first_rows = list(itertools.islice(rows, 1))
    if first_rows and _holds_units(first_rows[0], readers):
        _hand_out(table, first_rows.pop(), readers, ColumnReader.state_unit)
    for row in itertools.chain(first_rows, rows):
        _hand_out(table, row, readers, ColumnReader.add)
    if not any(reader.values for reader in readers):
        raise RobolearnError(f"{table.path} has no rows of data")
    _check_decimal_marks(table, readers)
    return {key: Series(each.column.name, np.array(each.values), each.unit) for key, each in zip(columns, readers)}


def check_filled(path: Path, together: Sequence[Series]) -> None:
    """Columns that belong `together` may each have some blank cells, but not mostly such."""
    counts = [int(np.isfinite(series.values).sum()) for series in together]
    for series, count in zip(together, counts):
        if count < max(counts) / 2 or not count:
            where = f"{max(counts) - count} rows that should have it" if count else "every row"
            raise RobolearnError(f"{path}: column '{series.name}' is blank in {where}; export it with its values")


def _holds_units(row: Row, readers: Sequence[ColumnReader]) -> bool:
    cells = [row.cells[reader.column.place] for reader in readers]
    return not any(map(is_number, cells)) and not all(is_blank(cell) and cell.strip() != "-" for cell in cells)


def _hand_out(
    table: TextTable, row: Row, readers: Sequence[ColumnReader], take: Callable[[ColumnReader, str], None]
) -> None:
    """Have each reader `take` its cell of a row."""
    for reader in readers:
        cell = row.cells[reader.column.place]
        try:
            take(reader, cell)
        except BadCell as fault:
            where = f"{table.path}, line {row.line}"
            raise RobolearnError(f"{where}: '{cell.strip()[:40]}' in column '{reader.column.name}' {fault}") from None


def _check_decimal_marks(table: TextTable, readers: Sequence[ColumnReader]) -> None:
    """Beside decimal points, a comma may mark thousands."""
    with_commas = [reader.column for reader in readers if reader.has_commas]
    if with_commas and any(reader.has_points for reader in readers):
        line = next(row.line for row in table.rows() if "," in row.cells[with_commas[0].place])
        raise RobolearnError(
            f"{table.path}, line {line}: a number has a comma, and others have points; use one decimal mark only"
        )
