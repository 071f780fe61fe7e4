"""Notices that the controller's commands get the robot nowhere."""

from ..motion import SPEED, TURN
from ..status import Status
from ..surroundings import Steering

HELD = 0.15  # seconds
REVERSALS = 3  # of a turn on the spot, after which the controller is dithering


class Holds:
    def __init__(self) -> None:
        self._seconds = 0.0
        self._reversals = 0
        self._last_turn = 0.0

    @property
    def is_held(self) -> bool:
        return self._seconds > HELD or self._reversals >= REVERSALS

    def note(self, steering: Steering, seconds: float, among_people: bool, at_goal: bool) -> None:
        """Take in what is sent for a step of so many `seconds`. To stand for people is not to be held."""
        is_stopped = steering.status in (Status.TOO_CLOSE, Status.BLOCKED) and not among_people
        self._seconds = self._seconds + seconds if is_stopped or steering.status is Status.NO_VIEW else 0.0
        if steering.command[SPEED] or among_people or at_goal:
            self._reversals = 0
        elif turn := float(steering.command[TURN]):
            self._reversals += turn * self._last_turn < 0
            self._last_turn = turn
