"""The people's part of V: the chance of touching each tracked mover, summed over however many there are."""

import math
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor, nn

from robolearn.config.robot import RobotSettings
from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import Critic, Scores
from robolearn.navigation.movers import PERSON_RADIUS
from robolearn.robot.state import NOMINAL, Robot

MARGIN = 0.08  # metres that the braking check keeps from where a mover is predicted to be
MOVING = 0.03  # m/s


class Hull(NamedTuple):
    """A box with rounded corners that contains the footprint."""

    ahead: float  # of its middle
    half_length: float
    half_width: float
    rounding: float

    @classmethod
    def of(cls, robot: RobotSettings) -> "Hull":
        if robot.polygon is None:
            return cls(0, 0, 0, robot.radius)
        back, front = (end(x for x, _ in robot.polygon) for end in (min, max))
        return cls((front + back) / 2, (front - back) / 2, robot.half_width, 0)

    def gap(self, ahead: Tensor, left: Tensor) -> Tensor:
        """The distance to people whose centres lie so far ahead and to the left."""
        along, across = ((ahead - self.ahead).abs() - self.half_length).relu(), (left.abs() - self.half_width).relu()
        return (along.square() + across.square()).sqrt() - (self.rounding + PERSON_RADIUS)


def risk_features(task: Any, robot: Robot, downhill: tuple[Tensor, Tensor], to_go: Tensor, movers: Tensor) -> Tensor:
    """The inputs [F, K, ...] for `movers` [ROWS, K, ...], as robots see them that have so far `to_go` `downhill`."""
    cos, sin = robot.yaw.cos(), robot.yaw.sin()
    x, y, vx, vy, ax, ay, spread, _ = movers.unbind(0)
    vectors = [(x - robot.x, y - robot.y), (vx, vy), (ax, ay)]
    (ahead, left), (forward, sideways), turning = ((cos * dx + sin * dy, cos * dy - sin * dx) for dx, dy in vectors)
    gap, closing = task.body.gap(ahead, left), forward - robot.v
    # Where the mover would pass nearest, if it went straight on and we did too, or we stood.
    soon = (-(ahead * closing + left * sideways) / (closing.square() + sideways.square() + 0.01)).clamp(0.0, 4.0)
    later = (-(ahead * forward + left * sideways) / (forward.square() + sideways.square() + 0.01)).clamp(0.0, 4.0)
    passes = [
        task.body.gap(ahead + time * speed, left + time * sideways).clamp_max(2.0)
        for time, speed in ((soon, closing), (later, forward))
    ]
    nearness, length = 1 / (gap.relu() + 0.4), (downhill[0].square() + downhill[1].square() + 1e-6).sqrt()
    weight = movers[-1] * (-gap.relu()).exp()
    crowding = [each.sum(0) for each in (weight, weight * ahead * nearness, weight * left * nearness)]
    own = [
        *crowding,
        to_go.clamp_max(10.0),
        robot.v,
        robot.w,
        robot.condition[0],
        downhill[0] / length,
        downhill[1] / length,
    ]
    seen = [
        ahead * nearness,
        left * nearness,
        nearness,
        gap.clamp_max(6.0),
        forward,
        sideways,
        *turning,
        spread,
        soon,
        later,
        *passes,
    ]
    return torch.stack(torch.broadcast_tensors(*seen, *own))


def chances(risk: nn.Module, features: Tensor) -> Tensor:
    """The chance of touching each mover [K, ...], from `risk_features`."""
    return risk(features.flatten(1)).sigmoid().reshape(features.shape[1:])


def risk_around_a_walker(task: Any, risk: nn.Module) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
    """x, y, and the risk there for a robot that meets, crosses or follows a walker at the origin."""
    xs, ys, speed = torch.linspace(-2, 5, 70), torch.linspace(-3, 3, 60), min(task.speed, 1.0)
    (y, x), walker = torch.cartesian_prod(ys, xs).T, torch.tensor([0, 0, 1, 0, 0, 0, 0.3, 1])[:, None, None]
    tables, condition = {}, torch.cat([torch.full((1, 1), speed / task.speed), NOMINAL[1:]])
    for name, yaw in (("robot heading ←", math.pi), ("robot heading ↑", math.pi / 2), ("robot heading →", 0.0)):
        robot = Robot.of(Robot.at(x, y, yaw, speed).motion, condition=condition)
        tables[name] = chances(risk, risk_features(task, robot, (x * 0 + 1, x * 0), x * 0 + 5, walker)).reshape(
            len(ys), -1
        )
    return xs, ys, tables


class PeopleCritic(Critic):
    """Takes the learned risk off each candidate's value, and forbids driving at a mover that braking would spare."""

    def __call__(self, candidates: Candidates, scores: Scores) -> Scores:
        state, task = candidates.state, cast(Any, self.task)
        if state.world.movers is None or not (torch.compiler.is_exporting() or state.world.movers[-1].any()):
            return scores
        movers = state.world.movers[..., None, state.context[7].long()]  # [ROWS, K, 1, B]
        if (risk := self.controller.risk) is not None:
            later = torch.cat([movers[:2] + candidates.steps * task.robot.period * movers[2:4], movers[2:]])
            robot = Robot(*(each.unflatten(-1, candidates.shape) for each in candidates.final.robot))
            ahead, left = (each.reshape(candidates.shape) for each in task.downhill(candidates.features))
            total = (
                chances(
                    risk,
                    risk_features(
                        task, robot, (ahead, left), task.route(candidates.final).reshape(candidates.shape), later
                    ),
                )
                * movers[-1]
            ).sum(0)
            scores = scores._replace(value=scores.value - task.settings.people_caution * total)
        return scores.allowing(spares(task, candidates, movers))


def spares(task: Any, candidates: Candidates, movers: Tensor) -> Tensor:
    """Which candidates [A, B] can stop short of every mover that they drive towards, or do no worse than braking."""
    future, first = candidates.stopping, len(candidates.state.robot.pending)
    steps = torch.arange(first, len(future.x), max(1, round(0.2 / task.robot.period)))
    times = (steps[:, None, None, None] + 1) * task.robot.period
    robot = future._replace(x=future.x[steps, None], y=future.y[steps, None], yaw=future.yaw[steps, None])
    ahead, left = robot.sees(movers[0] + times * movers[2], movers[1] + times * movers[3])  # [T, K, A + 1, B]
    towards = (future.v[steps, None] * ahead.sign() > MOVING) & (movers[-1] > 0)
    least = torch.where(towards, task.body.gap(ahead, left), 1.0).amin((0, 1))
    return least[:-1] >= least[-1:].clamp_max(MARGIN)
