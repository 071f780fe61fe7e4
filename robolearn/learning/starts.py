"""Where refinement's runs begin."""

from collections.abc import Sequence

import torch

from robolearn.learning.backward import BackwardRuns
from robolearn.learning.search import Findings, Search
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join
from robolearn.tasks.base import Task

GAINS, ACCELERATIONS = (0.4, 1.0), (0.3, 1.0)  # of the weaker robots, as shares of the model's
FRESH_SHARE = 0.05  # of the runs, those that begin at the task's own starts


class Starts:
    """Equal shares from every source of states that there is. From the task's starts alone, V may learn to hide."""

    def __init__(
        self, task: Task, history: int, search: Search | None, findings: Findings | None, backward: BackwardRuns | None
    ) -> None:
        self.task, self.history = task, history
        self.search, self.findings, self.backward = search, findings, backward

    def ready(self, state: State) -> State:
        return self.task.begin(state.with_history(self.history))

    def own(self, count: int, chance: Chance) -> State:
        """The task's own starts."""
        return self.ready(self.task.open_starts(count, chance, self.task.margin))

    def mixed(self, count: int, chance: Chance, followed: Sequence[State]) -> State:
        """`count` states, with a share from each of `followed`."""
        task, search = self.task, self.search
        sources = [task.scattered(count, chance)]
        if search is not None:
            sources.append(search.anywhere(2 * count, chance))
            sources.append(
                search.around(self.own(count, chance), count, chance, (0.03, 0.5)).drawn(count // 12, chance)
            )
        if search is not None and self.findings is not None:
            aims = join([each.drawn(count, chance) for each in self.findings.aims])
            sources.append(search.around(aims, 2 * count, chance, (0.05, 0.7)))
        if task.self_guided:
            sources += [self.own(count, chance), self.own(count, chance)]
        if self.backward is not None:
            sources.append(self.backward.states.take(self.backward.sample(count, chance)))
        ready = [
            self.ready(each)
            for each in (*followed, *(self.weakened(each, chance) for each in sources if each))
            if each.size
        ]
        share, chosen = int((1 - FRESH_SHARE) * count / max(len(ready), 1)), []
        for source in ready:
            usable = (~task.terminal(source, task.margin)).nonzero()[:, 0]
            chosen.append(source.take(usable[chance.order(len(usable))[:share]]))
        return join([self.weakened(self.own(count - sum(each.size for each in chosen), chance), chance), *chosen])

    def weakened(self, state: State, chance: Chance) -> State:
        """Some robots with less gain, less acceleration or both. The control loop makes a stronger one match P."""
        count, robot = state.size, state.robot
        gain, acceleration = (
            chance.uniform(low, 2 * high - low, rows, count).clamp_max(1)
            for (low, high), rows in ((GAINS, 1), (ACCELERATIONS, 2))
        )
        weaker = torch.cat([gain, gain.clamp_min(0.65), acceleration, robot.condition[4:]])
        condition = torch.where(chance.happens(self.task.settings.spread, count), weaker, robot.condition)
        return state.with_robot(robot._replace(condition=condition))
