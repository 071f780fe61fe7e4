"""The speeds that leave the robot time to stop for people."""

import math

import numpy as np

from .arrays import Array
from .estimation.robot import RobotEstimate
from .exchange import Movers
from .geometry import axes_at
from .motion import POSITION, SPEED, YAW
from .tracking.tracks import PERSON_RADIUS

SWERVE = 0.3  # m/s by which anybody may come nearer than their track says
SETTING_OFF = 0.7  # m/s at which anybody may do so who is not walking away
BESIDE = math.radians(110)  # to either side, within which the robot may turn towards a mover
PASSING = 0.9  # metres from a corner
PAST_A_CORNER = 0.66  # the share of the top speed
REACTION = 2.0  # steps beyond the robot's delay


def speed_past_corners(corners: Array, motion: Array, top_speed: float, braking: float) -> float:
    """Somebody may step out from behind any of the `corners` [2, N]. `braking` is the robot's deceleration."""
    ahead, left = axes_at(motion[YAW]).inward(*corners - motion[POSITION, None])
    is_passed = (ahead > 0) & (ahead < top_speed**2 / (2 * braking) + PASSING) & (np.abs(left) < PASSING)
    return PAST_A_CORNER * top_speed if is_passed.any() else math.inf


def deceleration(robot: RobotEstimate, period: float) -> float:
    return float(min(robot.gain[SPEED] * robot.acceleration[SPEED], 1) * robot.model.ramp[SPEED].item() / period)


def speed_among_people(
    movers: Movers[Array], standing: Array, motion: Array, robot: RobotEstimate, radius: float, period: float
) -> float:
    """At which a robot of this `radius` comes to rest before it meets any of the `movers`, or those `standing` [2, N].

    Those behind it do not count.
    """
    if not (standing.size or movers.present.any()):
        return math.inf
    tracked = movers.present > 0
    offsets = np.hstack([movers.position[:, tracked], standing]) - motion[POSITION, None]
    velocities = np.hstack([movers.velocity[:, tracked], np.zeros_like(standing)])
    ahead, _ = axes_at(motion[YAW]).inward(*offsets)
    away = np.hypot(*offsets)
    matters = ahead > math.cos(BESIDE) * away
    if not matters.any():
        return math.inf
    away = away[matters]
    gaps = np.maximum(away - radius - PERSON_RADIUS, 0)
    coming = -(velocities * offsets).sum(0)[matters] / away
    closing = np.where(coming > -SWERVE, np.maximum(coming + SWERVE, SETTING_OFF), 0)
    braking = deceleration(robot, period)
    reaction = (robot.delay + REACTION) * period

    # The positive root of (v + closing) reaction + v² / (2 braking) + closing v / braking = gap.
    lead = braking * reaction + closing
    speeds = np.sqrt(np.maximum(lead**2 + 2 * braking * (gaps - closing * reaction), 0)) - lead
    return float(speeds.min())
