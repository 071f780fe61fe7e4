"""pytorch_mppi in our controller's place, in the same control loop.

It gets the same map, distance field, tracks, limits and braking check. Of the loop's knowledge of the robot it gets the
age of the measurement and any speed limit, and no estimate.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import torch
from pytorch_mppi import MPPI
from torch import Tensor, nn

from robolearn.config.robot import RobotSettings
from robolearn.control.candidates import Candidates
from robolearn.control.controller import Controller, Decision
from robolearn.control.critics.braking import BrakingCritic
from robolearn.control.policy import Policy
from robolearn.control.setup import Networks, Setup
from robolearn.formats.runs import Run
from robolearn.learning.identification.response import OBEDIENT
from robolearn.models.projection import Projection
from robolearn.navigation.arrival import ArrivalCritic
from robolearn.navigation.people import PeopleCritic
from robolearn.navigation.policy import NavigationPolicy
from robolearn.navigation.task import Navigate
from robolearn.robot.state import Robot, State, nominal_condition
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.exchange import Movers
from robolearn.runtime.motion import MOTION_SIZE
from robolearn.worlds.terrain import terrain_of

SAMPLES = 1000
HORIZON = 30  # steps
VIEW_SHARE = 0.75  # of the way that the horizon covers at full speed, which its window must show


class Tuning(NamedTuple):
    """The cost of a step is its path distance in metres, plus these."""

    temperature: float = 0.3
    noise: float = 0.5  # as a share of the limits
    collision: float = 100.0
    room: float = 0.15  # clearance under which `nearness` is paid
    nearness: float = 3.0
    speed: float = 1.0  # the share of the top speed that it may command
    berth: float = 0.6  # the distance from a mover under which `shyness` is paid
    shyness: float = 20.0
    growth: float = 0.1  # m/s by which a mover is taken to grow, for the doubt in its prediction


def tuned(with_projection: bool, dead_time: float) -> Tuning:
    """The best of a small search on some BARN worlds, by success and then by time.

    A planner that knows nothing of the dead time has to keep more room, and to slow down as that grows.
    """
    if with_projection:
        return Tuning()
    return Tuning(room=0.2, nearness=10, speed=0.8) if dead_time < 0.2 else Tuning(room=0.2, nearness=5, speed=0.35)


def ideal(robot: RobotSettings) -> Projection:
    """Kinematics as planners usually have them: the robot's limits, and no dead time."""
    ramp = robot.period * torch.tensor([[robot.acceleration], [robot.angular_acceleration]])
    return Projection(0, OBEDIENT.with_ramp(ramp), robot.period)


def mppi_policy(run: Run, with_projection: bool) -> Policy:
    """For one episode of a navigate run, with the run's P or with ideal kinematics."""
    task = run.recipe.task
    if not isinstance(task, Navigate):
        raise RobolearnError(f"MPPI drives only navigate, and not {task.settings.name}")
    model = run.controller.setup.projection if with_projection else ideal(task.robot)
    setup = Setup(run.recipe.observer(), model, Networks(nn.Identity()), lookahead=1, margin=run.recipe.margin)
    controller = MppiController(task, setup, tuned(with_projection, task.robot.dead_time))
    spec = run.recipe.policy(controller).spec
    assert spec.navigation is not None
    view = max(task.speed * HORIZON * task.robot.period * VIEW_SHARE, spec.navigation.view)
    return NavigationPolicy(controller, replace(spec, navigation=replace(spec.navigation, view=view)), adapts=False)


class MppiController(Controller):
    """Drives one run. It brakes where our vetoes forbid its command. MPPI's states are rows [5 + 2 H]."""

    task: Navigate
    _state: State  # of the decision being made

    def __init__(self, task: Navigate, setup: Setup, tuning: Tuning) -> None:
        super().__init__(setup, [BrakingCritic, ArrivalCritic, partial(PeopleCritic, task)])
        self._tuning = tuning
        self._projection = setup.projection
        least, most = task.commands.aminmax(dim=1)
        most = most * torch.tensor([tuning.speed, 1])
        self._planner = MPPI(
            self._dynamics,
            lambda state, command: state.new_zeros(len(state)),  # all of the cost is taken at once, which is faster
            MOTION_SIZE + 2 * setup.projection.history,
            torch.diag((tuning.noise * most) ** 2),
            SAMPLES,
            HORIZON,
            terminal_state_cost=self._cost,
            lambda_=tuning.temperature,
            u_min=least,
            u_max=most,
            U_init=torch.zeros(HORIZON, 2),
        )

    def decide(self, state: State, timer: Tensor) -> Decision:
        condition = nominal_condition()
        condition.speed_gain = state.robot.condition.speed_gain  # which holds any speed limit
        condition.reverses = state.robot.condition.reverses
        self._state = state.with_robot(state.robot.with_condition(condition))
        command: Tensor = self._planner.command(self._rows(self._state.robot).squeeze(0))[:, None]
        scores = self.judge(Candidates(self.setup, self._state, command))
        never = torch.zeros(1, dtype=torch.bool)
        return Decision((command * ~scores.brakes)[None], scores, escaping=never, timer=torch.zeros_like(timer))

    def _robots(self, rows: Tensor) -> Robot:
        motion, pending = rows.T.contiguous().tensor_split([MOTION_SIZE])
        return Robot.of(motion, pending.unflatten(0, (self._projection.history, 2)), self._state.robot.condition_rows)

    def _rows(self, robot: Robot) -> Tensor:
        return torch.cat([robot.motion, robot.pending.flatten(0, 1)]).T

    def _dynamics(self, rows: Tensor, commands: Tensor) -> Tensor:
        return self._rows(self._projection.forward(self._robots(rows), commands.T))

    def _cost(self, rows: Tensor, commands: Tensor) -> Tensor:
        tuning = self._tuning
        robot = self._robots(rows.reshape(SAMPLES * HORIZON, -1))
        state = self._state._replace(robots=(robot,), context=self._state.context.expand(-1, len(robot.x)))
        clearance = self.task.clearance(state).reshape(SAMPLES, HORIZON)
        distance = self.task.route(state).reshape(SAMPLES, HORIZON)
        crashed = (clearance < 0).cummax(1).values
        nearness = (1 - clearance / tuning.room).clamp(0, 1).square()
        return (distance + self._people_cost(robot) + tuning.collision * crashed + tuning.nearness * nearness).sum(1)

    def _people_cost(self, robot: Robot) -> Tensor | float:
        """Of each step of each sample, with movers predicted at constant velocity."""
        tuning = self._tuning
        crowds = terrain_of(self._state).movers
        assert crowds is not None
        slots = Movers(crowds.squeeze(-1))
        if not slots.present.any():
            return 0.0
        movers = Movers(slots.rows[:, slots.present > 0, None, None])
        times = self._projection.period * torch.arange(1, HORIZON + 1)
        x, y, yaw = (each.reshape(SAMPLES, HORIZON) for each in (robot.x, robot.y, robot.yaw))
        ahead, left = robot._replace(x=x, y=y, yaw=yaw).sees(*(movers.position + times * movers.velocity))
        gap = self.task.hull.gap(ahead, left).amin(0) - tuning.growth * times
        return tuning.shyness * (1 - gap / tuning.berth).relu().square()
