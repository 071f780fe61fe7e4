"""Navigate's own critic and recovery."""

import math
from typing import Any, cast

import torch
from torch import Tensor

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import PRIORITY_STEP, Critic, Scores
from robolearn.control.recovery import Recovery
from robolearn.robot.state import Robot, State, wrap

SETTLE = 0.7  # the robot brakes for good once it would stop within this share of the tolerance
SETTLED = 0.9  # or has stopped within this share
CREEP, AIMED = 0.3, 0.5  # recovery goes at this share of the speed, once within this angle of the path
ON_HEADING = 0.035  # radians from the goal's heading, within which the robot stops turning
BACKING = 1.5  # radians of turning that recovery would rather do than back up
RETREAT = 0.5  # each escape begins by backing up for so many seconds more than the last, as the robot may be wedged


def from_goal(robot: Robot, state: State) -> Tensor:
    return ((robot.x - state.context[0]).square() + (robot.y - state.context[1]).square()).sqrt()


def heading_error(robot: Robot, state: State) -> Tensor:
    """Zero where the goal has no heading."""
    return wrap(robot.yaw - state.context[5]).abs() * state.context[6]


class ArrivalCritic(Critic):
    """Forbids candidates after which the robot could not stop at the goal. Once braking would end there, it allows
    only turning on the spot towards the goal's heading, and prefers the turn that would end nearest to it."""

    def __call__(self, candidates: Candidates, scores: Scores) -> Scores:
        future, state, tolerance = candidates.stopping, candidates.state, candidates.state.context[4]
        travel = future.v.abs().sum(0) * self.task.robot.period
        short = travel[:-1] <= torch.maximum(from_goal(state.robot, state) + tolerance / 2, travel[-1:])
        rest = future._replace(x=future.x[-1], y=future.y[-1], yaw=future.yaw[-1])
        settle = torch.where(state.robot.v.abs() < 0.01, SETTLED, SETTLE)
        there, error = from_goal(rest, state)[-1:] < settle * tolerance, heading_error(rest, state)
        turning = (candidates.commands[:1].T == 0) & (error[:-1] < error[-1:]) & (error[-1:] > ON_HEADING)
        value = torch.where(there, -error[:-1] - 0.01 * candidates.commands[1:].T.abs(), scores.value)
        return scores._replace(value=value).allowing((there & turning) | (~there & short))


class RouteRecovery(Recovery):
    """A fixed rule: line up with the way downhill on the path distance, and creep along it."""

    patience, duration, rise, forgets = 1.5, 4.5, 0.05, False

    def level(self, candidates: Candidates, best: Tensor) -> Tensor:
        """Progress along the route, and at the goal towards its heading."""
        state = candidates.state
        there = from_goal(state.robot, state) < state.context[4]
        return (
            self.task.progress_a_metre * cast(Tensor, self.task.route(state))
            + there * state.context[6] * (math.pi - heading_error(state.robot, state)) / 4
        )

    def preference(self, candidates: Candidates, timer: Tensor) -> Tensor:
        task, robot, waited = cast(Any, self.task), candidates.final.robot, timer[1]
        ahead, left = task.downhill(candidates.features)
        # The route's slope is read on a ring, which is too coarse beside the goal.
        state, turn = candidates.state, torch.atan2(left, ahead).reshape(candidates.shape)
        bearing = torch.atan2(state.context[1] - state.robot.y, state.context[0] - state.robot.x)
        beside = from_goal(state.robot, state) < 2 * task.size.needed
        turn = torch.where(beside, wrap(bearing - robot.yaw.reshape(candidates.shape)), turn).flatten()
        overshoot = robot.w * robot.w.abs() / (2 * task.robot.angular_acceleration)
        error = (turn - overshoot).abs()  # once the turn has stopped
        # Either end may lead, as a rectangle may have no room to turn. Forward is preferred.
        share, behind = robot.v / task.speed, (math.pi - error).abs()
        forward = share.clamp(0, CREEP) * 10 * (AIMED - error) - error - (-share).relu()
        onward = torch.maximum(
            forward, (-share).clamp(0, CREEP) * 10 * (AIMED - behind) - behind - share.relu() - BACKING
        )
        retreat = task.robot.steps(RETREAT) * (waited / self.cycle).floor()
        retreating = waited.fmod(self.cycle) < self.wait + retreat
        backward = -PRIORITY_STEP / 2 * (candidates.commands[:1].T >= 0)
        return torch.where(retreating, backward, onward.reshape(candidates.shape))
