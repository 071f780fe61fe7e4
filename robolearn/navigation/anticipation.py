"""Learns the people's part of V inside P: drive among simulated walkers, label each sighting of each person with
whether the robot went on to touch them, refit, and repeat."""

import copy
import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn

from robolearn.control.controller import Controller
from robolearn.control.cores import shards
from robolearn.control.critics.braking import BrakingCritic
from robolearn.control.recovery import Recovery
from robolearn.models.networks import Mlp
from robolearn.navigation.critics import ArrivalCritic, from_goal
from robolearn.navigation.movers import COAST, PERSON_RADIUS, ROWS, Tracks
from robolearn.navigation.risk import chances, risk_features
from robolearn.navigation.tracker import FARTHEST
from robolearn.navigation.walkers import Habits, Walkers
from robolearn.navigation.worlds import world_size
from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, rows

RUNS, SECONDS, DECISION = 700, 5.0, 0.2  # in a round: runs, how long each goes on, and the time between two decisions
PEOPLE, TOLD = 12, 6  # the most in a run; how many of them the controller weighs
HORIZON = 30.0  # seconds in which the weight of a contact fades to 1/e
TRACE_DECAY = 0.4
CLOSE = 0.4  # metres within which passing counts in part as a contact, for the errors that P and the tracker have
WIDTH, EPOCHS, PATTERNS, REPLAYED = 48, 40, 15_000, 4  # the network; its epochs and patterns a round; rounds kept
RANDOM_SHARE = 0.03  # of the decisions
PRIOR = -4.0  # the logit of the risk before anything is learned


class Street:
    """Runs among walkers of many habits and densities, each seen through a tracker with its errors and blind spots."""

    def __init__(self, controller: Controller, chance: Chance) -> None:
        self.controller, self.task, self.chance = controller, cast(Any, controller.task), chance
        task, size = self.task, world_size(self.task.robot.radius)
        # In the empty hall, whose walls the controller keeps off without its braking check. That saves half the time.
        self.controller = copy.copy(controller)
        self.controller.critics = [
            each for each in controller.critics if not isinstance(each, BrakingCritic | ArrivalCritic)
        ]
        x, y, yaw = (
            chance.uniform(*span, RUNS) for span in ((0.7, size - 0.7), (0.7, size - 0.7), (-math.pi, math.pi))
        )
        state = task.placed(Robot.at(x, y, yaw), torch.zeros(RUNS), task.terrain)
        state.context[7], condition = torch.arange(RUNS), state.robot.condition.clone()
        # Among people a fast robot is often held to a walking pace.
        condition[0] = torch.where(
            chance.happens(0.7, RUNS), (chance.uniform(0.8, 1.2, RUNS) / task.speed).clamp_max(1), 1
        )
        self.state = state.with_robot(state.robot._replace(condition=condition)).with_history(
            controller.projection.history
        )

        def each(low: float, high: float, shared: bool = False) -> Tensor:
            return chance.uniform(low, high, 1 if shared else PEOPLE, RUNS)

        sudden, follows = each(0, 1, True) < 0.25, (each(0, 1) < 0.4) & (each(0, 1, True) < 0.3)
        habits = Habits(
            speed=each(0.3, 1.7) * (each(0, 1) > 0.05),
            turn_rate=torch.where(sudden, each(1.5, 4), each(0.7, 2)),
            whim=each(0.02, 0.2, True),
            pause=each(-0.3, 0.1, True).relu(),
            courtesy=(each(0, 1) < each(-1.5, 1, True)).float(),
            follows=follows,
        )
        middle, spread = self.state.robot.motion[:2, None].lerp(state.context[:2, None], 0.5), each(3.5, 7, True)
        places = middle + spread * chance.uniform(-1, 1, 2, PEOPLE, RUNS)
        places = torch.where(follows, places.roll(1, 1) + 0.7 * chance.normal(2, PEOPLE, RUNS).sign(), places)
        self.walkers = Walkers(places, habits, middle, spread, chance)
        self.there = (torch.arange(PEOPLE)[:, None] < each(4, 2 * PEOPLE, True)) & (self._gaps() > 0.8)
        self.noise = torch.where(each(0, 1, True) < 0.6, 0.02, 0.09)  # discs, and legs
        self.half_span = torch.where(each(0, 1, True) < 0.7, 4.0, each(1.6, 2.4, True))
        self.tracks = Tracks.begun(places)
        for _ in range(4):
            self._track()

    def _gaps(self) -> Tensor:
        return self.task.body.gap(*self.state.robot.sees(*self.walkers.position))

    def _track(self) -> None:
        """Let the people walk one step, and measure those who are in sight."""
        robot, period = self.state.robot, self.task.robot.period
        self.walkers.step(period, robot.motion[:2, None])
        ahead, left = robot.sees(*self.walkers.position)
        away = torch.hypot(ahead, left)
        along, aside = (
            (ahead * ahead[:, None] + left * left[:, None]) / away,
            (ahead * left[:, None] - left * ahead[:, None]).abs() / away,
        )
        hidden = (self.there[:, None] & (along > 0) & (along < away - 0.1) & (aside < PERSON_RADIUS)).any(0)
        seen = ~hidden & (away < FARTHEST) & (torch.atan2(left, ahead).abs() < self.half_span)
        measured = self.walkers.position + 0.7 * self.noise * self.chance.normal(2, PEOPLE, RUNS)
        lost = self.tracks.unseen >= COAST
        tracks = self.tracks.predicted(period).corrected(measured, self.noise + 0.01, seen.float())
        self.tracks = Tracks(*(torch.where(lost & seen, new, old) for new, old in zip(Tracks.begun(measured), tracks)))

    def movers(self) -> Tensor:
        """Everybody as tracked [ROWS, PEOPLE, RUNS]."""
        tracks = self.tracks
        return rows(
            [
                each if each.ndim == 3 else each[None]
                for each in (
                    *tracks[:3],
                    tracks.velocity_variance.sqrt(),
                    (self.there & (tracks.unseen < COAST)).float(),
                )
            ]
        )

    def decide(self, movers: Tensor) -> Tensor:
        threat = self.tracks.threat(self.state.robot.motion[:2, None]) + 100 * (1 - movers[-1])
        told = movers.gather(1, threat.topk(TOLD, 0, largest=False).indices.expand(ROWS, -1, -1))
        state = self.state._replace(world=self.state.world._replace(movers=told))
        scores = self.controller.decide(state, Recovery.new_timer(RUNS)).scores
        noise = self.chance.uniform(0, 1, *scores.value.shape)
        action = (
            (scores.priority + torch.where(self.chance.happens(RANDOM_SHARE, RUNS), noise, scores.value)).max(0).indices
        )
        return self.controller.command(scores, action)

    def advance(self, command: Tensor, steps: int) -> Tensor:
        """Hold a command, and return how near each person came [PEOPLE, RUNS]."""
        gaps = []
        for _ in range(steps):
            self.state = self.state.with_robot(self.controller.projection.forward(self.state.robot, command))
            self._track()
            gaps.append(self._gaps())
        return torch.stack(gaps).amin(0)


