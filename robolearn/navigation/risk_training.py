"""Learns the people's part of V inside P: drive among simulated walkers, label each sighting of each person with
whether the robot went on to touch them, refit, and repeat."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from robolearn.config.task import TaskSettings
from robolearn.control.controller import Controller
from robolearn.control.rollout import Rollout
from robolearn.learning.fitting import Fitter, in_shards
from robolearn.learning.value.imagination import try_action
from robolearn.models.networks import Mlp
from robolearn.navigation.mission import Mission
from robolearn.navigation.risk import Bearings, chances, risk_features
from robolearn.navigation.street import RUNS, Street
from robolearn.navigation.task import Navigate
from robolearn.robot.chance import Chance
from robolearn.robot.state import State
from robolearn.runtime.exchange import Movers
from robolearn.tasks.open_floor import OpenFloor
from robolearn.worlds.terrain import terrain_of

SECONDS = 5.0  # for which each run of a round goes on
DECISION = 0.2  # seconds between two decisions
RANDOM_SHARE = 0.03  # of the decisions
TOLD = 6  # how many people the controller weighs
ARRIVED = 1.0  # metres from the goal, within which nothing counts any more

HORIZON = 30.0  # seconds in which the weight of a contact fades to 1/e
TRACE_DECAY = 0.4
CLOSE = 0.4  # metres within which passing counts in part as a contact, for the errors that P and the tracker have

WIDTH = 48
PRIOR = -4.0  # the logit of the risk before anything is learned
PATTERNS = 15_000  # of each round
REPLAYED = 4  # rounds
EPOCHS = 40  # in a round
THOROUGH_ROUNDS = 2  # the last ones, which get twice the epochs
SHARD = 4000


class Sighting(NamedTuple):
    """Of each person in each run [PEOPLE, RUNS], at one decision."""

    features: Tensor  # [F, PEOPLE, RUNS]
    expected: Tensor  # the risk as the network has it
    counts: Tensor  # whether the person is there, and the robot on its way
    tracked: Tensor  # whether the person counts and the robot knows of them


class Watcher:
    """A driver that decides every few steps, and notes whom it saw and how near they then came."""

    def __init__(self, task: Navigate, controller: Controller, risk: Mlp, street: Street, chance: Chance) -> None:
        self._task = task
        self._controller = controller
        self._risk = risk
        self._street = street
        self._chance = chance
        self._command = torch.zeros(2, RUNS)
        self.hold = max(1, round(DECISION / task.robot.period))
        self.sightings: list[Sighting] = []
        self.gaps: list[Tensor] = []
        """The least from each decision to the next."""

    def __call__(self, state: State, step: int, runs: Tensor) -> Tensor:
        if step % self.hold == 0:
            if step:
                self.gaps.append(self._street.take_gaps())
            movers = self._street.movers()
            features = features_in(self._task, self._controller, state, movers)
            counts = self._street.there & (Mission.of(state).distance_from(state.robot) > ARRIVED)
            tracked = counts & (movers.present > 0)
            self.sightings.append(Sighting(features, chances(self._risk, features), counts, tracked))
            told = self._told_of(movers, state)
            self._command = try_action(self._controller, told, RANDOM_SHARE, self._chance).command
        return self._command

    def _told_of(self, movers: Movers[Tensor], state: State) -> State:
        """The state with the most threatening of the movers."""
        threat = self._street.tracks.threat(state.robot.position[:, None]) + 100 * (1 - movers.present)
        worst = threat.topk(TOLD, 0, largest=False).indices
        told = movers.rows.gather(1, worst.expand(Movers.size, -1, -1))
        return state._replace(world=terrain_of(state)._replace(movers=told))


def features_in(task: Navigate, controller: Controller, state: State, movers: Movers[Tensor]) -> Tensor:
    ahead, left = task.probes.downhill(controller.setup.observer.observe(state))
    return risk_features(task.hull, state.robot, Bearings(ahead, left, task.route(state)), movers)


class Labelled(NamedTuple):
    features: Tensor  # [F, N]
    labels: Tensor  # [N]
    contacts_a_minute: float


@torch.no_grad()
def drive_round(task: Navigate, controller: Controller, risk: Mlp, street: Street, chance: Chance) -> Labelled:
    """Drive the street's runs, none of which ends early, and label every sighting but the last."""
    watcher = Watcher(task, controller, risk, street, chance)
    seconds = watcher.hold * task.robot.period  # between two decisions
    floor = OpenFloor(TaskSettings(time_limit=round(SECONDS / DECISION) * seconds), task.robot)
    Rollout(floor, street, street.start, chance).run(watcher)
    gaps = torch.stack([*watcher.gaps, street.take_gaps()])
    seen = Sighting(*(torch.stack(tables) for tables in zip(*watcher.sightings)))  # [T, ...]

    labels = _labels(seen, gaps, math.exp(-seconds / HORIZON))
    used = seen.tracked.clone()
    used[-1] = False
    contacts = float((seen.counts & (gaps <= 0)).sum())
    minutes = float(used.any(1).sum()) * seconds / 60
    return Labelled(seen.features.transpose(0, 1)[:, used], labels[used], contacts / (minutes + 1e-9))


