"""What the learner works out about a task's target for itself: where it is, and how far along a route.

The guide adds to V's features, and its route is the task's progress. Nothing in it chooses an action.
"""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from robolearn.models.networks import Mlp, part
from robolearn.robot.fields import sample
from robolearn.robot.state import Robot, State, rows
from robolearn.runtime.geometry import Axes
from robolearn.runtime.rows import Row, Span, Table

PLACES = ((0, 0), (0.5, 0), (0, 0.5), (-0.5, 0), (0, -0.5), (1.2, 0.8), (1.5, 0), (1.2, -0.8))
PROBES = torch.tensor(PLACES).T[..., None]
"""Where the route is read, ahead and to the left, in units of `Guide.reach`. The first is the robot's own place."""

HAZARD_PLACES = ((0, 0), (2, 0), (1.5, 1.2), (1.5, -1.2), (3.5, 0))
FORECASTS = torch.tensor([[*place, later] for place in HAZARD_PLACES for later in (0, 1, 2.5)]).T[..., None]
"""Where a moving hazard's clearance is read, as in `PROBES`, and how many seconds ahead."""

NEAR = 0.5  # metres within which V sees the aim's place at a finer scale, as it does within the aim's own size


class Aim(Table[Tensor]):
    """A mean pose. The cosine and sine shrink where the heading varies."""

    x = Row()
    y = Row()
    cos = Row()
    sin = Row()

    position = Span(x, y)

    @classmethod
    def at(cls, robot: Robot) -> "Aim":
        return cls(torch.stack([robot.x, robot.y, robot.yaw.cos(), robot.yaw.sin()]))


class Guide(nn.Module):
    """A stage is one value of the task's memory, such as the number of waypoints passed. Each has an aim: the target,
    or the place where the next stage begins. If aims move with the context or the clock, `locator` gives them."""

    stages: Tensor  # [M, S] each stage's memory; no rows if the memory is not told apart
    aims: Tensor  # [4, S] each stage's `Aim`
    remaining: Tensor  # [S] metres of route after each stage's aim
    distance: Tensor  # [sheets, rows, columns] along the route: one sheet for each stage, or for each place of an aim
    clearance: Tensor  # [rows, columns] at the best heading
    slots: Tensor  # [rows, columns] with a locator, the sheet for an aim in each cell
    frame: Tensor  # [2, 2] the area's lower left corner, and its size
    reach: Tensor  # [] metres
    size: Tensor  # [] the radius of an aim

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        for name in ("stages", "aims", "remaining", "distance", "clearance", "slots", "frame", "reach", "size"):
            self.register_buffer(name, tensors[name].float())
        self.locator = Mlp.restored(part(tensors, "locator")) if "locator.mean" in tensors else None
        corner, extent = self.frame
        self._corner: list[float] = corner.tolist()
        self._units_a_metre: list[float] = (2 / extent).tolist()

    def stage(self, state: State) -> Tensor:
        if not len(self.stages):
            return torch.zeros(1, dtype=torch.long)
        return (state.memory[:, None] - self.stages[..., None]).abs().sum(0).min(0).indices

    def aim(self, state: State, stage: Tensor) -> Aim:
        return Aim(self.aims[:, stage] if self.locator is None else self.locator(circumstances(state)))

    def _unit(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Coordinates that run from -1 to 1 across the area."""
        left, bottom = self._corner
        across, up = self._units_a_metre
        return (x - left) * across - 1, (y - bottom) * up - 1

    def _sheet(self, stage: Tensor, aim: Aim) -> Tensor:
        if self.locator is None:
            return stage.float()
        return sample(self.slots[None], *self._unit(aim.x[None], aim.y[None]), mode="nearest").squeeze(0)

    def route(self, state: State) -> Tensor:
        """The length of the route from our robot to the target [B], with tight places counting extra."""
        stage = self.stage(state)
        sheet = self._sheet(stage, self.aim(state, stage))
        to_aim = sample(self.distance, *self._unit(state.robot.x[None], state.robot.y[None]), sheet)
        return to_aim.squeeze(0) + self.remaining[stage]

    def features(self, state: State) -> list[Tensor]:
        """The route's slope and the clearance around the robot, and the aim as the robot sees it."""
        robot = state.robot
        axes = robot.axes
        stage = self.stage(state)
        aim = self.aim(state, stage)

        probes = self.reach * PROBES
        places = self._unit(*axes.placed(robot.x, robot.y, *probes.unbind(0)))
        distances = sample(self.distance, *places, self._sheet(stage, aim))
        here, around = distances.split_with_sizes([1, len(PLACES) - 1])
        slope = ((around - here) / probes[:, 1:].norm(dim=0)).clamp(-2.0, 2.0)
        room = (sample(self.clearance[None], *places) / self.reach).clamp(-0.5, 1.5)

        aim_axes = Axes(aim.cos, aim.sin)
        dx = robot.x - aim.x
        dy = robot.y - aim.y
        along_robot = axes.inward(dx, dy)
        offsets = torch.stack([*along_robot, *aim_axes.inward(dx, dy)])
        turned = aim_axes.inward(axes.cos, axes.sin)
        scaled = [(offsets / NEAR).tanh(), (offsets / (2 * self.size)).tanh()]
        return [slope, room, here.clamp_max(8 * NEAR), *along_robot, *scaled, *turned]

    def forecast(self, state: State, clearance: Callable[[State], Tensor]) -> Tensor:
        """The task's own `clearance` around the robot, now and soon [N, B]. A clock alone tells V little of that."""
        ahead, left, later = FORECASTS.unbind(0)
        x, y = state.robot.points(self.reach * ahead, self.reach * left)
        probes = state.repeated(len(later))
        probes = probes.with_robot(probes.robot._replace(x=x.flatten(), y=y.flatten()))
        room = clearance(probes._replace(time=(state.time + later).flatten()))
        return (room.reshape(len(later), -1) / self.reach).clamp(-1.5, 2.0)


def circumstances(state: State) -> Tensor:
    """All that a target's place can depend on [Q + M + 1, B]."""
    return rows([state.context, state.memory, state.time])
