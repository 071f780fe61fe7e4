"""Where refinement's runs begin."""

from collections.abc import Sequence

from robolearn.control.controller import Controller
from robolearn.learning.backward import BackwardRuns
from robolearn.learning.search import Findings, Search
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join

FRESH_SHARE = 0.05  # of the runs, those that begin at the task's own starts


class Starts:
    """Equal shares from every source of states that there is. From the task's starts alone, V may learn to hide."""

    def __init__(
        self, controller: Controller, search: Search | None, findings: Findings | None, backward: BackwardRuns | None
    ) -> None:
        self.task, self.history = controller.task, controller.projection.history
        self.search, self.findings, self.backward = search, findings, backward

    def ready(self, state: State) -> State:
        return self.task.begin(state.with_history(self.history))

    def own(self, count: int, chance: Chance) -> State:
        """The task's own starts."""
        return self.ready(self.task.open_starts(count, chance, self.task.margin))

    def mixed(self, count: int, chance: Chance, followed: Sequence[State]) -> State:
        """`count` states, with a share from each of `followed`."""
        task, search = self.task, self.search
        sources = [*followed, task.scattered(count, chance)]
        if search is not None:
            sources.append(search.anywhere(2 * count, chance))
            sources.append(
                search.around(self.own(count, chance), count, chance, (0.03, 0.5)).drawn(count // 12, chance)
            )
        if search is not None and self.findings is not None:
            aims = join([each.drawn(count, chance) for each in self.findings.aims])
            sources.append(search.around(aims, 2 * count, chance, (0.05, 0.7)))
        if self.backward is not None:
            sources.append(self.backward.states.take(self.backward.sample(count, chance)))
        ready = [self.ready(source) for source in sources if source is not None and source.size]
        share, chosen = int((1 - FRESH_SHARE) * count / max(len(ready), 1)), []
        for source in ready:
            usable = (~task.terminal(source, task.margin)).nonzero()[:, 0]
            chosen.append(source.take(usable[chance.order(len(usable))[:share]]))
        return join([self.own(count - sum(each.size for each in chosen), chance), *chosen])
