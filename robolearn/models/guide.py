"""What the learner works out about a task's target for itself: where it is, and how far along a route.

The guide adds to V's features, and its route is the task's progress. Nothing in it chooses an action.
"""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from robolearn.models.networks import Mlp, part
from robolearn.robot.fields import sample
from robolearn.robot.state import State, rows

PROBES = torch.tensor([[0, 0], [0.5, 0], [0, 0.5], [-0.5, 0], [0, -0.5], [1.2, 0.8], [1.5, 0], [1.2, -0.8]]).T[
    ..., None
]
"""Where the route is read, ahead and to the left, in units of `Guide.reach`."""

FORECASTS = torch.tensor(
    [[*place, later] for place in ((0, 0), (2, 0), (1.5, 1.2), (1.5, -1.2), (3.5, 0)) for later in (0, 1, 2.5)]
).T[..., None]
"""Where a moving hazard's clearance is read, as in `PROBES`, and how many seconds ahead."""

NEAR = 0.5  # metres within which V sees the aim's place at a finer scale, as it does within the aim's own size


class Guide(nn.Module):
    """A stage is one value of the task's memory, such as the number of waypoints passed. Each has an aim: the target,
    or the place where the next stage begins. If aims move with the context or the clock, `locator` gives them."""

    stages: Tensor  # [M, S] each stage's memory; no rows if the memory is not told apart
    aims: Tensor  # [4, S] each stage's mean aim: x, y, and the mean cosine and sine of the heading there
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

    def stage(self, state: State) -> Tensor:
        if not len(self.stages):
            return torch.zeros(1, dtype=torch.long)
        return (state.memory[:, None] - self.stages[..., None]).abs().sum(0).min(0).indices

    def aim(self, state: State, stage: Tensor) -> Tensor:
        return self.aims[:, stage] if self.locator is None else self.locator(circumstances(state))

    def _unit(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Coordinates that run from -1 to 1 across the area."""
        (left, bottom), (width, height) = (row.unbind(0) for row in self.frame.unbind(0))
        return (x - left) * (2 / width) - 1, (y - bottom) * (2 / height) - 1

    def _sheet(self, stage: Tensor, aim: Tensor) -> Tensor:
        return (
            stage.float()
            if self.locator is None
            else sample(self.slots[None], *self._unit(aim[:1], aim[1:2]), mode="nearest")[0]
        )

    def route(self, state: State) -> Tensor:
        """The length of the route from our robot to the target [B], with tight places counting extra."""
        stage, robot = self.stage(state), state.robot
        sheet = self._sheet(stage, self.aim(state, stage))
        return sample(self.distance, *self._unit(robot.x[None], robot.y[None]), sheet)[0] + self.remaining[stage]

    def features(self, state: State) -> list[Tensor]:
        """The route's slope and the clearance around the robot, and the aim as the robot sees it."""
        stage, robot, probes = self.stage(state), state.robot, self.reach * PROBES
        aim, places = self.aim(state, stage), self._unit(*robot.points(*probes.unbind(0)))
        distance = sample(self.distance, *places, self._sheet(stage, aim))
        slope = ((distance[1:] - distance[:1]) / probes[:, 1:].norm(dim=0)).clamp(-2.0, 2.0)
        room = (sample(self.clearance[None], *places) / self.reach).clamp(-0.5, 1.5)
        x, y, cos, sin = aim.unbind(0)
        dx, dy, own_cos, own_sin = robot.x - x, robot.y - y, robot.yaw.cos(), robot.yaw.sin()
        offsets = torch.stack(
            [own_cos * dx + own_sin * dy, own_cos * dy - own_sin * dx, cos * dx + sin * dy, cos * dy - sin * dx]
        )
        turned = [cos * own_cos + sin * own_sin, cos * own_sin - sin * own_cos]
        return [
            slope,
            room,
            distance[0].clamp_max(8 * NEAR),
            offsets[:2],
            (offsets / NEAR).tanh(),
            (offsets / (2 * self.size)).tanh(),
            *turned,
        ]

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
