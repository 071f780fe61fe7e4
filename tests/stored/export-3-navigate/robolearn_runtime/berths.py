"""Some things are given a wide berth at speed, and may be crept past: the edges of shadows, lone legs and carts."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .body import Body
from .motion import SPEED, TURN
from .stopping import Brakes, speeds_down_to

NEARER = 0.01  # metres by which a way must bring the robot nearer to a point, for that to count


class Berth(NamedTuple):
    metres: float
    creeping: float  # metres of braking: at a speed that needs no more, the robot may enter the berth
    approach: float = 0.0  # m/s at which the thing may come nearer for as long as the robot brakes

    def slowed(self, wanted: Array, points: Array, brakes: Brakes, body: Body) -> Array:
        """The `wanted` command [2], or the fastest like it that can stop outside this berth of `points` [2, N]."""
        creeping_speed = math.sqrt(2 * brakes.deceleration * self.creeping)
        if not points.size or wanted[SPEED] <= creeping_speed:
            return wanted
        slowest = max(creeping_speed, brakes.slowest_speed(wanted[SPEED]))
        speeds = speeds_down_to(slowest, wanted[SPEED])
        needed = self.metres + self.approach * brakes.speeds_after(speeds) / brakes.deceleration
        gaps_now = body.gap_from(np.array(brakes.start), points)
        is_near = gaps_now < needed.max() + brakes.farthest(wanted[SPEED])
        if not is_near.any():
            return wanted

        options = np.column_stack([speeds, np.full(len(speeds), wanted[TURN])])
        gaps = body.gap_from(brakes.ways(options), points[:, is_near]).min(1)
        keeps_off = (gaps >= np.minimum(needed[:, None], gaps_now[is_near] - NEARER)).all(1)
        return options[keeps_off.argmax() if keeps_off.any() else -1]


OVERHANG = Berth(metres=0.17, creeping=0.13)
"""Of the body of somebody whose legs stand in a shadow."""
LONE_LEG = Berth(metres=0.33, creeping=0.05)
"""From the centre of what may be a leg. The robot slows until it has seen whether another stands behind."""
CART = Berth(metres=0.4, creeping=0.01, approach=0.8)
