"""Notices that the controller's commands get the robot nowhere."""

from ..motion import SPEED, TURN
from ..status import Status
from ..surroundings import Steering

HELD = 0.15  # seconds
HOBBLED = 0.6  # seconds of being stopped again and again
FORGIVEN = 0.3  # of those, for each second in between
IDLE = 0.35  # seconds of standing, or all but, on the controller's own choice
IDLE_TURN = 0.32  # rad/s
REVERSALS = 3  # of a turn on the spot, after which the controller is dithering


class Holds:
    def __init__(self) -> None:
        self._seconds = 0.0
        self._hobbled_seconds = 0.0
        self._idle_seconds = 0.0
        self._reversals = 0
        self._last_turn = 0.0

    @property
    def is_held(self) -> bool:
        is_stopped = self._seconds > HELD or self._hobbled_seconds > HOBBLED
        return is_stopped or self._idle_seconds > IDLE or self._reversals >= REVERSALS

    def note(self, steering: Steering, seconds: float, among_people: bool, at_goal: bool) -> None:
        """Take in what is sent for a step of so many `seconds`. To stand for people is not to be held."""
        is_stopped = steering.status in (Status.TOO_CLOSE, Status.BLOCKED) and not among_people
        self._seconds = self._seconds + seconds if is_stopped or steering.status is Status.NO_VIEW else 0.0
        self._hobbled_seconds = max(self._hobbled_seconds + seconds * (1 if is_stopped else -FORGIVEN), 0.0)
        if steering.command[SPEED] or among_people or at_goal:
            self._idle_seconds = 0.0
            self._reversals = 0
            return
        turn = float(steering.command[TURN])
        self._idle_seconds = self._idle_seconds + seconds if abs(turn) < IDLE_TURN else 0.0
        if turn:
            self._reversals += turn * self._last_turn < 0
            self._last_turn = turn
