"""Refinement, the paper's "second or third exploration phase": run inside P, relabel, refit V, and repeat."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.training import MethodSettings
from robolearn.control.controller import Controller
from robolearn.control.rollout import Rollout
from robolearn.learning.search.starts import Starts
from robolearn.learning.value.imagination import imagine_round
from robolearn.learning.value.scouts import Scouts
from robolearn.learning.value.trials import UNTRIED, Result, hard_states, run_trial
from robolearn.learning.value.values import Values
from robolearn.models.networks import part
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join
from robolearn.runtime.motion import TURN
from robolearn.tasks.base import Task

SCOUT_SHARE = 0.15  # of a round's runs
PROMISING = 0.6  # the scouts' success from which V is put on trial every few rounds
FEWEST_ROUNDS_BETWEEN_TRIALS = 2
MOST_ROUNDS_BETWEEN_TRIALS = 15
TRIAL_SHARE = 1.5  # decisions on trial for each in the rounds between two trials, which then take most of the time
LEARNED = 0.98  # the success on trial from which rounds without progress are counted
DEADLINES = {12: 0.5, 30: 0.95}  # the success that so many rounds must bring, or the training noise is too much
EASING = 3.0  # by which it is then divided
HARD_AFTER = 30  # rounds
TIE = 0.001
GAIN = 0.01  # a smaller rise of the score does not count as progress


@dataclass
class Counts:
    round: int = 0
    stale: int = 0  # rounds without gain
    imagined_steps: int = 0
    last_trial: int = 0  # the round of each
    last_easing: int = 0
    trial_steps: int = 0  # of the last trial


class Followed(NamedTuple):
    """States from which the next round goes on."""

    unfinished: State  # where runs were cut short
    surprising: State  # where V was most wrong
    hard: State  # from the worst runs of the last trial


class Refinement:
    """Improves the controller's V round by round, and keeps the V that does best on trial inside P.

    Success swings between rounds, so the last V is not the one to keep. A trial costs as much as several rounds, so
    scouts first tell whether it is worth it.
    """

    def __init__(
        self, controller: Controller, values: Values, method: MethodSettings, starts: Starts, chance: Chance
    ) -> None:
        self._controller = controller
        self._task = controller.task
        self._value = controller.setup.networks.value
        self._values = values
        self._method = method
        self._starts = starts
        self._chance = chance
        self._most_rounds = min(method.rounds, self._task.settings.rounds or math.inf)
        if method.rounds:
            self._expect(_first_noise(self._task))

        self._counts = Counts()
        self.best = UNTRIED
        self._best_weights = self._weights()
        self.scouts = Scouts.at(starts.own(int(SCOUT_SHARE * method.runs), chance.child("scouts")))
        self._followed = Followed(self.scouts.state, self.scouts.state, self.scouts.state)

    @property
    def round(self) -> int:
        return self._counts.round

    @property
    def imagined_steps(self) -> int:
        return self._counts.imagined_steps

    @property
    def finished(self) -> bool:
        return self.round >= self._most_rounds or self._counts.stale >= 2 * self._task.settings.patience

    def best_controller(self) -> Controller:
        """The controller, with its V set back to the best."""
        self._value.load_state_dict(self._best_weights)
        return self._controller

    def step(self) -> None:
        """Run one round."""
        method = self._method
        chance = self._chance.child(self.round)
        scouts = self.scouts.state
        start = join([scouts, self._starts.mixed(self._runs() - scouts.size, chance, self._followed)])
        randomness = method.random_actions * chance.uniform(0, 2, start.size)
        randomness[: scouts.size] = 0
        imagined = imagine_round(self._controller, start, randomness, method.decisions, method.trace_decay, chance)

        surprise = (imagined.patterns.label - imagined.predicted).abs()
        surprising = imagined.states.take(chance.weighted(surprise, method.runs))
        self._followed = self._followed._replace(unfinished=imagined.rollout.state, surprising=surprising)
        self.scouts = self.scouts.after(imagined.rollout, self._starts.own(scouts.size, chance))
        loss = self._values.refit(self._value, imagined.patterns, chance, method.epochs)

        self._counts.round += 1
        self._counts.imagined_steps += imagined.rollout.total_steps
        if self.best.success >= LEARNED:
            self._counts.stale += 1
        self._log("loss", loss)
        self._log("scout_success", self.scouts.success)
        if self._is_trial_due():
            self._try()
            self._ease_noise()

    def trial(self, controller: Controller, to_beat: float = -math.inf) -> Rollout:
        """Drive the same episodes as in every other trial."""
        rollout = run_trial(controller, self._starts, self._chance.child("trial"), to_beat)
        self._counts.imagined_steps += rollout.total_steps
        return rollout

    def _runs(self) -> int:
        """In a round. More runs make V steadier, which pays where a task is still not mastered after many rounds."""
        return self._method.runs * (2 if self.round >= HARD_AFTER and self.best.success < 1 else 1)

    def _is_trial_due(self) -> bool:
        pause: float = MOST_ROUNDS_BETWEEN_TRIALS
        if self.scouts.success >= PROMISING:
            affordable = self._counts.trial_steps / (TRIAL_SHARE * self._runs() * self._method.decisions)
            pause = min(max(affordable, FEWEST_ROUNDS_BETWEEN_TRIALS), pause)
        return self.round - self._counts.last_trial >= pause or self.round == self._most_rounds

    def _try(self) -> None:
        counts = self._counts
        trial = self.trial(self._controller, self.best.score - TIE)
        result = Result.of(trial)
        hard = hard_states(trial).drawn(self._method.runs, self._chance.child("hard", self.round))
        self._followed = self._followed._replace(hard=hard)

        if result.score > self.best.score + GAIN:
            counts.stale = 0
        elif self.best.success == 1 and result.success >= LEARNED:  # learning has settled, so rounds count twice
            counts.stale += self.round - counts.last_trial
            if abs(result.score - self.best.score) < TIE:  # two different V that tie are a sign that there is no better
                counts.stale += self._task.settings.patience // 2 + 1
        counts.last_trial = self.round
        counts.trial_steps = trial.total_steps
        if result.score > self.best.score:
            self.best = result
            self._best_weights = self._weights()

        self._log("trial_success", result.success)
        self._log("best_success", self.best.success)
        self._log("best_score", self.best.score)
        self._log("action_noise", self._controller.setup.noise)

    def _ease_noise(self) -> None:
        """Go on under less training noise if it has proved more than the robot can cope with."""
        noise = self._controller.setup.noise
        needed = self._task.settings.action_noise
        rounds_under_it = self.round - self._counts.last_easing
        overdue = any(rounds_under_it >= rounds and self.best.success < due for rounds, due in DEADLINES.items())
        if overdue and noise > needed and not self.finished:
            self._expect(max(noise / EASING, needed))
            self._counts.last_easing = self.round
            self.best = UNTRIED

    def _expect(self, noise: float) -> None:
        self._controller = self._controller.with_setup(replace(self._controller.setup, noise=noise))

    def _weights(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self._value.state_dict().items()}

    def _log(self, name: str, value: float) -> None:
        self._values.fitter.log(f"refinement/{name}", value, self.round)

    def checkpoint(self) -> dict[str, Tensor]:
        """Everything that `resume` needs to go on exactly as if there had been no break."""
        tensors = {
            "counts": torch.tensor(astuple(self._counts)),
            "verdict": torch.tensor(self.best, dtype=torch.float64),
            "noise": torch.tensor(self._controller.setup.noise, dtype=torch.float64),
            "scout_steps": self.scouts.steps,
            "scout_won": self.scouts.won,
        }
        for name, weights in (("value", self._weights()), ("best", self._best_weights)):
            tensors |= {f"{name}.{key}": tensor for key, tensor in weights.items()}
        for name, state in {"scouts": self.scouts.state, **self._followed._asdict()}.items():
            tensors |= {f"{name}.{index:02}": tensor for index, tensor in enumerate(state.tensors())}
        return tensors

    def resume(self, tensors: Mapping[str, Tensor]) -> None:
        def state(name: str) -> State:
            stored = [tensor for _, tensor in sorted(part(tensors, name).items())]
            return State.from_tensors(stored, self.scouts.state.world)

        self._counts = counts_in(tensors)
        self.best = Result(*tensors["verdict"].tolist())
        self._best_weights = part(tensors, "best")
        self._value.load_state_dict(part(tensors, "value"))
        self._expect(float(tensors["noise"]))
        self._followed = Followed(*map(state, Followed._fields))
        self.scouts = Scouts(state("scouts"), tensors["scout_steps"], tensors["scout_won"])


def counts_in(checkpoint: Mapping[str, Tensor]) -> Counts:
    return Counts(*checkpoint["counts"].tolist())


def _first_noise(task: Task) -> float:
    """The action noise to prepare for. A robot that may turn only slowly is prepared for less in proportion."""
    fastest_asked = max(1e-6, *(abs(turn_rate) for _, turn_rate in task.actions()))
    share_allowed = float(task.commands[TURN].abs().max()) / fastest_asked
    return max(task.settings.action_noise, share_allowed * task.settings.training_noise)
