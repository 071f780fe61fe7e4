"""What the scans give the guard to keep off."""

from typing import NamedTuple

from ..arrays import Array


class Hazards(NamedTuple):
    """Points [2, N] in the trail's frame."""

    returns: Array
    too_close: Array  # where something may stand that is nearer than range_min
    people: Array  # the middles between their legs
    shadows: Array  # along their edges
    carts: Array
    in_company: bool  # whether somebody may have followed the robot
    in_close_company: bool  # or may stand right beside it, out of view
