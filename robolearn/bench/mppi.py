"""pytorch_mppi in our controller's place, in the same control loop: it gets the same map, distance field, limits and
braking check. Of the loop's knowledge of the robot it gets the age of the measurement, and no estimate."""

from functools import cached_property
from typing import Any, NamedTuple, cast

import torch
from pytorch_mppi import MPPI
from torch import Tensor, nn

from robolearn.config.robot import RobotSettings
from robolearn.control.candidates import Candidates
from robolearn.control.controller import Controller, Decision
from robolearn.control.critics.base import Scores
from robolearn.control.critics.braking import BrakingCritic
from robolearn.control.policy import Policy
from robolearn.learning.identification import OBEDIENT
from robolearn.models.projection import Projection
from robolearn.navigation.critics import ArrivalCritic
from robolearn.navigation.risk import PeopleCritic
from robolearn.robot.state import NOMINAL, Robot, State
from robolearn.tasks.base import Task

SAMPLES, HORIZON = 1000, 30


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
    return Projection(0, OBEDIENT._replace(ramp=ramp), robot.period)


class MppiController(Controller):
    """Drives one run. It brakes where its command fails the braking check."""

    def __init__(self, task: Task, model: Projection, tuning: Tuning) -> None:
        super().__init__(task, model, nn.Identity(), 1)
        self.tuning, self.checks = tuning, [BrakingCritic(self), ArrivalCritic(self), PeopleCritic(self)]
        least, most = task.commands.aminmax(dim=1)
        most = most * torch.tensor([tuning.speed, 1])
        self.planner = MPPI(
            self._dynamics,
            lambda state, command: state.new_zeros(len(state)),  # all of the cost is taken at once, which is faster
            5 + 2 * model.history,
            torch.diag((tuning.noise * most) ** 2),
            SAMPLES,
            HORIZON,
            terminal_state_cost=self._cost,
            lambda_=tuning.temperature,
            u_min=least,
            u_max=most,
            U_init=torch.zeros(HORIZON, 2),
        )

    def _robots(self, rows: Tensor) -> Robot:
        table = rows.T.contiguous()
        return Robot.of(table[:5], table[5:].unflatten(0, (self.projection.history, 2)), self.state.robot.condition)

    def _rows(self, robot: Robot) -> Tensor:
        return torch.cat([robot.motion, robot.pending.flatten(0, 1)]).T

    def _dynamics(self, rows: Tensor, commands: Tensor) -> Tensor:
        return self._rows(self.projection.forward(self._robots(rows), commands.T))

    def _cost(self, rows: Tensor, commands: Tensor) -> Tensor:
        robot, tuning = self._robots(rows.reshape(SAMPLES * HORIZON, -1)), self.tuning
        state = self.state._replace(robots=(robot,), context=self.state.context.expand(-1, len(robot.x)))
        clearance = self.task.clearance(state).reshape(SAMPLES, HORIZON)
        distance = state.world.distance_at(robot, state.context[2]).reshape(SAMPLES, HORIZON)
        crashed = (clearance < 0).cummax(1).values
        if (movers := state.world.movers[..., 0][:, state.world.movers[-1, :, 0] > 0, None, None]).numel():
            times = self.projection.period * torch.arange(1, HORIZON + 1)
            poses = robot._replace(
                **{name: getattr(robot, name).reshape(SAMPLES, HORIZON) for name in ("x", "y", "yaw")}
            )
            gap = (
                cast(Any, self.task).body.gap(*poses.sees(*(movers[:2] + times * movers[2:4]))).amin(0)
                - tuning.growth * times
            )
            distance = distance + tuning.shyness * (1 - gap / tuning.berth).relu().square()
        return (
            distance + tuning.collision * crashed + tuning.nearness * (1 - clearance / tuning.room).clamp(0, 1).square()
        ).sum(1)

    def decide(self, state: State, timer: Tensor) -> Decision:
        condition = torch.cat([state.robot.condition[:1], NOMINAL[1:]])  # with any speed limit
        self.state = state = state.with_robot(state.robot._replace(condition=condition))
        command: Tensor = self.planner.command(self._rows(state.robot)[0])[:, None]
        candidate, scores = Candidates(self, state, command), Scores(*torch.zeros(2, 1, 1))
        for check in self.checks:
            scores = check(candidate, scores)
        return Decision(
            (command * (scores.priority == 0))[None], scores, torch.zeros(1, dtype=torch.bool), torch.zeros(2, 1)
        )


class MppiPolicy(Policy):
    @cached_property
    def about(self) -> dict[str, Any]:
        """Its window is wider, for its longer horizon."""
        task = self.controller.task
        view = task.speed * HORIZON * task.robot.period * 0.75
        about = super().about
        return about | {"adapts": False, "view": max(view, about["view"])}
