"""Some things are given a wide berth at speed, and may be crept past: the edges of shadows, and carts."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .body import Body
from .motion import SPEED, TURN
from .sensing.hazards import Hazards
from .stopping import Brakes

SPEED_SHARES = np.array([1, 0.66, 0.33, 0])  # between the slowest speed and the wanted one
NEARER = 0.01  # metres by which a way must bring the robot nearer to a point, for that to count


class Berth(NamedTuple):
    metres: float
    creeping: float  # metres of braking: at a speed that needs no more, the robot may enter the berth
    approach: float = 0.0  # m/s at which the thing may come nearer for as long as the robot brakes

    def at(self, speeds: Array, deceleration: float) -> Array:
        return self.metres + self.approach * speeds / deceleration

    def creeping_speed(self, deceleration: float) -> float:
        return math.sqrt(2 * deceleration * self.creeping)


OVERHANG = Berth(metres=0.18, creeping=0.08)  # of the body of somebody whose legs stand in a shadow
STEPPING_OUT = Berth(metres=0.6, creeping=0.45)  # from a shadow
CART = Berth(metres=0.4, creeping=0.01, approach=0.8)


class Limit(NamedTuple):
    """A berth that the wanted speed may break."""

    berth: Berth
    creeping_speed: float
    points: Array  # [2, N]
    gaps: Array  # [N] from where the command begins to act


def slowed(wanted: Array, hazards: Hazards, brakes: Brakes, body: Body) -> Array:
    """The `wanted` command [2], or the fastest like it after which the robot can stop outside every berth."""
    limits = _limits(wanted[SPEED], hazards, brakes, body)
    if not limits:
        return wanted
    creeping = [limit.creeping_speed for limit in limits]
    slowest = max(min(creeping), brakes.slowest_speed(wanted[SPEED]))
    speeds = np.unique(np.append(slowest + SPEED_SHARES * (wanted[SPEED] - slowest), np.maximum(creeping, slowest)))
    options = np.column_stack([speeds, np.full(len(speeds), wanted[TURN])])
    ways = brakes.ways(options)

    is_allowed = np.ones(len(speeds), bool)
    for berth, creeping_speed, points, gaps_now in limits:
        needed = berth.at(brakes.speeds_after(speeds), brakes.deceleration)
        keeps_off = body.gap_from(ways, points).min(1) >= np.minimum(needed[:, None], gaps_now - NEARER)
        is_allowed &= keeps_off.all(1) | (speeds <= creeping_speed)
    return options[np.flatnonzero(is_allowed).max(initial=0)]


def _limits(speed: float, hazards: Hazards, brakes: Brakes, body: Body) -> list[Limit]:
    limits = []
    for berths, points in (((OVERHANG, STEPPING_OUT), hazards.shadows), ((CART,), hazards.carts)):
        if not points.size:
            continue
        gaps = body.gap_from(np.array(brakes.start), points)
        beyond_the_way = gaps - brakes.farthest(speed)
        for berth in berths:
            creeping_speed = berth.creeping_speed(brakes.deceleration)
            is_near = beyond_the_way < berth.at(brakes.speeds_after(np.array(speed)), brakes.deceleration)
            if speed > creeping_speed and is_near.any():
                limits.append(Limit(berth, creeping_speed, points[:, is_near], gaps[is_near]))
    return limits
