"""Reach any goal in any map. V sees only the surroundings in the robot's frame, so it carries over between maps."""

import contextlib
import dataclasses
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from robolearn.config.commands import DriveSettings
from robolearn.config.robot import Limits, RobotSettings
from robolearn.config.task import NavigateSettings
from robolearn.control.controller import Controller
from robolearn.errors import RobolearnError
from robolearn.navigation.anticipation import learn_risk
from robolearn.navigation.critics import ArrivalCritic, RouteRecovery, from_goal, heading_error
from robolearn.navigation.crowd import Crossings
from robolearn.navigation.navigator import NavigationLoop
from robolearn.navigation.people import at_time
from robolearn.navigation.risk import Hull, PeopleCritic, risk_around_a_walker
from robolearn.navigation.route import Size
from robolearn.navigation.scenario import Courses
from robolearn.navigation.terrain import Course, Terrain, random_course
from robolearn.navigation.worlds import generated_plan, world_size
from robolearn.robot.chance import Chance
from robolearn.robot.fields import sample, sample_around
from robolearn.robot.scenery import Disc, Shape, corners
from robolearn.robot.state import Robot, State
from robolearn.runtime.grids import TIGHT
from robolearn.tasks.base import Task

SPEEDS, TURN_RATES, REVERSE = (0, 0.3, 0.65, 1), (-1, -0.45, -0.15, 0, 0.15, 0.45, 1), 0.2  # shares of the limits
FINE_ACTIONS = [(1, -0.045), (1, 0.045), (-0.5, 0)]  # for holding a course without weaving, and for giving way
FASTEST_TURN = 2.0
RINGS = {0.15: range(0, 360, 45), 0.45: range(-105, 106, 35), 1.0: range(-50, 51, 25)}  # share of the reach: bearings
AT_REST = (0.02, 0.1)  # m/s and rad/s
HEADING_TOLERANCE = math.radians(4)
TIME_FACTOR = 3.0  # the time limit grows by this many times what the path takes at full speed
STARTS_IN_A_WORLD = 300


