"""Watches a lidar: whether its scans still come, and whether they still show anything."""

import numpy as np

from ..arrays import Mask, Numbers
from ..geometry import ORIGIN
from ..options import Options
from ..spec import NavigationSpec
from ..status import Status
from ..surroundings import Scan
from .scans import Sweep, read_scan

SCAN_GRACE = 0.3  # seconds by which a scan may be older than a pose, as lidars are slower
WELL_WITHIN = 0.7  # of the lidar's reach
HEMMED_IN = 0.15  # the share of beams on obstacles well within reach, after which a scan with no return is blind


class Lidar:
    """Times are seconds since the episode began."""

    def __init__(self, spec: NavigationSpec) -> None:
        self.mounting = ORIGIN
        self._outline = np.array(spec.outline)
        self.reset()

    def reset(self) -> None:
        self.scanned_at: float | None = None
        """When the latest scan was taken, whatever it showed."""
        self.sweep: Sweep | None = None
        """The latest scan that showed something."""
        self._blind = False
        self._hemmed_in = False

    @property
    def in_use(self) -> bool:
        """Whether any scan has come in this episode."""
        return self.scanned_at is not None

    def read(self, scan: Scan, pose: Numbers) -> Sweep | None:
        """What a scan from a robot at `pose` shows, or None if the lidar is blind.

        A scan without a return shows open space only if what was last seen could have passed out of reach.
        """
        sweep = read_scan(scan, pose, self.mounting, self._outline)
        expects_returns = not sweep.infinite if self.sweep is None else self._hemmed_in
        self._blind = not sweep.hit.any() and (expects_returns or not sweep.free.any())
        if self._blind:
            return None
        self.sweep = sweep
        return sweep

    def note_obstacles(self, sweep: Sweep, fixed: Mask) -> None:
        """Take in which of the latest returns are `fixed`, and so cannot walk away."""
        near = fixed & (sweep.free < WELL_WITHIN * sweep.reach)
        self._hemmed_in = bool(near.mean() > HEMMED_IN)

    def fault(self, time: float, options: Options) -> Status | None:
        """Why the robot must stop at this `time`, if it must."""
        if self.scanned_at is not None and time - self.scanned_at > oldest_scan(options) + 1e-6:
            return Status.STALE_SCAN
        return Status.BLIND if self._blind else None


def oldest_scan(options: Options) -> float:
    """The age in seconds beyond which a scan is stale."""
    return options.max_age + SCAN_GRACE
