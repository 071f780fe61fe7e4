"""Refinement, the paper's "second or third exploration phase": run inside P, relabel, refit V, and repeat."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.training import MethodSettings
from robolearn.control.controller import Controller
from robolearn.control.rollout import Outcome, Rollout
from robolearn.learning.imagination import Round, imagine_round
from robolearn.learning.labels import Patterns
from robolearn.learning.starts import Starts
from robolearn.learning.value import Values
from robolearn.models.networks import part
from robolearn.robot.chance import Chance
from robolearn.robot.state import State, join

SCOUT_SHARE = 0.15  # runs that go greedily from the task's starts, from one round into the next
TRIAL_RUNS, TRIAL_STEPS = (150, 400), 140_000  # the fewest and most episodes, and the steps that they may take together
TRIAL_MARGIN = 0.5  # the share of the task's margin that a trial insists on
PROMISING = 0.6  # the scouts' success from which V is put on trial every few rounds
ROUNDS_BETWEEN_TRIALS, MOST_ROUNDS_BETWEEN_TRIALS = 2, 15
TRIAL_SHARE = 1.5  # decisions on trial for each in the rounds between two trials, which then take most of the time
LEARNED = 0.98  # the success on trial from which rounds without progress are counted
EASING = 3.0  # training noise is divided by this whenever it proves more than the robot can cope with,
DEADLINES = ((12, 0.5), (30, 0.95))  # which is when so many rounds under it have not brought this success
FOLLOWED = ("scouts", "unfinished", "surprising", "hard")  # the states that pass from one round to the next
HARD_AFTER = 30  # rounds
FAILURE_COST = 10.0
TIE = 0.001
GAIN = 0.01  # a smaller rise of the score does not count as progress


class Verdict(NamedTuple):
    """How a controller did inside P. Higher is better."""

    score: float
    success: float


UNTRIED = Verdict(-2 * FAILURE_COST, 0.0)


def verdict(rollout: Rollout) -> Verdict:
    """The mean discounted success, less a cost for failures that no gain in speed makes up for.

    Runs that are still going count as if they had just succeeded, so an unfinished rollout gets an upper bound.
    """
    won = (rollout.outcome == Outcome.SUCCESS) | (rollout.outcome == Outcome.UNFINISHED)
    score = torch.where(won, rollout.task.discount**rollout.length, -FAILURE_COST)
    return Verdict(float(score.mean()), float(won.float().mean()))


class Refinement:
    """Improves the controller's V round by round, and keeps the V that does best on trial inside P.

    Success swings between rounds, so the last V is not the one to keep. A trial is whole episodes, driven as on the
    robot but with the task's margin. It costs as much as several rounds, so scouts first tell whether it is worth it.
    """

    def __init__(
        self,
        controller: Controller,
        values: Values,
        method: MethodSettings,
        starts: Starts,
        chance: Chance,
    ) -> None:
        self.controller, self.values, self.method, self.starts = controller, values, method, starts
        self.task, self.chance, self.log = controller.task, chance, values.fitter.log
        self.round = self.stale = self.imagined_steps = self.last_trial = self.last_easing = self.trial_steps = 0
        self.best, self.best_weights = UNTRIED, self._weights()
        if method.rounds:  # a robot that may turn only slowly is prepared for less noise in proportion
            turning = float(self.task.commands[1].abs().max()) / max(
                1e-6, *(abs(rate) for _, rate in self.task.actions())
            )
            controller.expect(max(self.task.settings.action_noise, turning * self.task.settings.training_noise))
        count = int(SCOUT_SHARE * method.runs)
        self.scouts = starts.own(count, chance.child("scouts"))
        self.scout_steps, self.scout_won = torch.zeros(count, dtype=torch.long), torch.zeros(count, dtype=torch.bool)
        self.unfinished = self.surprising = self.hard = self.scouts

    @property
    def finished(self) -> bool:
        return (
            self.round >= min(self.method.rounds, self.task.settings.rounds or math.inf)
            or self.stale >= 2 * self.task.settings.patience
        )

    @property
    def runs(self) -> int:
        """In a round. More runs make V steadier, which pays where a task is still not mastered after many rounds."""
        return self.method.runs * (2 if self.round >= HARD_AFTER and self.best.success < 1 else 1)

    @property
    def success(self) -> float:
        """The share of the scouts whose last episode succeeded."""
        return float(self.scout_won.float().mean())

    def step(self) -> None:
        """Run one round."""
        method, chance = self.method, self.chance.child(self.round)
        start = join(
            [
                self.scouts,
                self.starts.mixed(self.runs - self.scouts.size, chance, [self.unfinished, self.surprising, self.hard]),
            ]
        )
        randomness = method.random_actions * chance.uniform(0, 2, start.size)
        randomness[: self.scouts.size] = 0
        runs = imagine_round(self.controller, start, randomness, method.decisions, method.trace_decay, chance)
        self.imagined_steps += runs.rollout.total_steps
        self._follow(runs, chance)
        patterns = Patterns(runs.features, runs.label, runs.run)
        loss = self.values.refit(self.controller.value, patterns, chance, method.epochs)
        self.round += 1
        self.stale += self.best.success >= LEARNED
        self.log("refinement/loss", loss, self.round)
        self.log("refinement/scout_success", self.success, self.round)
        pause = max(self.trial_steps / (TRIAL_SHARE * self.runs * method.decisions), ROUNDS_BETWEEN_TRIALS)
        pause = min(pause if self.success >= PROMISING else math.inf, MOST_ROUNDS_BETWEEN_TRIALS)
        if self.round - self.last_trial >= pause or self.round in (method.rounds, self.task.settings.rounds):
            self._try()

    @torch.inference_mode()
    def trial(self, to_beat: float = -math.inf) -> Rollout:
        """Drive the same episodes as in every other trial, and give up once the score cannot exceed `to_beat`."""
        controller, chance = self.controller, self.chance.child("trial")
        count = min(max(TRIAL_STEPS // self.task.step_limit, TRIAL_RUNS[0]), TRIAL_RUNS[1])
        start, margin = self.starts.own(count, chance), self.task.margin * TRIAL_MARGIN
        start = self.starts.weakened(start, chance) if self.task.self_guided else start
        rollout, driver = controller.rollout(start, chance, controller.noise, margin), controller.driver(start.size)
        while len(rollout.runs) and verdict(rollout).score > to_beat:
            rollout.run(driver, steps=rollout.steps + 4)
            if rollout.steps >= self.task.step_limit:  # a task's own clock may allow more, for a few slow runs
                rollout.outcome[rollout.runs] = Outcome.TIMEOUT
                break
        self.imagined_steps += rollout.total_steps
        return rollout

    def _try(self) -> None:
        rollout = self.trial(self.best.score - TIE)
        result, self.trial_steps, self.hard = verdict(rollout), rollout.total_steps, self._hardest(rollout)
        self.log("refinement/trial_success", result.success, self.round)
        if result.score > self.best.score + GAIN:
            self.stale = 0
        elif self.best.success == 1 and result.success >= LEARNED:  # learning has settled, so rounds count twice
            self.stale += self.round - self.last_trial
            if abs(result.score - self.best.score) < TIE:  # two different V that tie are a sign that there is no better
                self.stale += self.task.settings.patience // 2 + 1
        self.last_trial = self.round
        if result.score > self.best.score:
            self.best, self.best_weights = result, self._weights()
        self.log("refinement/best_success", self.best.success, self.round)
        self.log("refinement/best_score", self.best.score, self.round)
        self.log("refinement/action_noise", self.controller.noise, self.round)
        noise, needed = self.controller.noise, self.task.settings.action_noise
        overdue = any(
            self.round - self.last_easing >= rounds and self.best.success < success for rounds, success in DEADLINES
        )
        if overdue and noise > needed and not self.finished:
            self.controller.expect(max(noise / EASING, needed))
            self.last_easing, self.best = self.round, UNTRIED

    def _hardest(self, rollout: Rollout) -> State:
        """States of the runs of a trial that failed or took longest."""
        length = rollout.length.float()
        hard = (rollout.outcome == Outcome.COLLISION) | (length >= length.quantile(0.97))
        states = join([measured.where(hard[runs]) for runs, _, measured in rollout.reached[::3]])
        return states.drawn(self.method.runs, self.chance.child("hard", self.round))

    def _weights(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.controller.value.state_dict().items()}

    def _follow(self, runs: Round, chance: Chance) -> None:
        """Note where the next round should go on: with the scouts, the unfinished runs, and where V was most wrong."""
        rollout, count = runs.rollout, self.scouts.size
        self.unfinished = rollout.state
        self.surprising = runs.states.take(chance.weighted((runs.label - runs.predicted).abs(), self.method.runs))
        self.scout_steps += rollout.length[:count]
        going = (rollout.outcome[:count] == Outcome.UNFINISHED) & (self.scout_steps < self.task.step_limit)
        self.scout_won = torch.where(going, self.scout_won, rollout.outcome[:count] == Outcome.SUCCESS)
        self.scout_steps *= going
        slots = torch.arange(count)
        place = torch.where(going, count + torch.searchsorted(rollout.runs, slots), slots)
        self.scouts = join([self.starts.own(count, chance), rollout.state]).take(place)

    def checkpoint(self) -> dict[str, Tensor]:
        """Everything that `resume` needs to go on exactly as if there had been no break."""
        counts = [self.round, self.stale, self.imagined_steps, self.last_trial, self.last_easing, self.trial_steps]
        tensors = {"counts": torch.tensor(counts), "verdict": torch.tensor(self.best, dtype=torch.float64)}
        tensors["noise"] = torch.tensor(self.controller.noise, dtype=torch.float64)
        tensors |= {"scout_steps": self.scout_steps, "scout_won": self.scout_won}
        for name, weights in (("value", self._weights()), ("best", self.best_weights)):
            tensors |= {f"{name}.{key}": tensor for key, tensor in weights.items()}
        for name in FOLLOWED:
            tensors |= {f"{name}.{index:02}": tensor for index, tensor in enumerate(getattr(self, name).tensors())}
        return tensors

    def resume(self, tensors: Mapping[str, Tensor]) -> None:
        self.round, self.stale, self.imagined_steps, self.last_trial, self.last_easing, self.trial_steps = tensors[
            "counts"
        ].tolist()
        self.best, self.best_weights = Verdict(*tensors["verdict"].tolist()), part(tensors, "best")
        self.scout_steps, self.scout_won = tensors["scout_steps"], tensors["scout_won"]
        self.controller.expect(float(tensors["noise"]))
        self.controller.value.load_state_dict(part(tensors, "value"))
        for name in FOLLOWED:
            stored = [tensor for _, tensor in sorted(part(tensors, name).items())]
            setattr(self, name, State.from_tensors(stored, self.scouts.world))
