"""The types of the runtime's arrays."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Grid = NDArray[np.float32]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

Numbers = Sequence[float] | Array
"""A short list of numbers, such as a point."""

Values = TypeVar("Values", bound=Any)
"""For code that serves numpy on the robot and torch in training. Their arrays have no type in common."""

Cell = TypeVar("Cell", bound=np.generic)
"""Whatever the cells of a grid hold."""
