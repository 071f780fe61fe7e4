"""What the scans give the guard to keep off."""

from typing import NamedTuple

from ..arrays import Array
from .company import Presence


class Hazards(NamedTuple):
    """Places are points [2, N] in the trail's frame."""

    returns: Array
    too_close: Array  # where something may stand that is nearer than range_min
    people: Array  # the middles between their legs
    shadows: Array  # along their edges
    carts: Array
    company: Presence
