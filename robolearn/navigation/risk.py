"""The people's part of V: a network that gives the chance of touching one tracked mover."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from robolearn.navigation.hull import Hull
from robolearn.navigation.task import Navigate
from robolearn.robot.state import Robot, nominal_condition
from robolearn.runtime.exchange import Movers

LONGEST_APPROACH = 4.0  # seconds


class Bearings(NamedTuple):
    """Where a robot wants to go."""

    ahead: Tensor  # with `left`, the direction in which its path distance falls
    left: Tensor
    to_go: Tensor  # metres


def risk_features(hull: Hull, robot: Robot, bearings: Bearings, movers: Movers[Tensor]) -> Tensor:
    """The network's inputs [F, K, ...] for K `movers` [8, K, ...], as robots [...] see them."""
    axes = robot.axes
    ahead, left = axes.inward(movers.x - robot.x, movers.y - robot.y)
    forward, sideways = axes.inward(movers.vx, movers.vy)
    gap = hull.gap(ahead, left)
    nearness = 1 / (gap.relu() + 0.4)

    def nearest_pass(forward: Tensor) -> tuple[Tensor, Tensor]:
        """When a mover that goes straight on, so fast along our heading, comes nearest; and the gap then."""
        time = -(ahead * forward + left * sideways) / (forward.square() + sideways.square() + 0.01)
        time = time.clamp(0.0, LONGEST_APPROACH)
        return time, hull.gap(ahead + time * forward, left + time * sideways).clamp_max(2.0)

    time_if_going, gap_if_going = nearest_pass(forward - robot.v)
    time_if_standing, gap_if_standing = nearest_pass(forward)
    place = [ahead * nearness, left * nearness, nearness, gap.clamp_max(6.0)]
    motion = [forward, sideways, *axes.inward(movers.ax, movers.ay), movers.spread]
    passes = [time_if_going, time_if_standing, gap_if_going, gap_if_standing]

    weight = movers.present * (-gap.relu()).exp()
    crowding = [weight.sum(0), (weight * ahead * nearness).sum(0), (weight * left * nearness).sum(0)]
    own = [bearings.to_go.clamp_max(10.0), robot.v, robot.w, robot.condition.speed_gain]
    slope = (bearings.ahead.square() + bearings.left.square() + 1e-6).sqrt()
    way = [bearings.ahead / slope, bearings.left / slope]
    return torch.stack(torch.broadcast_tensors(*place, *motion, *passes, *crowding, *own, *way))


def chances(risk: nn.Module, features: Tensor) -> Tensor:
    """The chance of touching each mover [K, ...], from `risk_features`."""
    return risk(features.flatten(1)).sigmoid().reshape(features.shape[1:])


class RiskField(NamedTuple):
    x: Tensor  # [columns]
    y: Tensor  # [rows]
    by_heading: dict[str, Tensor]  # [rows, columns]


def risk_around_a_walker(task: Navigate, risk: nn.Module) -> RiskField:
    """The risk for a robot that meets, crosses or follows somebody at the origin, who walks along x at 1 m/s."""
    walker = Movers(torch.zeros(Movers.size, 1, 1))
    walker.vx = 1.0
    walker.spread = 0.3
    walker.present = 1.0
    speed = min(task.speed, 1.0)
    condition = nominal_condition()
    condition.speed_gain = speed / task.speed
    straight_on = Bearings(ahead=torch.ones(1), left=torch.zeros(1), to_go=torch.tensor([5.0]))

    field = RiskField(torch.linspace(-2, 5, 70), torch.linspace(-3, 3, 60), {})
    y, x = torch.cartesian_prod(field.y, field.x).T
    for name, yaw in (("robot heading ←", math.pi), ("robot heading ↑", math.pi / 2), ("robot heading →", 0.0)):
        robot = Robot.at(x, y, yaw, speed).with_condition(condition)
        features = risk_features(task.hull, robot, straight_on, walker)
        field.by_heading[name] = chances(risk, features).reshape(len(field.y), len(field.x))
    return field
