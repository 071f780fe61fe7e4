"""Checks the velocities that a base reports against its poses.

A late loop makes the poses move farther in a step than the velocities say, by one factor for both speed and turning.
Whatever no such factor explains is a fault of the reported velocities, and then the poses stand in for them.
Pairs are for speed and turning. Seconds are nominal: each step counts as one period, however long it took.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..geometry import axes_at
from ..motion import POSE, POSITION, SPEED, TURN, VELOCITY, YAW, V
from .pace import LEVER, SPREADS, STRETCHES, Pace
from .promptness import Promptness

ERROR_FADING = 0.7
TOLERATED = np.array([0.02, 0.05])  # metres and radians of recent travel that may stay unexplained, beyond the noise
JUMP = np.array([0.15, 0.25])  # travel beyond the fastest, that only a localiser's jump explains
QUIET = 0.003  # metres and radians of noise, under which a single step's poses can be relied on
SLIP = np.array([0.005, 0.01])  # by which such poses may correct a step's travel
NEW_COMMAND = 0.01  # m/s or rad/s by which it differs from the one before
EXACTLY = 1e-6  # m/s or rad/s within which a report repeats a command
FOLLOWING = (0.1, 0.4)  # the least and most of a step's miss that is added to the modelled velocity
FAULTS = 2  # measurements in a row with too much unexplained
PAROLE = 40.0  # metres of travel as reported, after which the reports are believed again
WRONG_WAY = 0.1  # m/s that a report must gain in a step, in a direction that was not commanded, to be doubted
OBEYED_WITHIN = 10  # measurements after a command, within which any base has begun to follow it
FROZEN = 0.5  # metres of travel as reported, over which only a dead localiser repeats its pose


class Reading(NamedTuple):
    velocity: Array  # [2] as believed, per nominal second
    travel: Array  # [2] metres and radians since the last measurement
    mean_velocity: Array | None = None  # [2] since then, if the poses stand in for the reports


class Speedometer:
    """Begins with the first `motion`. The robot goes no faster than `fastest` [2]."""

    def __init__(self, motion: Array, fastest: Array) -> None:
        self._pace = Pace(1.0)
        self._promptness = Promptness()
        self.unreported_speed = 0.0
        """What the poses have shown twice in a row on top of the reported speed, while that is still believed."""
        self._last_unreported = 0.0
        self._fastest = fastest
        self._last = motion
        self._pose_is_fresh = True
        self._repeated_for = 0.0  # metres
        self._commanded: deque[float] = deque([motion[V]], maxlen=OBEYED_WITHIN)  # the latest speeds
        self._unexplained: Array = np.zeros(2)
        self._faults = 0
        self._parole = 0.0
        self._bias: Array = np.zeros(2)  # of the modelled velocity

    @property
    def pace(self) -> float:
        return self._pace.value

    @property
    def promptness(self) -> float:
        return self._promptness.value

    @property
    def trusts_reports(self) -> bool:
        return self._parole <= 0

    @property
    def pose_is_frozen(self) -> bool:
        return self._repeated_for > FROZEN

    def note_commands(self, reported: Array, last: Array, before: Array) -> None:
        """No real base has reached a new command, to the last digit, by the next measurement."""
        follows_at_once = max(abs(reported - last).max(), abs(self._last[VELOCITY] - before).max()) < EXACTLY
        if follows_at_once and last.any() and abs(last - before).max() > NEW_COMMAND:
            self._parole = PAROLE
        self._commanded.append(last[SPEED])

    def read(self, motion: Array, seconds: float, expected_pace: float, noise: Array, modelled: Array) -> Reading:
        """Take in a `motion` that was measured `seconds` after the last, with a pose of this `noise` [2].

        `modelled` [2, 2] are the velocities that the commands should have given then and now.
        """
        reports = np.array([self._last[VELOCITY], motion[VELOCITY]])
        repeats = motion[POSE].tolist() == self._last[POSE].tolist()
        reported_metres = seconds * float(LEVER @ abs(motion[VELOCITY])) if self.trusts_reports else 0.0
        self._repeated_for = self._repeated_for + reported_metres if repeats else 0.0
        travel = self._travel_to(motion, seconds, repeats)
        self._last = motion
        self._note_unreported(travel, self.pace * reports[:, SPEED], seconds, noise[SPEED])
        if travel is None:
            believed = self.pace * reports if self.trusts_reports else modelled + self._bias
            return Reading(believed[-1], seconds * believed.mean(0), None if self.trusts_reports else believed.mean(0))

        if self._goes_the_wrong_way(reports, travel):
            self._parole = PAROLE
        least, most = np.sort(seconds * reports, 0)
        reported = (travel / self.pace).clip(least, most)
        stretch = self._compare(travel, reported, noise)
        is_quiet = noise.max() < QUIET
        follows = (QUIET / (QUIET + noise)).clip(*FOLLOWING)
        self._bias += follows * (travel / seconds - modelled.mean(0) - self._bias)
        if not self.trusts_reports:
            self._pace = Pace(expected_pace)
            self._promptness = Promptness()
            believed = modelled + self._bias
            mean = travel / seconds if is_quiet else believed.mean(0)
            return Reading(believed[-1], seconds * mean, mean)

        before, after = reports
        likely = seconds * (before + self.promptness * (after - before))
        self._pace.update(travel, reported if is_quiet else likely, expected_pace, noise)
        stretched = self.pace * seconds
        self._promptness.update(before[TURN], after[TURN], travel[TURN] / stretched, noise[TURN] / stretched)
        if is_quiet:
            return Reading(self.pace * reports[-1], travel.clip(stretch * least - SLIP, stretch * most + SLIP))
        return Reading(self.pace * after, self.pace * likely)

    def _travel_to(self, motion: Array, seconds: float, repeats: bool) -> Array | None:
        """By the poses. None if they say nothing: the localiser has jumped, or `repeats` itself."""
        was_fresh = self._pose_is_fresh
        self._pose_is_fresh = not (repeats and motion[VELOCITY].any() and self._last[VELOCITY].any())
        turn = math.remainder(motion[YAW] - self._last[YAW], math.tau)
        ahead, aside = axes_at(self._last[YAW] + turn / 2).inward(*motion[POSITION] - self._last[POSITION])
        travel = np.array([ahead, turn])
        jumped = abs(aside) > JUMP.min() or (abs(travel) > JUMP + self.pace * seconds * self._fastest).any()
        return travel if was_fresh and self._pose_is_fresh and not jumped else None

    def _note_unreported(self, travel: Array | None, speeds: Array, seconds: float, noise: float) -> None:
        """From the reported `speeds` [2] then and now. One step alone may be a localiser's correction."""
        latest = 0.0
        if travel is not None and self.trusts_reports:
            speed = travel[SPEED] / seconds
            slack = (2 * noise + SLIP[SPEED]) / seconds
            latest = speed - min(max(speed, speeds.min() - slack), speeds.max() + slack)
        self.unreported_speed = latest if latest * self._last_unreported > 0 else 0.0
        self._last_unreported = latest

    def _goes_the_wrong_way(self, reports: Array, travel: Array) -> bool:
        """Whether the `reports` [2, 2] speed up in a direction that neither the commands nor the poses bear out."""
        before, after = reports[:, SPEED]
        direction = np.sign(after)
        speeds_up = direction * (after - before) > WRONG_WAY and abs(after) > WRONG_WAY
        was_told_otherwise = max(direction * speed for speed in self._commanded) < abs(after) / 2
        return bool(speeds_up and was_told_otherwise and direction * travel[SPEED] < 0)

    def _compare(self, travel: Array, reported: Array, noise: Array) -> float:
        """Judge the `reported` travel by that of the poses. Returns the stretch of this step that fits best."""
        weighted = LEVER**2 * reported
        fitting = (weighted @ travel + 1e-8 * self.pace) / (weighted @ reported + 1e-8)
        stretch = min(max(float(fitting), min(STRETCHES)), max(STRETCHES))
        unexplained = travel - stretch * reported
        allowed = TOLERATED + SPREADS * noise
        # One step counts only up to what is allowed, so that a localiser's correction is no fault.
        self._unexplained = ERROR_FADING * self._unexplained + unexplained.clip(-allowed, allowed)
        self._faults = self._faults + 1 if (abs(self._unexplained) > allowed).any() else 0
        self._parole = PAROLE if self._faults >= FAULTS else self._parole - float(LEVER @ abs(travel))
        return stretch
