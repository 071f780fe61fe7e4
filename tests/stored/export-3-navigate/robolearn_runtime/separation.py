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
STROLLING = 0.4  # m/s, under which somebody all but stands
BESIDE = math.radians(110)  # to either side, within which the robot may turn towards a mover
WALKING = 1.0  # m/s of somebody who comes into the lidar's reach
NOTICING = 0.4  # seconds that it takes to see that they move
REACTION = 2.0  # steps beyond the robot's delay
SOON = np.array([0.0, 0.3, 0.6])  # seconds ahead, at which a mover may be within a turning robot's reach
GENTLE_SWING = 0.2  # m/s of the robot's farthest corner, in a turn on the spot beside such a mover


def speed_within_reach(reach: float, robot: RobotEstimate, radius: float, period: float) -> float:
    """At which a robot of this `radius` comes to rest for somebody who walks into its lidar's `reach`."""
    gap = reach - radius - PERSON_RADIUS
    return float(_stopping_within(np.array(gap), np.array(WALKING), robot, period, NOTICING))


def speed_among_people(
    movers: Movers[Array], standing: Array, motion: Array, robot: RobotEstimate, radius: float, period: float
) -> float:
    """At which a robot of this `radius` comes to rest before it meets any of the `movers`, or those `standing` [2, N].

    Those behind it do not count. Nor do those who walk outside its lane: V gets out of their way, and needs speed to.
    """
    if not (standing.size or movers.present.any()):
        return math.inf
    tracked = movers.present > 0
    offsets = np.hstack([movers.position[:, tracked], standing]) - motion[POSITION, None]
    velocities = np.hstack([movers.velocity[:, tracked], np.zeros_like(standing)])
    ahead, left = axes_at(motion[YAW]).inward(*offsets)
    away = np.hypot(*offsets)
    is_in_the_way = (ahead > 0) & (np.abs(left) < radius + PERSON_RADIUS)
    may_set_off = np.hypot(*velocities) < STROLLING
    matters = is_in_the_way | (may_set_off & (ahead > math.cos(BESIDE) * away))
    if not matters.any():
        return math.inf
    away = away[matters]
    gaps = np.maximum(away - radius - PERSON_RADIUS, 0)
    coming = -(velocities * offsets).sum(0)[matters] / away
    closing = np.where(coming > -SWERVE, np.maximum(coming + SWERVE, SETTING_OFF), 0)
    return float(_stopping_within(gaps, closing, robot, period).min())


def turn_rate_among_people(movers: Movers[Array], position: Array, radius: float) -> float:
    """For a robot whose corners reach so far, so that it does not swing them into any of the `movers`."""
    if not movers.present.any():
        return math.inf
    places = movers.position[..., None] + movers.velocity[..., None] * SOON
    is_within_reach = np.hypot(*(places - position[:, None, None])).min(1) < radius + PERSON_RADIUS
    return GENTLE_SWING / radius if (is_within_reach & (movers.present > 0)).any() else math.inf


def _stopping_within(gaps: Array, closing: Array, robot: RobotEstimate, period: float, late: float = 0.0) -> Array:
    """The speeds from which the robot is at rest before things that are `closing` in have crossed their `gaps`.

    It begins to brake so many seconds `late`.
    """
    braking = min(robot.gain[SPEED] * robot.acceleration[SPEED], 1) * robot.model.ramp[SPEED].item() / period
    reaction = (robot.delay + REACTION) * period + late

    # The positive root of (v + closing) reaction + v² / (2 braking) + closing v / braking = gap.
    lead = braking * reaction + closing
    return np.sqrt(np.maximum(lead**2 + 2 * braking * (gaps - closing * reaction), 0)) - lead
