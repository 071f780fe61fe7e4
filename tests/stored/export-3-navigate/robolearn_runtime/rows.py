"""Names for the rows of an array or a tensor.

Quantities that travel together are kept in one table, because each further tensor costs time in every decision. A
subclass of `Table` declares the rows in order, and is a view through which they are read and written by name.
"""

from typing import ClassVar, Generic

from .arrays import Values


class Table(Generic[Values]):
    """A view of `rows` [size, ...]. A subclass of a table adds rows after its parent's."""

    size: ClassVar[int] = 0

    def __init__(self, rows: Values) -> None:
        self.rows = rows


class _Field:
    index: int | slice

    def __get__(self, table: Table[Values], owner: type) -> Values:
        return table.rows[self.index]

    def __set__(self, table: Table[Values], value: Values | float) -> None:
        table.rows[self.index] = value


class Row(_Field):
    """The next row of a table."""

    index: int

    def __set_name__(self, owner: type[Table], name: str) -> None:
        self.index = owner.size
        owner.size += 1


class Span(_Field):
    """The rows from `first` to `last` as one."""

    def __init__(self, first: Row, last: Row) -> None:
        self.first = first
        self.last = last

    def __set_name__(self, owner: type[Table], name: str) -> None:
        self.index = slice(self.first.index, self.last.index + 1)
