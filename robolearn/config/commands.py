"""Settings of the commands that work on a finished run or a log."""

import re
from dataclasses import dataclass, field
from typing import Any

from robolearn.config.robot import PERIOD
from robolearn.config.schema import Plain, choice, number
from robolearn.config.training import CommandSettings
from robolearn.runtime.errors import RobolearnError


@dataclass(frozen=True)
class DriveSettings(CommandSettings):
    """`robot` and `task` hold overrides of the run's stored settings. They change the simulated world only."""

    run: str | None = None
    episodes: int = number(10, least=1, most=1_000_000)
    view: str = choice("auto", "auto", "gui", "gif", "none")
    map: str | None = None
    start: list[float] | None = number(None, least=-1e9)
    goal: list[float] | None = number(None, least=-1e9)
    sensing: str = choice("map", "map", "lidar", "lidar_and_map", "slam")  # what the controller gets
    known: str | None = None  # the map that the controller gets, if not the world's
    boxes: int = number(0, least=0, most=1000)  # put into the world, and into no map
    people: Any = None  # how many walk about, or the file of a recording
    legs: bool = False  # whether the lidar sees people's legs, and not discs
    bystanders: int = number(0, least=0, most=50)  # who walk and stand, and keep off the robot
    carts: int = number(0, least=0, most=50)
    doors: int = number(0, least=0, most=50)  # on the route, and shut at first
    parked: bool = False  # whether a random start is close beside a wall
    velocities: str = choice("measured", "measured", "echoed", "odometry_frame")  # as the base reports them
    pose_error: list[float] | None = number(None, least=-10, most=10)  # the localiser's, as [x, y]
    loop_period: float | None = number(None, least=0.02, most=0.5)  # between two steps, if not the controller's
    tells_time: bool = False  # whether each step is given `now`
    mixture: bool = False  # whether each episode draws a robot with other flaws
    zero_value: bool = False  # whether V is set to zero, to show what learning adds
    opponent: str = choice("estimated", "estimated", "told", "frozen")  # how the controller gets a hidden context
    robot: Plain = field(default_factory=dict)
    task: Plain = field(default_factory=dict)

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if isinstance(self.people, str) and self.people.isdecimal():
            vars(self)["people"] = int(self.people)
        if not (
            self.people is None
            or isinstance(self.people, str)
            or (type(self.people) is int and 0 <= self.people <= 200)
        ):
            raise RobolearnError(f"people must be a number from 0 to 200, or a recording's file, not {self.people}")
        if self.pose_error is not None and len(self.pose_error) != 2:
            raise RobolearnError(f"pose_error must be [x,y], not {self.pose_error}")
        if self.parked and self.start is not None:
            raise RobolearnError("parked=true chooses the start, so it takes no start=")
        if self.known and self.sensing in ("lidar_and_map", "slam"):
            raise RobolearnError(f"sensing={self.sensing} gives the controller a map, so it takes no known=")
        if self.start is not None and len(self.start) != 3:
            raise RobolearnError(f"start must be [x,y,yaw], not {self.start}")
        if self.goal is not None and len(self.goal) not in (2, 3):
            raise RobolearnError(f"goal must be [x,y] or [x,y,yaw], not {self.goal}")

    @property
    def traffic(self) -> int:
        """How many bystanders, carts and doors there are at most."""
        return self.bystanders + self.carts + self.doors

    @property
    def navigation_keys(self) -> list[str]:
        """The keys given that only a task with maps can use."""
        keys = ("map", "start", "goal", "known", "boxes", "people", "legs", "bystanders", "carts", "doors", "parked")
        return [key for key in keys if getattr(self, key)] + ["sensing"] * (self.sensing != "map")


@dataclass(frozen=True)
class FitSettings(CommandSettings):
    """`log` and `holdout` are each a path or a list of paths."""

    log: Any = None
    holdout: Any = None
    command_topic: str | None = None
    pose_topic: str | None = None
    columns: Any = None  # the names of a table's columns, or one such list for each file of the log
    time_unit: str | None = choice(None, "s", "ms", "us", "ns")
    period: float = number(PERIOD, least=0.02, most=0.5)  # of the controller that the model is for
    angle_unit: str | None = choice(None, "rad", "deg")
    command_timeout: float | None = number(None, least=0.05)  # seconds; by default the log shows it

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if not self.log:
            raise RobolearnError("log must be given: log=PATH, or log=[PATH,PATH] for several")


@dataclass(frozen=True)
class ExportSettings(CommandSettings):
    run: str | None = None
    map: str | None = None
    force: bool = False  # whether to export a run that did not learn
    source: str | None = None  # where a user's task class is now, if its file has moved


@dataclass(frozen=True)
class RosSettings(CommandSettings):
    run: str | None = None
    map: str = "sample"
    boxes: int = number(5, least=0, most=1000)
    goals: int = number(3, least=0, most=10_000)
    controller: bool = True
    namespace: str = "sim"
    stamped: bool = False
    best_effort: bool = False
    drift: float = number(0.0, least=0, most=0.5)
    outage: float = number(0.0, least=0, most=60)
    record: bool = False

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if not re.fullmatch(r"[A-Za-z]\w*", self.namespace, re.ASCII):
            raise RobolearnError(f"namespace must be a word, not '{self.namespace}'")
