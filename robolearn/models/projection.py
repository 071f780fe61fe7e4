"""The forward projection P (equation 6): a delay-and-lag model, corrected by an MLP."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from robolearn.config.robot import PERIOD
from robolearn.models.networks import Mlp, part
from robolearn.robot.driving import Windows
from robolearn.robot.dynamics import Dynamics
from robolearn.robot.kinematics import path, step_at, stepped
from robolearn.robot.state import NOMINAL, Robot, State
from robolearn.runtime.exchange import Condition
from robolearn.runtime.response import Response

FADE = 0.5  # the share of an input's range, beyond it, over which the MLP's correction fades out
LEAST_FADE = 0.02  # added to that, for an input that never varied


class Projection(nn.Module, Dynamics):
    """Predicts a robot's next state in its own frame, so it knows no task.

    `delay` is the whole steps of dead time. `seen` [2, 6, 1] is the range of the MLP's inputs in training.
    Outside it the correction fades, and P is the delay-and-lag model. Without `residual` it is that model alone.
    """

    def __init__(
        self,
        delay: int,
        response: Response[Tensor],
        period: float,
        residual: Mlp | None = None,
        seen: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.delay = delay
        self.response = response
        self.period = period
        self.residual = residual
        self.seen = None if seen is None else seen.unbind(0)
        self.history = delay + bool(response.blend > 0)
        """The number of past commands that the next state depends on."""

    def tensors(self) -> dict[str, Tensor]:
        """Everything that `restored` needs."""
        tensors = {"delay": torch.tensor(self.delay), "period": torch.tensor(self.period, dtype=torch.float64)}
        tensors |= {f"response.{name}": tensor for name, tensor in self.response.named().items()}
        if self.seen is not None:
            tensors["seen"] = torch.stack(self.seen)
        return tensors | self.state_dict()

    @classmethod
    def restored(cls, tensors: Mapping[str, Tensor]) -> "Projection":
        return cls(
            int(tensors["delay"]),
            Response(**part(tensors, "response")),
            float(tensors.get("period", PERIOD)),
            Mlp.restored(part(tensors, "residual")) if "seen" in tensors else None,
            tensors.get("seen"),
        )

    @property
    def dead_time(self) -> float:
        return (self.delay + float(self.response.blend)) * self.period

    @property
    def _blends(self) -> bool:
        """Whether the dead time ends within a step, so that two commands act in each."""
        return self.history > self.delay

    def acting(self, robot: Robot, command: Tensor) -> Tensor:
        """The command [2, B] that acts in the step in which `command` is sent."""
        newer = robot.pending[-self.delay] if self.delay else command
        return newer.lerp(robot.pending[-self.history], self.response.blend) if self._blends else newer

    def acting_in(self, windows: Windows) -> Tensor:
        """The command that acts in each step of `windows` [T, 2, W]."""
        return windows.delayed(self.delay).lerp(windows.delayed(self.history), self.response.blend)

    def acting_while_held(self, pending: Tensor, command: Tensor, steps: int) -> Tensor:
        """The commands that act in the next `steps` [T, 2, B], if `command` [2, B] is sent in each of them."""
        sent = torch.cat([pending, command.expand(steps, -1, -1)])
        return sent[1 : steps + 1].lerp(sent[:steps], self.response.blend) if self._blends else sent[:steps]

    def _respond(
        self, velocity: Tensor, acting: Tensor, steady: Tensor, response: Response[Tensor]
    ) -> tuple[Tensor, Tensor | None]:
        """The next velocity [2, B], and by how much the step [3, B] differs from what that velocity implies."""
        change = response.change(velocity, steady)
        if self.residual is None or self.seen is None:
            return velocity + change, None
        least, most = self.seen
        inputs = torch.cat([velocity, change, acting])
        inside = inputs.clamp(least, most)
        beyond = (inputs - inside).abs() / (FADE * (most - least) + LEAST_FADE)
        trust = (1 - beyond.amax(0)).relu()
        faster, slip = (trust * self.residual.forward(inside)).split_with_sizes([2, 3])
        return velocity + change + faster, slip

    def _response_of(self, condition: Condition[Tensor]) -> Response[Tensor]:
        """The model with the accelerations of robots in this condition."""
        return self.response.with_ramp(self.response.ramp * condition.acceleration)

    def forward(self, robot: Robot, command: Tensor) -> Robot:
        acting = self.acting(robot, command)
        response = self._response_of(robot.condition)
        steady = robot.condition.gain * response.steady(acting)
        velocity, slip = self._respond(robot.velocity, acting, steady, response)
        step = step_at(velocity, self.period)
        return stepped(robot.after_sending(command), step if slip is None else step + slip, velocity)

    def unroll(self, velocity: Tensor, acting: Tensor, condition_rows: Tensor = NOMINAL) -> tuple[Tensor, Tensor]:
        """The steps [T, 3, B] and the velocities after them [T, 2, B], under commands that act in turn [T, 2, B]."""
        condition = Condition(condition_rows)
        response = self._response_of(condition)
        steadies = condition.gain * response.steady(acting)
        after = []
        slips = []
        # Splitting and joining rows exports to fewer nodes than unbinding and stacking.
        for command, steady in zip(acting.flatten(0, 1).split(2), steadies.flatten(0, 1).split(2)):
            velocity, slip = self._respond(velocity, command, steady, response)
            after.append(velocity)
            if slip is not None:
                slips.append(slip)
        velocities = torch.cat(after).reshape(acting.shape)
        steps = step_at(velocities, self.period)
        if slips:
            steps = steps + torch.cat(slips).reshape(steps.shape)
        return steps, velocities

    def predict(self, windows: Windows) -> tuple[Tensor, Tensor]:
        """The poses [T, 3, W] and velocities [T, 2, W] after each step of `windows`."""
        steps, velocities = self.unroll(windows.velocity, self.acting_in(windows))
        return torch.stack(path(steps), 1), velocities

    def misses(self, windows: Windows) -> tuple[Tensor, Tensor]:
        """The errors of position and of heading after each step of `windows` [T, W]."""
        poses, _ = self.predict(windows)
        position, heading = (poses - windows.poses).split_with_sizes([2, 1], 1)
        return position.norm(dim=1), heading.squeeze(1).abs()

    def errors(self, windows: Windows) -> tuple[Tensor, Tensor]:
        """The means of `misses` over the windows [T]."""
        position, heading = self.misses(windows)
        return position.mean(1), heading.mean(1)

    def reset(self, state: State) -> State:
        return state.with_history(self.history)

    def advance(self, robots: Sequence[Robot], commands: Sequence[Tensor], runs: Tensor) -> tuple[Robot, ...]:
        return tuple(self.forward(robot, command) for robot, command in zip(robots, commands))
