"""Where refinement's runs begin."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.learning.recipe import Recipe
from robolearn.learning.search.backward import BackwardRuns
from robolearn.learning.search.target import Findings, Search
from robolearn.models.guide import Guide
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join, positions_of
from robolearn.runtime.exchange import Condition
from robolearn.tasks.starts import is_terminal, open_starts

# Of the weaker robots, as shares of the model's.
LEAST_GAIN = 0.4
LEAST_TURN_GAIN = 0.65
LEAST_ACCELERATION = 0.3

FRESH_SHARE = 0.05  # of the runs, those that begin at the task's own starts


class Leads(NamedTuple):
    """What the learner has found out about the target. What it did not look for, or did not find, is None."""

    search: Search | None = None
    findings: Findings | None = None
    guide: Guide | None = None
    backward: BackwardRuns | None = None


class Starts:
    """Equal shares from every source of states that there is. From the task's starts alone, V may learn to hide."""

    def __init__(self, recipe: Recipe, history: int, leads: Leads) -> None:
        self.recipe = recipe
        self.task = recipe.task
        self.history = history
        self.leads = leads

    def ready(self, state: State) -> State:
        """With pending commands and a memory."""
        return self.task.begin(state.with_history(self.history))

    def own(self, count: int, chance: Chance) -> State:
        """The task's own starts."""
        return self.ready(open_starts(self.task, count, chance, self.recipe.margin))

    def for_trial(self, count: int, chance: Chance) -> State:
        own = self.own(count, chance)
        return self._weakened(own, chance) if self.recipe.tries_weak_robots else own

    def mixed(self, count: int, chance: Chance, followed: Sequence[State]) -> State:
        """`count` states, with a share from each of `followed`."""
        drawn = list(self._sources(count, chance))
        weakened = [self._weakened(source, chance) for source in drawn]
        sources = [self.ready(source) for source in (*followed, *weakened) if source.size]
        share = int((1 - FRESH_SHARE) * count / max(len(sources), 1))
        chosen = []
        for source in sources:
            usable = positions_of(~is_terminal(self.task, source, self.recipe.margin))
            chosen.append(source.take(usable[chance.order(len(usable))[:share]]))
        fresh = self.own(count - sum(source.size for source in chosen), chance)
        return join([self._weakened(fresh, chance), *chosen])

    def _sources(self, count: int, chance: Chance) -> Iterator[State]:
        search, findings, _, backward = self.leads
        if (scattered := self.task.scattered(count, chance)) is not None:
            yield scattered
        if search is not None:
            yield search.anywhere(2 * count, chance)
            near_own = search.around(self.own(count, chance), count, chance, (0.03, 0.5))
            yield near_own.drawn(count // 12, chance)
        if search is not None and findings is not None:
            aims = join([each.drawn(count, chance) for each in findings.aims])
            yield search.around(aims, 2 * count, chance, (0.05, 0.7))
        if not self.recipe.searches:  # its own starts stand for both the area and the aims
            yield self.own(count, chance)
            yield self.own(count, chance)
        if backward is not None:
            yield backward.states.take(backward.sample(count, chance))

    def _weakened(self, state: State, chance: Chance) -> State:
        """Some robots with less gain, less acceleration or both. The control loop makes a stronger one match P."""

        def half_of_them_under_one(least: float, *shape: int) -> Tensor:
            return chance.uniform(least, 2 - least, *shape).clamp_max(1)

        robot = state.robot
        weaker = Condition(robot.condition_rows.clone())
        weaker.speed_gain = half_of_them_under_one(LEAST_GAIN, state.size)
        weaker.turn_gain = weaker.speed_gain.clamp_min(LEAST_TURN_GAIN)
        weaker.acceleration = half_of_them_under_one(LEAST_ACCELERATION, 2, state.size)
        is_weaker = chance.happens(self.task.settings.spread, state.size)
        condition = Condition(torch.where(is_weaker, weaker.rows, robot.condition_rows))
        return state.with_robot(robot.with_condition(condition))
