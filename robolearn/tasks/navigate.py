"""Reach any goal in any map. V sees only the surroundings in the robot's frame, so it carries over between maps."""

import contextlib
import copy
import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from robolearn.config.robot import CONTROL_STEP, Limits, RobotSettings, steps_in
from robolearn.config.task import NavigateSettings
from robolearn.robot.braking import steps_to_stop, stopping_paths
from robolearn.robot.chance import Chance
from robolearn.robot.footprint import cover, outline
from robolearn.robot.response import Response
from robolearn.robot.route import FloorPlan, OccupancyMap
from robolearn.robot.scenery import Disc, Shape
from robolearn.robot.stalling import Stalling
from robolearn.robot.state import Robot, State
from robolearn.tasks.base import Task
from robolearn.tasks.terrain import Course, Terrain, area_of, plainly, random_course, sample, walls_of
from robolearn.tasks.worlds import generated_plan, world_size

SPEEDS, TURN_RATES, REVERSE = (0, 0.3, 0.65, 1), (-1, -0.45, -0.15, 0, 0.15, 0.45, 1), 0.2  # shares of the limits
FASTEST_TURN = 2.0
RINGS = {0.15: range(0, 360, 45), 0.45: range(-105, 106, 35), 1.0: range(-50, 51, 25)}  # share of the reach: bearings
AT_REST = (0.02, 0.1)  # m/s and rad/s
TIME_FACTOR = 3.0  # the time limit grows by this many times what the path takes at full speed
SETTLE = 0.7  # the robot brakes for good once it would stop within this share of the tolerance
SPEED_MARGIN = 0.015  # seconds: the braking margin grows with speed, as the checked poses lie farther apart
CREEP, FACING = 0.3, 0.5  # the way out: at this share of the speed, once within this angle of the path
STARTS_IN_A_WORLD = 300


