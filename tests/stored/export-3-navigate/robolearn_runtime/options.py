"""What a user may change while the robot drives."""

import math
from dataclasses import dataclass

MAX_AGE = 0.3


@dataclass(frozen=True)
class Options:
    max_age: float = MAX_AGE  # seconds after which a measurement is stale
    speed_limit: float = math.inf  # m/s
    clearance: float = 0.0  # metres to keep from obstacles, beyond what the controller was trained to
