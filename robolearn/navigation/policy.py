"""Navigate's policy, which reads the fields that the runtime keeps around the robot."""

import torch
from torch import Tensor

from robolearn.control.observer import progress_a_metre
from robolearn.control.policy import Policy
from robolearn.navigation.mission import Mission
from robolearn.navigation.probes import MOST_CLEARANCE
from robolearn.navigation.task import Navigate
from robolearn.robot.state import State
from robolearn.runtime.exchange import Request
from robolearn.runtime.spec import NavigationSpec
from robolearn.worlds.terrain import Terrain

LOOKAHEAD = 0.4  # seconds at full speed by which a successor's probes reach farther than the robot's
LEAST_VIEW = 1.7  # metres
BRAKING_REACH = 0.25  # metres beyond the circles that cover the robot


class NavigationPolicy(Policy):
    def robots_in(self, request: Request[Tensor]) -> State:
        """Each run has a sheet of the fields and a crowd of its own. The runtime sets no limit on its steps."""
        state = super().robots_in(request)
        fields = request.fields
        assert fields is not None, "a navigator sends its fields"
        terrain = Terrain(
            clearance=fields.clearance_grid,
            distance=fields.distance_grid,
            room=fields.room_grid,
            to_unit=fields.to_unit[0],  # all windows are of one size
            movers=None if fields.movers is None else fields.movers.movedim(0, -1),
        )
        runs = torch.arange(state.size).float()
        mission = Mission.to(state.context, step_limit=torch.zeros_like(runs), sheet=runs, crowd=runs)
        return state._replace(context=mission.rows, world=terrain)


def navigation_spec(task: Navigate) -> NavigationSpec:
    robot = task.robot
    stopping = task.speed * (robot.dead_time + robot.period + task.speed / robot.acceleration)
    return NavigationSpec(
        half_width=task.size.half_width,
        corners=robot.polygon or [],
        tolerance=task.settings.tolerance,
        view=max(task.probes.reach + LOOKAHEAD * task.speed, stopping + robot.radius, LEAST_VIEW),
        sight=max(MOST_CLEARANCE * task.probes.reach, task.size.reach),
        braking_reach=float(task.footprint.radius.max()) + BRAKING_REACH,
        progress_a_metre=progress_a_metre(task),
    )