@torch.no_grad()
def sightings(street: Street, risk: Mlp) -> tuple[Tensor, Tensor, float]:
    """One round's features [F, N] and labels [N], and its contacts a minute."""
    task = street.task
    hold, notes = max(1, round(DECISION / task.robot.period)), []
    for _ in range(round(SECONDS / DECISION)):
        movers, state = street.movers(), street.state
        features = risk_features(task, state.robot, task.downhill(task.observe(state)), task.route(state), movers)
        going = street.there & (from_goal(state.robot, state) > 1.0)
        gaps = street.advance(street.decide(movers), hold)
        notes.append(
            (features, (movers[-1] > 0) & going, torch.where(going, gaps.clamp_max(8), 9), chances(risk, features))
        )
        street.there = street.there & (gaps > 0)  # a person who was touched leaves, and the run goes on among the rest
    features, used, gaps, expected = (torch.stack(each) for each in zip(*notes))
    touch, fading = (1 - gaps / CLOSE).clamp(0, 1).square(), math.exp(-hold * task.robot.period / HORIZON)
    labels = expected.clone()
    for turn in reversed(range(len(labels) - 1)):
        later = torch.where(used[turn + 1], expected[turn + 1].lerp(labels[turn + 1], TRACE_DECAY), labels[turn + 1])
        later = later * (gaps[turn + 1] < 9)  # nothing follows the goal
        labels[turn] = torch.maximum(touch[turn], fading * later)
    used[-1] = False
    contacts = float((gaps <= 0).sum()) / (float(used.any(1).sum()) * hold * task.robot.period / 60 + 1e-9)
    return features.transpose(0, 1)[:, used], labels[used], contacts


def learn_risk(controller: Controller, fitter: Any, chance: Chance, report: Callable[[str], None]) -> int:
    """Give the controller its `risk`, and return the steps imagined."""
    task, kept = cast(Any, controller.task), deque[tuple[Tensor, Tensor, Tensor]](maxlen=REPLAYED)
    rounds = task.settings.people_rounds
    for number in range(rounds):
        report(f"learning about people, round {number + 1} of {rounds}")
        street = Street(controller, chance.child(number))
        if controller.risk is None:
            typical = risk_features(
                task,
                street.state.robot,
                task.downhill(task.observe(street.state)),
                task.route(street.state),
                street.movers(),
            ).flatten(1)
            controller.risk = Mlp([len(typical), WIDTH, WIDTH, 1], chance).scaled_for(typical)
            controller.risk.scale = torch.where(controller.risk.scale > 0, controller.risk.scale.clamp_max(3), 1.5)
            controller.risk.biases[-1] += PRIOR
        features, labels, contacts = sightings(street, controller.risk)
        # Most sightings are of people far off. Those at risk are drawn more often, and weigh less in proportion.
        odds = 0.01 + labels.sqrt() + chances(controller.risk, features[:, None])[0].sqrt()
        drawn = street.chance.weighted(odds, PATTERNS)
        kept.append((features[:, drawn], labels[drawn], odds.mean() / odds[drawn]))
        loss = _refit(controller.risk, fitter, [torch.cat(each, -1) for each in zip(*kept)], last=number >= rounds - 2)
        fitter.log("people/loss", loss, number)
        fitter.log("people/contacts_a_minute", contacts, number)
    return rounds * RUNS * task.robot.steps(SECONDS)


def _refit(risk: Mlp, fitter: Any, patterns: Sequence[Tensor], last: bool) -> float:
    """`patterns` are features, labels and weights."""

    def loss(shard: tuple[Tensor, ...]) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(risk(shard[0])[0], shard[1], shard[2])

    data = [tuple(each[..., part].contiguous() for each in patterns) for part in shards(len(patterns[1]), 4000)]
    return float(fitter.fit(None, risk.parameters(), loss, data, [], EPOCHS * (1 + last)))
