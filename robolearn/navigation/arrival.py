"""The critic that stops the robot at its goal."""

import torch

from robolearn.control.candidates import Candidates, apart_from_braking
from robolearn.control.critics.base import Critic, Verdict
from robolearn.navigation.mission import Mission

SETTLE = 0.7  # the robot brakes for good once it would stop within this share of the tolerance
SETTLED = 0.9  # or has stopped within this share
STOPPED = 0.01  # m/s
ON_HEADING = 0.035  # radians from the goal's heading, within which the robot stops turning
TURN_COST = 0.01  # radians of error that are worth a turn rate of 1 rad/s


class ArrivalCritic(Critic):
    """Forbids candidates after which the robot could not stop at the goal.

    Once braking would end there, it takes over. It then allows only turning on the spot towards the goal's heading,
    and prefers the turn that would end nearest to it.
    """

    def __call__(self, candidates: Candidates, blank: Verdict) -> Verdict:
        robot = candidates.state.robot
        mission = Mission.of(candidates.state)
        way = candidates.stopping
        travel, travel_if_braking = apart_from_braking(way.v.abs().sum(0) * self.task.robot.period)
        stops_in_time = travel <= torch.maximum(mission.distance_from(robot) + mission.tolerance / 2, travel_if_braking)

        at_rest = way._replace(x=way.x[-1], y=way.y[-1], yaw=way.yaw[-1])
        _, miss_if_braking = apart_from_braking(mission.distance_from(at_rest))
        arrives = miss_if_braking < torch.where(robot.v.abs() < STOPPED, SETTLED, SETTLE) * mission.tolerance
        error, error_if_braking = apart_from_braking(mission.heading_error(at_rest))
        turns_towards = (candidates.speeds == 0) & (error < error_if_braking) & (error_if_braking > ON_HEADING)
        return Verdict(
            value=-error - TURN_COST * candidates.turn_rates.abs(),
            allowed=(arrives & turns_towards) | (~arrives & stops_in_time),  # onnxruntime has no `where` for booleans
            takes_over=arrives,
        )
