"""Notices a robot that stays in one place while it is meant to be under way."""

import math

from ..geometry import Pose

CREEPING = 0.25  # of the speed allowed; a robot that makes this much headway is not staying


class Headway:
    """Counts the seconds for which the robot has stayed within so many `metres`, up to its `patience`.

    With an `angle`, turning that much farther round than before is headway too.
    """

    def __init__(self, metres: float, patience: float, angle: float = math.inf) -> None:
        self._metres = metres
        self._patience = patience
        self._angle = angle
        self.restart()

    def restart(self) -> None:
        self._anchor: Pose | None = None
        self._yaw = 0.0
        self._turned = 0.0
        self._turn_range = (0.0, 0.0)
        self.seconds = 0.0

    @property
    def is_overdue(self) -> bool:
        return self.seconds > self._patience

    def note(self, pose: Pose, seconds: float, speed: float) -> None:
        """Take in the `pose` of a robot that may go at this `speed`, so many `seconds` after the last."""
        within = min(self._metres, CREEPING * speed * self._patience)
        if self._anchor is None or math.dist(pose.position, self._anchor.position) > within:
            self.restart()
            self._anchor = pose
            self._yaw = pose.yaw
        self.seconds += seconds
        self._turned += math.remainder(pose.yaw - self._yaw, math.tau)
        self._yaw = pose.yaw
        least, most = self._turn_range
        if most - least < math.tau and not least - self._angle < self._turned < most + self._angle:
            self._turn_range = (min(least, self._turned), max(most, self._turned))
            self.seconds = 0.0
