"""Slow moves, straight or on the spot, and how they are carried out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..geometry import Pose, inverse, mounted
from ..status import Status

APPROACH = 4.0  # the share of what is left that is covered in a second, at the end of a move
NEAR_ENOUGH = 0.015  # metres
ALIGNED = 0.025  # radians
EDGED_ON = 0.08  # metres of an escape straight ahead, after which the robot is past what held it
SPARE_TIME = 2.0  # seconds that a move may take beyond three times what it should


class Move(NamedTuple):
    """Either of the two is zero."""

    ahead: float = 0.0  # metres
    turn: float = 0.0  # radians


class Pace(NamedTuple):
    """The most that a move is made at."""

    forward: float  # m/s
    backward: float
    turning: float  # rad/s
    turning_blind: float
    turning_close: float  # to a return


class Manoeuvre:
    """Makes `moves` one after another, from a `pose` on the trail and a `time` in seconds."""

    def __init__(self, moves: Sequence[Move], status: Status, pose: Pose, time: float) -> None:
        self.status = status
        self._moves = [move for move in moves if any(move)]
        self._start = pose
        self._began = time
        self._has_turned = False

    @property
    def move(self) -> Move:
        """The one that is being made. It is zero once all is done."""
        return next(iter(self._moves), Move())

    def may_hand_over(self, pose: Pose) -> bool:
        """Whether the controller may drive on from `pose`: the robot is going ahead, and is past what held it."""
        if self.move.ahead <= 0:
            return False
        has_edged_on = self.status is Status.ESCAPING and mounted(inverse(self._start), pose).x > EDGED_ON
        return self._has_turned or has_edged_on

    def command(self, pose: Pose, time: float, pace: Pace) -> Array | None:
        """For a robot that will be at `pose` when the command acts. None once all is done, or overdue."""
        if not self._moves:
            return None
        move, *later = self._moves
        done = mounted(inverse(self._start), pose)
        left = move.turn - done.yaw if move.turn else move.ahead - done.x
        whole = move.turn or move.ahead
        if left * math.copysign(1, whole) < min(ALIGNED if move.turn else NEAR_ENOUGH, abs(whole) / 4):
            self._moves = later
            self._has_turned |= bool(move.turn)
            self._start = pose
            self._began = time
            return self.command(pose, time, pace)

        if time - self._began > SPARE_TIME + 3 * abs(whole) / (pace.turning_close if move.turn else pace.backward):
            return None
        if move.turn:
            return np.array([0.0, np.clip(APPROACH * left, -pace.turning, pace.turning)])
        if move.ahead > 0 and not later and self.status is Status.LOOKING:  # the controller takes over on the move
            return np.array([pace.forward, 0.0])
        return np.array([np.clip(APPROACH * left, -pace.backward, pace.forward), 0.0])