class Navigate(Task):
    """The context is the goal's x and y, the run's sheet of the state's `Terrain`, its step limit, the goal's
    tolerance, its heading, whether that heading counts, and the run's column of the movers."""

    settings: NavigateSettings
    critics = (*Task.critics, ArrivalCritic, PeopleCritic)
    self_guided = True
    arrival: float | None = None
    """Where a benchmark stops the clock on first coming this near the goal, at whatever speed."""
    recovery, loop = RouteRecovery, NavigationLoop

    def __init__(self, settings: NavigateSettings, robot: RobotSettings, limits: Limits | None = None) -> None:
        speed = min(settings.speed, (limits or robot.limits).most_speed)
        super().__init__(dataclasses.replace(settings, speed=speed), robot, limits)
        self.step_limit = robot.steps(settings.time_limit + TIME_FACTOR * world_size(robot.radius) / speed)
        reach = max(robot.radius + 0.3 * speed + min(speed**2 / 2 / robot.acceleration, speed), 4 * robot.radius)
        self.size, self.reach = Size(self.footprint.half_width, robot.radius), reach
        self.body = Hull.of(robot)
        polar = [(0.0, 0), *((share * reach, bearing) for share, bearings in RINGS.items() for bearing in bearings)]
        self.ranges, bearings = torch.tensor(polar).T[..., None]
        self.probes = self.ranges * bearings.deg2rad().cos(), self.ranges * bearings.deg2rad().sin()

    @property
    def brakes(self) -> bool:
        return True

    def actions(self) -> Sequence[tuple[float, float]]:
        turn = min(FASTEST_TURN, max(self.limits.most_turn_rate, -self.limits.least_turn_rate))
        pairs = [
            *((v, w) for v in SPEEDS for w in TURN_RATES if v or w),
            (-REVERSE, 0),
            *FINE_ACTIONS * self.settings.fine_actions,
        ]
        return [(v * self.speed, w * turn) for v, w in pairs]

    @cached_property
    def terrain(self) -> Terrain:
        """The generated worlds to train in. The first is an empty hall."""
        size = world_size(self.robot.radius)
        hall = Course(generated_plan(self.size, None), (size / 2, size / 2, 0), (0.85 * size, 0.7 * size))
        hall = hall._replace(distance=hall.plan.distance(hall.goal))
        worlds = (_generated_course(self.size, "training", n) for n in range(self.settings.worlds))
        return Terrain.of([hall, *worlds])

    @cached_property
    def _places(self) -> tuple[Tensor, Tensor]:
        return self._reachable(tight=False), self._reachable(tight=True)

    def _reachable(self, tight: bool) -> Tensor:
        """Places from which each training world's goal can be reached [3, N]: x, y and the world."""
        places, chance = [], Chance("places")
        for sheet in range(1, len(self.terrain.courses)):
            plan, _, _, _, distance, *_ = self.terrain.courses[sheet]
            assert distance is not None
            fits = (plan.clearance >= self.size.needed) & (plan.clearance < self.size.radius + TIGHT)
            cells = np.argwhere(
                (fits if tight else plan.roomy) & (distance > 2 * self.settings.tolerance) & (distance < 100)
            )
            points = plan.frame.points(*cells[chance.integers(len(cells), STARTS_IN_A_WORLD).numpy()].T)
            places.append(np.column_stack([points, np.full(len(points), sheet)]))
        return torch.tensor(np.concatenate(places).T, dtype=torch.float32)

    def placed(self, robot: Robot, sheet: Tensor, terrain: Terrain, lengths: Tensor | None = None) -> State:
        """The states in which robots begin the courses on their sheets [B], whose routes have `lengths`."""
        goals = torch.tensor(
            [[*each.goal, 1] if len(each.goal) > 2 else [*each.goal, 0, 0] for each in terrain.courses]
        ).float()
        x, y, *heading = goals[sheet.long()].T
        lengths = terrain.distance_at(robot, sheet) if lengths is None else lengths
        limit = (self.settings.time_limit + TIME_FACTOR * lengths / self.speed) / self.robot.period
        context = [x, y, sheet, limit, torch.full_like(x, self.settings.tolerance), *heading, torch.zeros_like(x)]
        return State.of(robot, context=context)._replace(world=terrain)

    def starts(self, count: int, chance: Chance) -> State:
        x, y, sheet = self._places[0][:, chance.integers(self._places[0].shape[1], count)]
        return self.placed(Robot.at(x, y, chance.uniform(-math.pi, math.pi, count)), sheet, self.terrain)

    def scattered(self, count: int, chance: Chance) -> State:
        """Where a scan that changes the route leaves a robot: in a tight place, heading any way, perhaps moving."""
        x, y, sheet = self._places[1][:, chance.integers(self._places[1].shape[1], count)]
        speed = self.speed * chance.uniform(-0.5, 0.5, count).relu()
        return self.placed(Robot.at(x, y, chance.uniform(-math.pi, math.pi, count), speed), sheet, self.terrain)

    def exploration_starts(self, count: int, chance: Chance) -> State:
        """In the empty hall, where the robot has room to show its top speed."""
        middle = torch.full((count,), world_size(self.robot.radius) / 2)
        return self.placed(
            Robot.at(middle, middle, chance.uniform(-math.pi, math.pi, count)), torch.zeros(count), self.terrain
        )

    def scenario(self, drive: DriveSettings | None = None) -> Courses:
        if drive is not None and (drive.map == "crowd" or isinstance(drive.people, str)):
            if drive.map not in (None, "crowd"):
                raise RobolearnError("a recording of people is crossed in the open, and takes no map=")
            return Crossings(self, drive)
        if drive is not None and drive.map:
            return Courses.in_map(self, drive)
        if drive is not None and (drive.start or drive.goal or drive.known):
            raise RobolearnError("start=, goal= and known= need a map=; map=sample comes with robolearn")
        return Courses(self, partial(_generated_course, self.size), drive)

    def loop_settings(self) -> dict[str, Any]:
        outline = np.array(self.robot.polygon or corners(Disc(0, 0, self.robot.radius))[:-1])
        normals = (np.roll(outline, -1, 0) - outline) @ [[0, -1], [1, 0]]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        stopping = self.speed * (self.robot.dead_time + self.robot.period + self.speed / self.robot.acceleration)
        return {
            "half_width": self.size.half_width,
            "outline": np.column_stack([normals, (normals * outline).sum(1)]).tolist(),
            "tolerance": self.settings.tolerance,
            "view": max(self.reach + 0.4 * self.speed, stopping + self.robot.radius, 1.7),  # as far as the policy reads
            "sight": max(0.8 * self.reach, self.size.reach),  # the most clearance that it tells apart
            "braking_reach": float(self.footprint.radius.max()) + 0.25,
            "progress_a_metre": self.progress_a_metre,
        }

    def example(self) -> State:
        return State.of(Robot.at(torch.zeros(1), 0, 0), context=torch.zeros(8, 1).unbind(0))

    def with_maps(self, state: State, inputs: Mapping[str, Tensor]) -> State:
        runs = torch.arange(state.size)[None].float()
        context = torch.cat([state.context[:2], runs, state.context[3:7], runs])
        return state._replace(
            context=context,
            world=Terrain(
                inputs["clearance_grid"],
                inputs["distance_grid"],
                inputs["room_grid"],
                inputs["to_unit"][0],
                movers=inputs["movers"].movedim(0, -1),
            ),
        )

    def features(self, state: State) -> list[Tensor]:
        """Clearance and the slope of the path distance at 20 points around the robot, and how near the goal is."""
        places = state.world.places(*state.robot.points(*self.probes), state.context[2])
        clearance, distance = sample(state.world.clearance, *places), sample(state.world.distance, *places)
        slope = ((distance[1:] - distance[:1]) / self.ranges[1:]).clamp(-2, 2)
        reach = self.ranges[-1]
        return [(clearance / reach).clamp(-0.2, 0.8), slope, (distance[:1] / reach).clamp_max(4)]

    def downhill(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The direction in which the path distance falls, in the robot's frame, from V's inputs [F, B]."""
        ring = len(RINGS[min(RINGS)])
        slope = features[len(self.ranges) : len(self.ranges) + ring]
        ahead, left = (-(probe[1 : 1 + ring] * slope).sum(0) for probe in self.probes)
        return ahead, left

    def succeeded(self, state: State) -> Tensor:
        robot = state.robot
        if self.arrival is not None:
            return from_goal(robot, state) < self.arrival
        return (
            (from_goal(robot, state) < state.context[4])
            & (heading_error(robot, state) < HEADING_TOLERANCE)
            & (robot.v.abs() < AT_REST[0])
            & (robot.w.abs() < AT_REST[1])
        )

    def clearance(self, state: State) -> Tensor:
        walls = self._within(state.world.clearance, state)
        return torch.minimum(walls, self.from_people(state)) if self.exact else walls

    def from_people(self, state: State) -> Tensor:
        """The true distance [B] to the nearest person who counts for contacts."""
        gaps = torch.full_like(state.time, 100)
        for run, (sheet, time) in enumerate(zip(state.context[2].tolist(), state.time.tolist())):
            if (paths := state.world.courses[int(sheet)].people) is not None and paths.shape[2]:
                x, y, _, counts = at_time(paths, time)
                gap = self.body.gap(*Robot.of(state.robot.motion[:, run, None]).sees(x, y))
                gaps[run] = torch.where(counts > 0.5, gap, 100).min()
        return gaps

    def learn_more(self, controller: Controller, fitter: Any, chance: Chance, report: Callable[[str], None]) -> int:
        return learn_risk(controller, fitter, chance, report)

    def risk_field(self, controller: Controller) -> tuple[Tensor, Tensor, dict[str, Tensor]] | None:
        return None if controller.risk is None else risk_around_a_walker(self, controller.risk)

    def obstacle_clearance(self, state: State) -> Tensor:
        """The braking check keeps to the space that is known to be free."""
        return self._within(state.world.room, state)

    def _within(self, grids: Tensor, state: State) -> Tensor:
        around = sample_around(grids, state.world.to_unit, state.robot, self.footprint.offsets, state.context[2])
        return (around - self.footprint.radius).amin(0)

    def route(self, state: State) -> Tensor:
        return state.world.distance_at(state.robot, state.context[2])

    def time_is_up(self, state: State, steps: int) -> Tensor:
        return steps >= state.context[3]

    def markings(self, state: State) -> Sequence[Shape]:
        return [Disc(float(state.context[0]), float(state.context[1]), self.settings.tolerance)]


def _generated_course(size: Size, seed: int | str, number: int) -> Course:
    """A new world with a random course. A world too crowded to hold one is drawn again."""
    for attempt in itertools.count():
        chance = Chance(seed, "world", number, attempt)
        with contextlib.suppress(ValueError):
            course = random_course(generated_plan(size, chance), chance)
            return course._replace(distance=course.plan.distance(course.goal))
    raise AssertionError
