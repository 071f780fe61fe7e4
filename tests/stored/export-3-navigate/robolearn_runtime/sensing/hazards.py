"""What the scans give the guard to keep off."""

from typing import NamedTuple

from ..arrays import Array
from .company import Presence
from .legs import NOWHERE


class Hazards(NamedTuple):
    """Places are points [2, N] in the trail's frame."""

    returns: Array
    too_close: Array  # where something may stand that is nearer than range_min
    people: Array  # the middles between their legs
    shadows: Array  # along their edges
    lone_legs: Array  # or posts: the centres of things that may be a leg that hides the other
    carts: Array
    company: Presence


NO_HAZARDS = Hazards(NOWHERE, NOWHERE, NOWHERE, NOWHERE, NOWHERE, NOWHERE, Presence())