class Navigate(Task):
    """The context is the goal's x and y, the run's sheet of the terrain, and its step limit."""

    settings: NavigateSettings
    stalling = Stalling(patience=15, escape=45, rise=0.05, forgets=False, retreat=5)
    courses: Sequence[Course] = ()

    def __init__(self, settings: NavigateSettings, robot: RobotSettings, limits: Limits | None = None) -> None:
        speed = min(settings.speed, (limits or robot.limits).most_speed)
        super().__init__(dataclasses.replace(settings, speed=speed), robot, limits)
        self.step_limit = steps_in(settings.time_limit + TIME_FACTOR * world_size(robot.radius) / speed)
        self.footprint = self.cover = cover(robot)  # the controller plans with this; episodes are judged by the outline
        reach = max(robot.radius + 0.3 * speed + min(speed**2 / 2 / robot.acceleration, speed), 4 * robot.radius)
        polar = [(0.0, 0), *((share * reach, bearing) for share, bearings in RINGS.items() for bearing in bearings)]
        self.ranges, bearings = torch.tensor(polar).T[..., None]
        self.probes = self.ranges * bearings.deg2rad().cos(), self.ranges * bearings.deg2rad().sin()
        self.course: Callable[[int, int], Course] = partial(_generated_course, robot.radius)
        """The course of an evaluation episode, from the seed and the episode's number."""

    def actions(self) -> Sequence[tuple[float, float]]:
        turn = min(FASTEST_TURN, max(self.limits.most_turn_rate, -self.limits.least_turn_rate))
        return [*((v * self.speed, w * turn) for v in SPEEDS for w in TURN_RATES if v or w), (-REVERSE * self.speed, 0)]

    @cached_property
    def terrain(self) -> Terrain:
        """The generated worlds to train in, unless this task was set on other courses. The first is an empty hall."""
        hall = random_course(generated_plan(self.robot.radius, None), Chance("hall"))
        self.courses = [
            hall,
            *(_generated_course(self.robot.radius, "training", n) for n in range(self.settings.worlds)),
        ]
        self.area = area_of(hall.plan)
        return Terrain.of(self.courses)

    @cached_property
    def _places(self) -> Tensor:
        """Places from which each training world's goal can be reached [3, N]: x, y and the world."""
        places, chance = [], Chance("places")
        for sheet in range(1, self.terrain.sheets):
            plan, _, goal, _, fields = self.courses[sheet]
            assert fields is not None
            connected = plan.region == plan.region[plan.cell_of(goal)]
            cells = np.argwhere(connected & (fields[1] > 2 * self.settings.tolerance))
            points = plan.points(*cells[chance.integers(len(cells), STARTS_IN_A_WORLD).numpy()].T)
            places.append(np.column_stack([points, np.full(len(points), sheet)]))
        return torch.tensor(np.concatenate(places).T, dtype=torch.float32)

    def _begun(self, robot: Robot, sheet: Tensor) -> State:
        distance = self.terrain.distance_at(robot, sheet)
        goals = torch.tensor([course.goal for course in self.courses], dtype=torch.float32)[sheet.long()]
        limit = (self.settings.time_limit + TIME_FACTOR * distance / self.speed) / CONTROL_STEP
        return State.of(robot, context=[*goals.T, sheet, limit])

    def starts(self, count: int, chance: Chance) -> State:
        x, y, sheet = self._places[:, chance.integers(self._places.shape[1], count)]
        return self._begun(Robot.at(x, y, chance.uniform(-math.pi, math.pi, count)), sheet)

    def exploration_starts(self, count: int, chance: Chance) -> State:
        """In the empty hall, where the robot has room to show its top speed."""
        middle = torch.full((count,), world_size(self.robot.radius) / 2)
        return self._begun(Robot.at(middle, middle, chance.uniform(-math.pi, math.pi, count)), torch.zeros(count))

    def plan_of(self, occupancy: OccupancyMap) -> FloorPlan:
        with plainly():
            return FloorPlan(occupancy, self.robot.radius)

    def towards(self, plan: FloorPlan, goal: Sequence[float]) -> tuple["Navigate", State]:
        """This task set on one goal, and a state whose context holds it."""
        with plainly():
            return self._on([Course(plan, (*goal, 0), goal)])

    def in_map(
        self, occupancy: OccupancyMap, start: Sequence[float] | None, goal: Sequence[float] | None
    ) -> "Navigate":
        """This task with its episodes in a user's map. Whichever of `start` and `goal` is left out is random."""
        plan, placed = self.plan_of(occupancy), copy.copy(self)
        placed.course = lambda seed, number: random_course(plan, Chance(seed, "episode", number), start, goal)
        return placed

    def episodes(self, seed: int, numbers: Sequence[int]) -> tuple["Navigate", State]:
        return self._on([self.course(seed, number) for number in numbers])

    def _on(self, courses: Sequence[Course]) -> tuple["Navigate", State]:
        world = copy.copy(self)
        world.courses, world.terrain = courses, Terrain.of(courses)
        world.area, world.footprint = area_of(courses[0].plan), outline(self.robot)
        x, y, yaw = torch.tensor([course.start for course in world.courses], dtype=torch.float32).T
        return world, world._begun(Robot.at(x, y, yaw), torch.arange(len(courses)).float())

    def facing(self, world: Task) -> "Navigate":
        assert isinstance(world, Navigate)
        told = copy.copy(self)
        told.terrain, told.courses, told.area = world.terrain, world.courses, world.area
        return told

    def features(self, state: State) -> list[Tensor]:
        """Clearance and the slope of the path distance at 20 points around the robot, and how near the goal is."""
        places = self.terrain.places(*state.robot.points(*self.probes), state.context[2])
        clearance, distance = sample(self.terrain.clearance, places), sample(self.terrain.distance, places)
        slope = ((distance[1:] - distance[:1]) / self.ranges[1:]).clamp(-2, 2)
        reach = self.ranges[-1]
        return [(clearance / reach).clamp(-0.2, 0.8), slope, (distance[:1] / reach).clamp_max(4)]

    def _from_goal(self, robot: Robot, state: State) -> Tensor:
        return ((robot.x - state.context[0]).square() + (robot.y - state.context[1]).square()).sqrt()

    def succeeded(self, state: State) -> Tensor:
        robot = state.robot
        return (
            (self._from_goal(robot, state) < self.settings.tolerance)
            & (robot.v.abs() < AT_REST[0])
            & (robot.w.abs() < AT_REST[1])
        )

    def clearance(self, state: State) -> Tensor:
        places = self.terrain.places(*self.footprint.centres(state.robot), state.context[2])
        return sample(self.terrain.clearance, places).amin(0) - self.footprint.radius

    def progress(self, state: State) -> Tensor:
        """The fall in path distance, scaled so that going on at full speed for ever is worth as much as the goal."""
        distance = self.terrain.distance_at(state.robot, state.context[2])
        return distance * (-2 * (1 - self.discount) / (self.speed * CONTROL_STEP))

    def guard(self, response: Response) -> Callable[[State], Tensor]:
        """The braking check: after the action, the robot must be able to stop short of obstacles and at the goal."""
        commands = torch.cat([self.commands, torch.zeros(2, 1)], 1)  # the last one is braking at once
        steps = steps_to_stop(response, *self.commands.abs().amax(1).tolist())
        margin, tolerance = self.settings.braking_margin + 2 * self.robot.position_noise, self.settings.tolerance

        def allowed(state: State) -> Tensor:
            future, sheet = stopping_paths(state.robot, commands, response, steps), state.context[2]
            x, y = self.cover.centres(
                future._replace(x=future.x.flatten(), y=future.y.flatten(), yaw=future.yaw.flatten())
            )
            room = sample(
                self.terrain.clearance, self.terrain.places(x.reshape(-1, state.size), y.reshape(-1, state.size), sheet)
            )
            room = room.reshape(-1, *future.x.shape).amin(0) - self.cover.radius  # [T, A + 1, B]
            # Where even braking at once comes closer than the margin, whatever comes no closer than that is allowed.
            least = (room - SPEED_MARGIN * future.v.abs())[len(state.robot.pending) :].amin(0)
            safe = least[:-1] >= least[-1:].clamp_max(margin)
            travel = future.v.abs().sum(0) * CONTROL_STEP
            short = travel[:-1] <= torch.maximum(self._from_goal(state.robot, state) + tolerance / 2, travel[-1:])
            return safe & short & (self._from_goal(future, state)[-1, -1:] > SETTLE * tolerance)

        return allowed

    def way_out(self, features: Tensor) -> Tensor:
        """Turn to face downhill on the path distance, and go when facing it."""
        ring = len(RINGS[min(RINGS)])
        slope = features[len(self.ranges) : len(self.ranges) + ring]
        ahead, left = (-(probe[1 : 1 + ring] * slope).sum(0) for probe in self.probes)
        v, w = features[2 * len(self.ranges) :][:2].unbind(0)
        error = (
            torch.atan2(left, ahead) - w * w.abs() / (2 * self.robot.angular_acceleration)
        ).abs()  # once the turn has stopped
        return (v / self.speed).clamp(0, CREEP) * 10 * (FACING - error) - error

    def time_is_up(self, state: State, steps: int) -> Tensor:
        return steps >= state.context[3]

    def scenery(self, state: State) -> Sequence[Shape]:
        course = self.courses[int(state.context[2])]
        return course.shapes or walls_of(course.plan)

    def shares_scenery(self, states: State, single: State) -> Tensor:
        return states.context[2] == single.context[2]

    def markings(self, state: State) -> Sequence[Shape]:
        return [Disc(float(state.context[0]), float(state.context[1]), self.settings.tolerance)]


def _generated_course(radius: float, seed: int | str, number: int) -> Course:
    """A new world with a random course. A world too crowded to hold one is drawn again."""
    for attempt in itertools.count():
        chance = Chance(seed, "world", number, attempt)
        with contextlib.suppress(ValueError):
            course = random_course(generated_plan(radius, chance), chance)
            fields = course.plan.fields(course.goal)
            course.plan.forget()
            return course._replace(fields=fields)
    raise AssertionError
