"""Reach any goal in any map. V sees only the surroundings in the robot's frame, so it carries over between maps."""

import dataclasses
import math
from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import NavigateSettings
from robolearn.navigation.hull import Hull
from robolearn.navigation.mission import Mission
from robolearn.navigation.probes import Probes
from robolearn.robot.chance import Chance
from robolearn.robot.fields import sample_around
from robolearn.robot.scenery import Disc, Shape
from robolearn.robot.state import Robot, State
from robolearn.runtime.arrays import Values
from robolearn.runtime.exchange import Destination
from robolearn.runtime.motion import POSITION
from robolearn.runtime.routing.size import Size
from robolearn.tasks.base import Task
from robolearn.worlds.generated import world_size
from robolearn.worlds.practice import PracticeWorlds
from robolearn.worlds.terrain import Terrain, terrain_of

SPEEDS = (0, 0.3, 0.65, 1)  # shares of the task's speed
TURN_RATES = (-1, -0.45, -0.15, 0, 0.15, 0.45, 1)  # and of the fastest turn
FASTEST_TURN = 2.0
RESTING_SPEED = 0.02
RESTING_TURN_RATE = 0.1
HEADING_TOLERANCE = math.radians(4)
TIME_FACTOR = 3.0  # the time limit grows by this many times what the path takes at full speed
REACTION = 0.3  # seconds at full speed that the probes reach beyond the braking distance


class Navigate(Task):
    """The context is a `Mission`, and the state's world is a `Terrain`."""

    settings: NavigateSettings

    def __init__(self, settings: NavigateSettings, robot: RobotSettings, limits: Limits | None = None) -> None:
        speed = min(settings.speed, (limits or robot.limits).most_speed)
        super().__init__(dataclasses.replace(settings, speed=speed), robot, limits)
        self.step_limit = robot.steps(self.seconds_for(world_size(robot.radius)))
        self.size = Size(self.footprint.half_width, robot.radius)
        self.hull = Hull.of(robot)
        braking_distance = min(speed**2 / 2 / robot.acceleration, speed)
        self.probes = Probes(max(robot.radius + REACTION * speed + braking_distance, 4 * robot.radius))

    def seconds_for(self, length: Values) -> Values:
        """The time limit of a route of this `length`."""
        return length * TIME_FACTOR / self.speed + self.settings.time_limit

    def actions(self) -> Sequence[tuple[float, float]]:
        turn = min(FASTEST_TURN, max(self.limits.most_turn_rate, -self.limits.least_turn_rate))
        grid = [(v, w) for v in SPEEDS for w in TURN_RATES if v or w]
        return [(v * self.speed, w * turn) for v, w in (*grid, *self.settings.extra_actions)]

    # Where runs begin

    @cached_property
    def practice(self) -> PracticeWorlds:
        return PracticeWorlds(self.size, self.settings.worlds, nearest=2 * self.settings.tolerance)

    def starts(self, count: int, chance: Chance) -> State:
        x, y, sheet = chance.columns(self.practice.roomy_places, count)
        return self.placed(Robot.at(x, y, chance.uniform(-math.pi, math.pi, count)), sheet, self.practice.terrain)

    def scattered(self, count: int, chance: Chance) -> State:
        """Where a scan that changes the route leaves a robot: in a tight place, heading any way, perhaps moving."""
        x, y, sheet = chance.columns(self.practice.tight_places, count)
        speed = self.speed * chance.uniform(-0.5, 0.5, count).relu()
        robot = Robot.at(x, y, chance.uniform(-math.pi, math.pi, count), speed)
        return self.placed(robot, sheet, self.practice.terrain)

    def placed(self, robot: Robot, sheet: Tensor, terrain: Terrain, lengths: Tensor | None = None) -> State:
        """The states in which robots begin the courses on their sheets [B], whose routes have `lengths`."""
        courses = terrain.courses
        goals = Destination(torch.zeros(Destination.size, len(courses)))
        goals.position = torch.tensor([course.goal[POSITION] for course in courses]).T
        goals.tolerance = self.settings.tolerance
        goals.yaw = torch.tensor([course.goal_yaw or 0.0 for course in courses])
        goals.has_yaw = torch.tensor([course.goal_yaw is not None for course in courses])
        lengths = terrain.distance_at(robot, sheet) if lengths is None else lengths
        step_limit = self.seconds_for(lengths) / self.robot.period
        mission = Mission.to(goals.rows[:, sheet.long()], step_limit, sheet, crowd=torch.zeros_like(sheet))
        return State.of(robot)._replace(context=mission.rows, world=terrain)

    # The rules

    def succeeded(self, state: State) -> Tensor:
        robot = state.robot
        mission = Mission.of(state)
        is_near = mission.distance_from(robot) < mission.tolerance
        is_turned = mission.heading_error(robot) < HEADING_TOLERANCE
        return is_near & is_turned & (robot.v.abs() < RESTING_SPEED) & (robot.w.abs() < RESTING_TURN_RATE)

    def clearance(self, state: State) -> Tensor:
        return self._within(terrain_of(state).clearance, state)

    def obstacle_clearance(self, state: State) -> Tensor:
        """The braking check keeps to the space that is known to be free."""
        return self._within(terrain_of(state).room, state)

    def _within(self, grids: Tensor, state: State) -> Tensor:
        to_unit = terrain_of(state).to_unit
        around = sample_around(grids, to_unit, state.robot, self.footprint.offsets, Mission.of(state).sheet)
        return (around - self.footprint.radius).amin(0)

    def time_is_up(self, state: State, steps: int) -> Tensor | bool:
        return steps >= Mission.of(state).step_limit

    def features(self, state: State) -> list[Tensor]:
        return self.probes.features(terrain_of(state), state.robot, Mission.of(state).sheet)

    def route(self, state: State) -> Tensor:
        return terrain_of(state).distance_at(state.robot, Mission.of(state).sheet)

    def markings(self, state: State) -> Sequence[Shape]:
        mission = Mission.of(state)
        return [Disc(float(mission.x), float(mission.y), self.settings.tolerance)]
