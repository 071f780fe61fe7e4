"""Where the people's part of V is learned: robots inside P, among walkers of many habits and densities.

Each robot sees its walkers through the runtime's filter, with a tracker's errors and blind spots.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from robolearn.models.projection import Projection
from robolearn.navigation.mission import Mission
from robolearn.navigation.task import Navigate
from robolearn.robot.chance import Chance
from robolearn.robot.dynamics import Dynamics
from robolearn.robot.state import Robot, State, nominal_condition
from robolearn.runtime.exchange import Movers
from robolearn.runtime.geometry import Axes
from robolearn.runtime.motion import OURS
from robolearn.runtime.tracking.tracks import COAST, FARTHEST, PERSON_RADIUS, Tracks
from robolearn.worlds.practice import HALL
from robolearn.worlds.walkers import Ground, Habits, Walkers

RUNS = 700
PEOPLE = 12  # the most in a run
WALL_ROOM = 0.7  # metres from the hall's walls, within which no robot begins
FIRST_GAP = 0.8  # metres from the robot, within which nobody begins
WALKING_PACE = (0.8, 1.2)  # m/s, to which a fast robot is often held among people
HELD_SHARE = 0.7  # of the robots
DISC_NOISE = 0.02  # metres, of a person's measured centre
LEG_NOISE = 0.09
WARM_UP = 4  # steps for which people have been tracked when a run begins


class Street(Dynamics):
    """`RUNS` runs in the empty hall, from `start`. Tables of people are [PEOPLE, RUNS]."""

    def __init__(self, task: Navigate, projection: Projection, chance: Chance) -> None:
        self._task = task
        self._projection = projection
        self._chance = chance
        self.start = _starts(task, chance).with_history(projection.history)
        robot = self.start.robot

        habits = self._habits()
        halfway = robot.position.lerp(Mission.of(self.start).position, 0.5)
        ground = Ground(halfway[:, None], self._each_run(3.5, 7))
        places = self._places(ground, habits)
        self._walkers = Walkers(places, habits, ground, chance)
        wanted = torch.arange(PEOPLE)[:, None] < self._each_run(4, 2 * PEOPLE)
        self.there = wanted & (self._gaps(robot) > FIRST_GAP)
        """Who takes part."""

        self._noise = torch.where(self._each_run(0, 1) < 0.6, DISC_NOISE, LEG_NOISE)
        sees_all_round = self._each_run(0, 1) < 0.7
        self._half_span = torch.where(sees_all_round, math.inf, self._each_run(1.6, 2.4))
        self.tracks = Tracks.begun(places)
        self._nearest = torch.full((PEOPLE, RUNS), math.inf)
        for _ in range(WARM_UP):
            self._walk_and_track(robot)

    def _each_run(self, low: float, high: float) -> Tensor:
        return self._chance.uniform(low, high, 1, RUNS)

    def _each_person(self, low: float, high: float) -> Tensor:
        return self._chance.uniform(low, high, PEOPLE, RUNS)

    def _habits(self) -> Habits:
        turn_suddenly = self._each_run(0, 1) < 0.25
        follows = (self._each_person(0, 1) < 0.4) & (self._each_run(0, 1) < 0.3)
        return Habits(
            speed=self._each_person(0.3, 1.7) * (self._each_person(0, 1) > 0.05),
            turn_rate=torch.where(turn_suddenly, self._each_person(1.5, 4), self._each_person(0.7, 2)),
            whim=self._each_run(0.02, 0.2),
            pause=self._each_run(-0.3, 0.1).relu(),
            courtesy=(self._each_person(0, 1) < self._each_run(-1.5, 1)).float(),
            follows=follows,
        )

    def _places(self, ground: Ground, habits: Habits) -> Tensor:
        """Where people begin [2, PEOPLE, RUNS]. One who follows another begins beside them."""
        places = ground.middle + ground.spread * self._chance.uniform(-1, 1, 2, PEOPLE, RUNS)
        beside = places.roll(1, 1) + 0.7 * self._chance.normal(2, PEOPLE, RUNS).sign()
        return places if habits.follows is None else torch.where(habits.follows, beside, places)

    def advance(self, robots: Sequence[Robot], commands: Sequence[Tensor], runs: Tensor) -> tuple[Robot, ...]:
        robots = self._projection.advance(robots, commands, runs)
        self._walk_and_track(robots[OURS])
        self._nearest = torch.minimum(self._nearest, self._gaps(robots[OURS]))
        return robots

    def take_gaps(self) -> Tensor:
        """How near each person has come since this was last asked. One who was touched leaves."""
        nearest = self._nearest
        self._nearest = torch.full_like(nearest, math.inf)
        self.there = self.there & (nearest > 0)
        return nearest

    def movers(self) -> Movers[Tensor]:
        """Everybody as tracked."""
        movers = Movers(torch.empty(Movers.size, PEOPLE, RUNS))
        self.tracks.write_into(movers, present=self.there & (self.tracks.unseen < COAST))
        return movers

    def _gaps(self, robot: Robot) -> Tensor:
        return self._task.hull.gap(*robot.sees(*self._walkers.position))

    def _walk_and_track(self, robot: Robot) -> None:
        """Let the people walk one step, and measure those who are in sight."""
        period = self._task.robot.period
        self._walkers.step(period, robot.position[:, None])
        seen = self._in_sight(robot)
        measured = self._walkers.position + 0.7 * self._noise * self._chance.normal(2, PEOPLE, RUNS)
        found_again = seen & (self.tracks.unseen >= COAST)
        followed = self.tracks.predicted(period).corrected(measured, self._noise + 0.01, seen.float())
        self.tracks = Tracks.begun(measured).combined(followed, lambda new, old: torch.where(found_again, new, old))

    def _in_sight(self, robot: Robot) -> Tensor:
        ahead, left = robot.sees(*self._walkers.position)
        away = torch.hypot(ahead, left)
        # Where each other person [PEOPLE, 1, RUNS] stands, along and beside the line of sight to each one.
        along, aside = Axes(ahead, left).inward(ahead[:, None], left[:, None])
        along = along / away
        hides = self.there[:, None] & (along > 0) & (along < away - 0.1) & (aside.abs() / away < PERSON_RADIUS)
        return ~hides.any(0) & (away < FARTHEST) & (torch.atan2(left, ahead).abs() < self._half_span)


def _starts(task: Navigate, chance: Chance) -> State:
    """Anywhere in the hall, each with a crowd of its own."""
    x = chance.uniform(WALL_ROOM, task.practice.side - WALL_ROOM, RUNS)
    y = chance.uniform(WALL_ROOM, task.practice.side - WALL_ROOM, RUNS)
    robot = Robot.at(x, y, chance.uniform(-math.pi, math.pi, RUNS))
    condition = nominal_condition(RUNS)
    is_held = chance.happens(HELD_SHARE, RUNS)
    condition.speed_gain = torch.where(is_held, (chance.uniform(*WALKING_PACE, RUNS) / task.speed).clamp_max(1), 1)
    state = task.placed(robot.with_condition(condition), torch.full((RUNS,), float(HALL)), task.practice.terrain)
    Mission.of(state).crowd = torch.arange(RUNS)
    return state
