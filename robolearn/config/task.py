"""Settings of the tasks. The reference values are in conf/task."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from robolearn.config.schema import Plain, Settings, build, choice, number
from robolearn.runtime.errors import RobolearnError


@dataclass(frozen=True)
class TaskSettings(Settings):
    """What every task has. A user's own task keeps its further numbers in `options`."""

    task_class: ClassVar[str]  # of a built-in task
    name: str = "custom"
    source: str = ""  # a user's class, as FILE.py:CLASS
    options: Plain = field(default_factory=dict)
    speed: float = number(0.5, above=0, most=5)
    time_limit: float = number(20.0, least=0.5, most=600)
    action_noise: float = number(0.0, least=0, most=10)
    training_noise: float = number(0.0, least=0, most=10)  # action noise that refinement prepares for
    margin: float | None = number(None, least=0, most=1)  # clearance that the controller keeps in hand
    braking: bool = True  # whether the braking check guards the obstacles
    braking_margin: float = number(0.025, least=0, most=1)  # the least clearance on the way to a stop
    spread: float = number(0.2, least=0, most=1)  # the share of practice runs on a robot that is weaker than its model
    smoothness: float = number(0.02, least=0, most=1)  # seconds that a full change of command costs
    route: bool = True  # whether the learner may compute routes to the target
    horizon: float | None = number(None, least=0.5)  # seconds in which a value fades to 1/e; null: 0.4 of the limit
    hold_time: float | None = number(None, above=0, most=2)  # seconds between two decisions in refinement
    lookahead_time: float | None = number(None, above=0, most=2)  # of projecting an action after the dead time
    rounds: int | None = number(None, least=1)  # the most rounds of refinement, if fewer than method.rounds
    patience: int = number(8, least=1)  # rounds without gain after which refinement stops
    paper_runs: int = number(100, least=2, most=20_000)  # exploration runs of method=paper
    paper_horizon: float | None = number(None, least=0.5)  # the horizon of method=paper, if it is another
    enclosed: bool = True  # whether obstacles may hide the target, so that V can have local maxima

    @property
    def learns_opponent(self) -> bool:
        """Whether the controller has to learn the other robots' commands instead of being told their rule."""
        return getattr(self, "opponent", None) == "learned"


@dataclass(frozen=True)
class CorridorSettings(TaskSettings):
    task_class = "robolearn.tasks.corridor:Corridor"
    width: float = number(above=0, most=20)
    length: float = number(least=1, most=100)
    scatter: bool = False
    paper_lookahead_time: float | None = number(None, above=0, most=2)  # conf/method/paper.yaml reads it


@dataclass(frozen=True)
class DribbleSettings(TaskSettings):
    """The defender's speed and delay are each a number, or a range [low, high] to draw from in every episode."""

    task_class = "robolearn.tasks.dribble:Dribble"
    defender_speed: Any = number(above=0, most=5)
    defender_delay: Any = number(least=0, most=3)
    opponent: str = choice("rule", "rule", "learned")

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        for key in ("defender_speed", "defender_delay"):
            value = getattr(self, key)
            if value is None or (isinstance(value, list) and (len(value) != 2 or value != sorted(value))):
                raise RobolearnError(f"{prefix}{key} must be a number or a range [low,high], not {value}")


@dataclass(frozen=True)
class PassageSettings(TaskSettings):
    task_class = "robolearn.tasks.passage:Passage"
    opening: float = number(above=0, most=1.9)


@dataclass(frozen=True)
class NavigateSettings(TaskSettings):
    task_class = "robolearn.navigation.task:Navigate"
    tolerance: float = number(least=0.1, most=5)
    worlds: int = number(least=1, most=1000)  # generated worlds to train on
    extra_actions: list[Any] = field(default_factory=list)  # pairs (v, w) beside the grid, as shares of the limits
    people_rounds: int = number(0, least=0, most=1000)  # of learning the people's part of V
    people_caution: float = number(10.0, least=0, most=1000)  # what a certain contact costs, in V's units

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        for action in self.extra_actions:
            is_pair = isinstance(action, list) and len(action) == 2
            if not (is_pair and all(isinstance(share, int | float) and -1 <= share <= 1 for share in action)):
                raise RobolearnError(f"{prefix}extra_actions must be pairs [v,w] of shares from -1 to 1, not {action}")


BUILT_IN: dict[str, type[TaskSettings]] = {
    "corridor": CorridorSettings,
    "dribble": DribbleSettings,
    "passage": PassageSettings,
    "navigate": NavigateSettings,
}


def task_settings(values: Plain) -> TaskSettings:
    """Checked settings of a built-in task, or of a user's task if `values` has a source."""
    if values.get("source"):
        return build(TaskSettings, values, "task.")
    if values.get("name") not in BUILT_IN:
        raise RobolearnError(f"task.source must name the task's class as FILE.py:CLASS (or use {', '.join(BUILT_IN)})")
    return build(BUILT_IN[values["name"]], values, "task.")
