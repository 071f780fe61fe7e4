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

LEVER = np.array([1.0, 0.5])  # metres that a metre and a radian count for
STRETCHES = (0.5, 2.5)  # of a step's length
SAME_PACE = 0.08  # a measured pace this near to the expected one counts as that
PACE_FADING = 0.93  # at each measurement whose travel stands out from the noise
PACE_PRIOR = 0.002  # m² of travel that the expected pace counts for
ERROR_FADING = 0.7
TOLERATED = np.array([0.02, 0.05])  # metres and radians of recent travel that may stay unexplained
SPREADS = 5.0  # of the pose's noise, that are tolerated on top
JUMP = np.array([0.15, 0.25])  # travel beyond the fastest, that only a localiser's jump explains
QUIET = 0.003  # metres and radians of noise, under which a single step's poses can be relied on
SLIP = np.array([0.005, 0.01])  # by which such poses may correct a step's travel
TELLING = 0.25  # rad/s by which the turn rate must change in a step, to show how promptly it does
EVENLY = 0.5  # the promptness of a velocity that changes evenly within a step
PROMPTNESS_VARIANCE = 0.2  # before any measurement
PROMPTNESS_DRIFT = 0.001  # added to that variance at each one
SHARE_VARIANCE = 0.01  # of the promptness that one step shows, with exact poses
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
        self.pace = 1.0
        """How much farther the robot goes in a step than its reported velocity says."""
        self.promptness = EVENLY
        """The share of a step's change of velocity that its travel shows: a half if that changes evenly."""
        self.unreported_speed = 0.0
        """What the poses have shown twice in a row on top of the reported speed, while that is still believed."""
        self._last_unreported = 0.0
        self._promptness_variance = PROMPTNESS_VARIANCE
        self._fastest = fastest
        self._last = motion
        self._pose_is_fresh = True
        self._repeated_for = 0.0  # metres
        self._commanded: deque[float] = deque([motion[V]], maxlen=OBEYED_WITHIN)  # the latest speeds
        self._product = 0.0  # of the travel by the poses with that by the reports
        self._square = 0.0  # of the latter
        self._unexplained: Array = np.zeros(2)
        self._faults = 0
        self._parole = 0.0
        self._bias: Array = np.zeros(2)  # of the modelled velocity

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
            self.pace = expected_pace
            self.promptness = EVENLY
            self._promptness_variance = PROMPTNESS_VARIANCE
            self._product = 0.0
            self._square = 0.0
            believed = modelled + self._bias
            mean = travel / seconds if is_quiet else believed.mean(0)
            return Reading(believed[-1], seconds * mean, mean)

        before, after = reports
        likely = seconds * (before + self.promptness * (after - before))
        self._update_pace(travel, reported if is_quiet else likely, expected_pace, noise)
        self._update_promptness(travel / (self.pace * seconds), reports, noise[TURN] / (self.pace * seconds))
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

    def _update_promptness(self, mean: Array, reports: Array, noise: float) -> None:
        """A Kalman filter's step, from the `mean` velocity [2] by poses whose headings have this `noise` a second."""
        before, after = reports[:, TURN]
        if abs(after - before) <= TELLING:
            return
        share = (mean[TURN] - before) / (after - before)
        variance = SHARE_VARIANCE + 2 * (noise / (after - before)) ** 2
        gain = self._promptness_variance / (self._promptness_variance + variance)
        self.promptness = min(max(self.promptness + gain * (share - self.promptness), 0), 1)
        self._promptness_variance = (1 - gain) * self._promptness_variance + PROMPTNESS_DRIFT

    def _update_pace(self, travel: Array, reported: Array, expected: float, noise: Array) -> None:
        weighted = LEVER**2 * reported
        signal = float(weighted @ reported)
        spread = float(LEVER @ noise)
        blur = (SPREADS * spread) ** 2
        fading = PACE_FADING ** (signal / (signal + blur)) if blur else PACE_FADING
        self._product = fading * self._product + float(weighted @ travel)
        self._square = fading * self._square + signal
        prior = PACE_PRIOR + blur
        measured = (self._product + prior * self.pace) / (self._square + prior)
        measured = min(max(measured, min(STRETCHES)), max(STRETCHES))
        doubt = spread / math.sqrt(self._square + prior)
        self.pace = expected if abs(measured / expected - 1) < SAME_PACE + doubt else measured
