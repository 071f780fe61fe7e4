"""The colours of all pictures."""

import numpy as np
from numpy.typing import NDArray

FLOOR = "#f7f8fa"
GRID = "#e6e9ee"
WALL = "#4a5260"
UNSEEN = "#c3c7ce"  # walls, where the robot knows only those that it has scanned
TARGET = "#cdeed6"
INK = "#1d2430"
OURS = "#266bdb"
OPPONENT = "#e04a40"
SUCCESS = "#2a9d58"
ESCAPE = "#e8930c"
BALL = "#ff8c1a"

PAINTS = (WALL, INK, OURS, OPPONENT, ESCAPE, BALL, GRID, SUCCESS)
"""What is drawn on the floor and on the target."""

_WORST_TO_BEST = np.array([[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]])


def by_rank(share: NDArray[np.floating]) -> NDArray[np.float64]:
    """RGB colours [N, 3] from 0 to 255, purple at a `share` of 0 and yellow at 1, as in the value maps."""
    stops = np.linspace(0, 1, len(_WORST_TO_BEST))
    return np.stack([np.interp(share, stops, channel) for channel in _WORST_TO_BEST.T], -1)
