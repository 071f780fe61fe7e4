"""The critic of passing people."""

import torch
from torch import Tensor, nn

from robolearn.control.candidates import Candidates, apart_from_braking
from robolearn.control.critics.base import Critic, Verdict
from robolearn.control.setup import Setup
from robolearn.navigation.mission import Mission
from robolearn.navigation.risk import Bearings, chances, risk_features
from robolearn.navigation.task import Navigate
from robolearn.robot.state import Robot
from robolearn.runtime.exchange import Movers
from robolearn.worlds.terrain import terrain_of

MARGIN = 0.08  # metres that the robot keeps from where a mover is predicted to be
MOVING = 0.03  # m/s
CHECK_EVERY = 0.2  # seconds along the way to rest


class PeopleCritic(Critic):
    """Takes the learned risk off each candidate's value, and forbids driving at a mover that braking would spare."""

    task: Navigate

    def __init__(self, task: Navigate, setup: Setup) -> None:
        super().__init__(setup)
        self.task = task

    def __call__(self, candidates: Candidates, blank: Verdict) -> Verdict:
        crowds = terrain_of(candidates.state).movers
        if crowds is None or not (torch.compiler.is_exporting() or Movers(crowds).present.any()):
            return blank
        movers = Movers(crowds[..., None, Mission.of(candidates.state).crowd.long()])  # [8, K, 1, B]
        verdict = Verdict(allowed=self._spares(candidates, movers))
        if (risk := self.setup.networks.risk) is None:
            return verdict
        return verdict._replace(penalty=self.task.settings.people_caution * self._total_risk(risk, candidates, movers))

    def _total_risk(self, risk: nn.Module, candidates: Candidates, movers: Movers[Tensor]) -> Tensor:
        """The chances of touching each mover, from each successor, summed [A, B]."""
        task = self.task
        walked = movers.position + candidates.steps * task.robot.period * movers.velocity
        later = Movers(torch.cat([walked, movers.all_but_position]))
        robot = Robot(*(tensor.unflatten(-1, candidates.shape) for tensor in candidates.final.robot))
        wanted = (*task.probes.downhill(candidates.features), task.route(candidates.final))
        bearings = Bearings(*(tensor.reshape(candidates.shape) for tensor in wanted))
        return (chances(risk, risk_features(task.hull, robot, bearings, later)) * movers.present).sum(0)

    def _spares(self, candidates: Candidates, movers: Movers[Tensor]) -> Tensor:
        """Which candidates [A, B] stop short of every mover that they drive towards, or do no worse than braking."""
        period = self.task.robot.period
        way = candidates.stopping
        steps = torch.arange(len(candidates.state.robot.pending), len(way.x), max(1, round(CHECK_EVERY / period)))
        times = (steps[:, None, None, None] + 1) * period
        robot = way._replace(x=way.x[steps, None], y=way.y[steps, None], yaw=way.yaw[steps, None])
        ahead, left = robot.sees(movers.x + times * movers.vx, movers.y + times * movers.vy)  # [T, K, A + 1, B]
        towards = (way.v[steps, None] * ahead.sign() > MOVING) & (movers.present > 0)
        least = torch.where(towards, self.task.hull.gap(ahead, left), 1.0).amin((0, 1))
        gap, gap_if_braking = apart_from_braking(least)
        return gap >= gap_if_braking.clamp_max(MARGIN)
