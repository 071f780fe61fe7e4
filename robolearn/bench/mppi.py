"""pytorch_mppi as a driver, with the same simulator, map, distance field and limits as our controller."""

import time
from typing import NamedTuple

import torch
from pytorch_mppi import MPPI
from torch import Tensor

from robolearn.config.robot import CONTROL_STEP
from robolearn.learning.identification import OBEDIENT
from robolearn.models.projection import Projection
from robolearn.robot.state import Robot, State
from robolearn.tasks.navigate import Navigate

SAMPLES, HORIZON = 1000, 30


class Tuning(NamedTuple):
    """The cost of a step is its path distance in metres, plus these."""

    temperature: float = 0.3
    noise: float = 0.5  # as a share of the limits
    collision: float = 100.0
    room: float = 0.15  # clearance under which `nearness` is paid
    nearness: float = 3.0
    speed: float = 1.0  # the share of the top speed that it may command


def tuned(with_projection: bool, dead_time: float) -> Tuning:
    """The best of a small search on some BARN worlds, by success and then by time.

    A planner that knows nothing of the dead time has to keep more room, and to slow down as that grows.
    """
    if with_projection:
        return Tuning()
    return Tuning(room=0.2, nearness=10, speed=0.8) if dead_time < 0.2 else Tuning(room=0.2, nearness=5, speed=0.35)


def ideal(task: Navigate) -> Projection:
    """Kinematics as planners usually have them: the robot's limits, and no dead time."""
    ramp = CONTROL_STEP * torch.tensor([[task.robot.acceleration], [task.robot.angular_acceleration]])
    return Projection(0, OBEDIENT.response._replace(ramp=ramp))


class MppiDriver:
    """Drives one run. `task` is a controller's task, facing that run's world."""

    def __init__(self, task: Navigate, model: Projection, tuning: Tuning) -> None:
        self.task, self.model, self.tuning = task, model, tuning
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
        self.seconds: list[float] = []

    def _robots(self, rows: Tensor) -> Robot:
        table = rows.T.contiguous()
        return Robot(table[0], table[1], table[2], table[3:5], table[5:].unflatten(0, (self.model.history, 2)))

    def _rows(self, robot: Robot) -> Tensor:
        return torch.cat([robot.motion, robot.pending.flatten(0, 1)]).T

    def _dynamics(self, rows: Tensor, commands: Tensor) -> Tensor:
        return self._rows(self.model.forward(self._robots(rows), commands.T))

    def _cost(self, rows: Tensor, commands: Tensor) -> Tensor:
        robot, tuning = self._robots(rows.reshape(SAMPLES * HORIZON, -1)), self.tuning
        state = State((robot,), self.context.expand(-1, len(robot.x)), self.context[:0])
        clearance = self.task.clearance(state).reshape(SAMPLES, HORIZON)
        distance = self.task.terrain.distance_at(robot, state.context[2]).reshape(SAMPLES, HORIZON)
        crashed = (clearance < 0).cummax(1).values
        return (
            distance + tuning.collision * crashed + tuning.nearness * (1 - clearance / tuning.room).clamp(0, 1).square()
        ).sum(1)

    def __call__(self, measured: State, step: int, runs: Tensor) -> Tensor:
        started = time.perf_counter()
        if step == 0:
            self.known = measured.robot.with_history(0).with_history(self.model.history)
        self.context, robot = measured.context, self.known.with_motion(measured.robot.motion)
        command: Tensor = self.planner.command(self._rows(robot)[0])[:, None]
        self.known = robot.told(command)
        self.seconds.append(time.perf_counter() - started)
        return command