def _labels(seen: Sighting, gaps: Tensor, fading: float) -> Tensor:
    """Each sighting's λ-return [T, PEOPLE, RUNS]: the closest pass from then on, fading with time."""
    touch = (1 - gaps / CLOSE).clamp(0, 1).square() * seen.counts
    labels = seen.expected.clone()
    for turn in reversed(range(len(labels) - 1)):
        following = turn + 1
        blended = seen.expected[following].lerp(labels[following], TRACE_DECAY)
        later = torch.where(seen.tracked[following], blended, labels[following]) * seen.counts[following]
        labels[turn] = torch.maximum(touch[turn], fading * later)
    return labels


def learn_risk(
    task: Navigate, controller: Controller, fitter: Fitter, chance: Chance, report: Callable[[str], None]
) -> Mlp | None:
    """The risk of touching a person while `controller` drives with that risk. None if the task has no rounds for it."""
    rounds = task.settings.people_rounds
    replayed: deque[Sequence[Tensor]] = deque(maxlen=REPLAYED)
    risk = None
    for number in range(rounds):
        report(f"learning about people, round {number + 1} of {rounds}")
        own_chance = chance.child(number)
        street = Street(task, controller.setup.projection, own_chance)
        if risk is None:
            risk = _untrained(features_in(task, controller, street.start, street.movers()).flatten(1), chance)
            controller = controller.with_networks(controller.setup.networks._replace(risk=risk))
        features, labels, contacts = drive_round(task, controller, risk, street, own_chance)

        # Most sightings are of people far off. Those at risk are drawn more often, and weigh less in proportion.
        odds = 0.01 + labels.sqrt() + chances(risk, features).sqrt()
        drawn = own_chance.weighted(odds, PATTERNS)
        replayed.append((features[:, drawn], labels[drawn], odds.mean() / odds[drawn]))
        epochs = 2 * EPOCHS if number >= rounds - THOROUGH_ROUNDS else EPOCHS
        fitter.log("people/loss", _refit(risk, fitter, replayed, epochs), number)
        fitter.log("people/contacts_a_minute", contacts, number)
    return risk


def imagined_steps(task: Navigate) -> int:
    """Those that `learn_risk` takes."""
    return task.settings.people_rounds * RUNS * task.robot.steps(SECONDS)


def _untrained(typical: Tensor, chance: Chance) -> Mlp:
    """The first states vary less than later ones will, so no input is scaled up much, and none is ignored."""
    risk = Mlp([len(typical), WIDTH, WIDTH, 1], chance).scaled_for(typical)
    risk.scale = torch.where(risk.scale > 0, risk.scale.clamp_max(3), 1.5)
    risk.biases[-1] += PRIOR
    return risk


def _refit(risk: Mlp, fitter: Fitter, rounds: Sequence[Sequence[Tensor]], epochs: int) -> float:
    def loss(shard: Sequence[Tensor]) -> Tensor:
        features, labels, weights = shard
        return nn.functional.binary_cross_entropy_with_logits(risk(features).squeeze(0), labels, weights)

    patterns = [torch.cat(tables, -1) for tables in zip(*rounds)]
    return fitter.fit(None, risk.parameters(), loss, in_shards(patterns, SHARD), [], epochs)
