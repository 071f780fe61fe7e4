"""Finds what a table's columns mean from their names."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ..errors import RobolearnError
from .units import LENGTH_UNITS, TIME_UNITS, Units, plain

TOPIC = r"(?P<topic>.*?)/?"
"""In a role's pattern: the topic that the column was exported from."""

IN_NANOSECONDS = ("%time", "field.header.stamp")  # as rostopic writes them


class Role(NamedTuple):
    """What a column may stand for."""

    pattern: str  # of its `plain` name
    units: Units = MappingProxyType({})  # that may follow the name
    is_label: bool = False  # whether its cells are names, and not numbers


TIME = Role(r"t|time|timestamp|time/stamp|stamp|secs?|seconds", TIME_UNITS)
X = Role(rf"x|pos/x|pose/x|{TOPIC}(pose/)*position/x", LENGTH_UNITS)
Y = Role(rf"y|pos/y|pose/y|{TOPIC}(pose/)*position/y", LENGTH_UNITS)


class Column(NamedTuple):
    role: Role
    place: int
    name: str
    unit: float | None  # in seconds, metres or radians, if the name says
    topic: str


def recognised(names: Sequence[str], roles: Mapping[str, Role]) -> dict[str, list[Column]]:
    """The columns that could play each role."""
    found: dict[str, list[Column]] = {}
    for place, name in enumerate(map(str.strip, names)):
        words = plain(name)
        for key, role in roles.items():
            if match := re.fullmatch(rf"(?:{role.pattern})(?:/(?P<unit>{'|'.join(role.units) or '$^'}))?", words):
                unit = TIME_UNITS["ns"] if name.lower() in IN_NANOSECONDS else role.units.get(match["unit"] or words)
                topic = match.groupdict().get("topic") or ""
                found.setdefault(key, []).append(Column(role, place, name, unit, topic))
    return found


def one_for_each(found: Mapping[str, Sequence[Column]], source: object) -> dict[str, Column]:
    """The only column of each role that has any."""
    for key, columns in found.items():
        if len(columns) > 1:
            first, second, *_ = columns
            raise RobolearnError(f"{source}: '{first.name}' and '{second.name}' could both be {key}; keep one")
    return {key: columns[0] for key, columns in found.items() if columns}
