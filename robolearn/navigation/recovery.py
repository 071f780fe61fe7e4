"""Navigate's recovery is a fixed rule: line up with the way downhill on the path distance, and creep along it."""

import math

import torch
from torch import Tensor

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import RANK_STEP
from robolearn.control.observer import progress_a_metre
from robolearn.control.recovery import Recovery, Timing
from robolearn.control.setup import Setup
from robolearn.navigation.mission import Mission
from robolearn.navigation.task import Navigate
from robolearn.robot.state import wrap
from robolearn.runtime.exchange import Timer

TIMING = Timing(patience=1.5, duration=4.5, rise=0.05, forgets=False)
CREEP = 0.3  # the share of the speed at which it goes
AIMED = 0.5  # radians from the path, within which it moves at all
CREEP_WEIGHT = 10  # of going, beside lining up
BACKING = 1.5  # radians of turning that it would rather do than back up
RETREAT = 0.5  # each escape begins by backing up for so many seconds more than the last, as the robot may be wedged
HEADING_WEIGHT = 0.25  # of turning a radian towards the goal's heading, as progress


class RouteRecovery(Recovery):
    def __init__(self, task: Navigate, setup: Setup) -> None:
        super().__init__(setup, TIMING)
        self.task = task

    def level(self, candidates: Candidates, best: Tensor) -> Tensor:
        """Progress along the route, and at the goal towards its heading."""
        state = candidates.state
        mission = Mission.of(state)
        is_there = mission.distance_from(state.robot) < mission.tolerance
        turned = is_there * mission.has_yaw * (math.pi - mission.heading_error(state.robot))
        return progress_a_metre(self.task) * self.task.route(state) + HEADING_WEIGHT * turned

    def preference(self, candidates: Candidates, timer: Timer[Tensor]) -> Tensor:
        failed_escapes = (timer.waited / self.cycle).floor()
        retreats = timer.waited.fmod(self.cycle) < self.wait + self.task.robot.steps(RETREAT) * failed_escapes
        retreats = retreats & (candidates.state.robot.condition.reverses > 0)
        backward = -RANK_STEP / 2 * (candidates.speeds >= 0)
        return torch.where(retreats, backward, self._onward(candidates))

    def _onward(self, candidates: Candidates) -> Tensor:
        """Either end may lead, as a rectangle may have no room to turn. Forward is preferred."""
        robot = candidates.final.robot
        overshoot = robot.w * robot.w.abs() / (2 * self.task.robot.angular_acceleration)
        error = (self._turn_to_route(candidates).flatten() - overshoot).abs()  # once the turn has stopped
        speed = robot.v / self.task.speed
        forward = _creeping(speed, error)
        backward = _creeping(-speed, (math.pi - error).abs()) - BACKING
        forbidden = RANK_STEP * (1 - candidates.state.robot.condition.reverses)
        return torch.maximum(forward.reshape(candidates.shape), backward.reshape(candidates.shape) - forbidden)

    def _turn_to_route(self, candidates: Candidates) -> Tensor:
        """From each successor's heading [A, B]. Beside the goal the probes are too coarse, so it is aimed at."""
        now = candidates.state.robot
        mission = Mission.of(candidates.state)
        ahead, left = self.task.probes.downhill(candidates.features)
        to_route = torch.atan2(left, ahead).reshape(candidates.shape)
        bearing = torch.atan2(mission.y - now.y, mission.x - now.x)
        to_goal = wrap(bearing - candidates.final.robot.yaw.reshape(candidates.shape))
        return torch.where(mission.distance_from(now) < 2 * self.task.size.needed, to_goal, to_route)


def _creeping(speed: Tensor, error: Tensor) -> Tensor:
    """How good it is to go at this share of the speed towards the leading end, which is `error` off the route."""
    return speed.clamp(0, CREEP) * CREEP_WEIGHT * (AIMED - error) - error - (-speed).relu()
