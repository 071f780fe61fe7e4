"""Why a task was not learned: from how far off the controller reaches the target inside P, and what to try."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.controller import Controller
from robolearn.control.observer import Observer
from robolearn.control.trace import Outcome
from robolearn.learning.search.starts import Starts
from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State, join
from robolearn.tasks.base import Task
from robolearn.tasks.starts import is_terminal

PROBES = 300
MEASURED_TARGETS = 200  # to which a straight distance is measured


class Reach(NamedTuple):
    starts: State  # spread over the area
    succeeded: Tensor  # [B]
    targets: State | None
    advice: str


@torch.inference_mode()
def probe_reach(controller: Controller, starts: Starts, effort: str, chance: Chance) -> Reach | None:
    """None for a task whose target is not searched for. `effort` is the setting that would make it learn more."""
    task = controller.task
    search, findings, _, _ = starts.leads
    if search is None or starts.recipe.example().others:
        return None
    state = search.anywhere(4 * PROBES, chance)
    if findings is not None:
        state = join([state, search.around(findings.targets, PROBES, chance, (0.1, 1))])
    at_rest = starts.ready(state.with_robot(Robot.at(*state.robot.pose))._replace(time=0 * state.time))
    usable = at_rest.where(~is_terminal(task, at_rest, starts.recipe.margin))
    probes = join([usable, starts.own(10, chance)]).drawn(PROBES, chance)
    if findings is None:
        area = ", ".join(f"{each:g}" for each in task.area)
        advice = (
            f"The target was never reached, and a search of Area({area}) found no state that succeeds "
            "and is clear of failure. Check `succeeded` and `area`, or give `targets`"
        )
        return Reach(probes, torch.zeros(PROBES, dtype=torch.bool), None, advice)

    won = controller.rollout(probes, chance, 0).run(controller.driver(PROBES)).outcome == Outcome.SUCCESS
    away = _distance(controller.setup.observer, probes, findings.targets)
    needed = _distance(controller.setup.observer, starts.own(100, chance), findings.targets).median()
    return Reach(probes, won, findings.targets, _advice(task, away, won, float(needed), effort))


def _distance(observer: Observer, state: State, targets: State) -> Tensor:
    """To the target: along the route if there is one, or else straight."""
    if (route := observer.route(state)) is not None:
        return route
    return torch.cdist(state.robot.position.T, targets.robot.position.T[:MEASURED_TARGETS]).amin(1)


def _advice(task: Task, away: Tensor, won: Tensor, needed: float, effort: str) -> str:
    """From each probe's distance [B] and whether it `won` [B], and the distance of the task's starts."""
    if not won.any():
        return (
            "The target was never reached, even from close by. "
            "Check that `actions` can meet what `succeeded` asks, such as rest or a heading, or loosen it"
        )
    seconds = task.step_limit * task.robot.period
    within = float(away[won].quantile(0.98))
    if needed > 0.8 * seconds * task.speed:
        return (
            f"The target is reached only from within {within:.1f} m. The starts are {needed:.1f} m away, "
            f"too far for {seconds:g} s at {task.speed:g} m/s; raise task.time_limit"
        )
    from_as_far = won[away > 0.8 * needed]
    if len(from_as_far) and from_as_far.float().mean() < 0.2:
        return (
            f"The target is reached only from within {within:.1f} m, and the starts are {needed:.1f} m away. "
            f"Check that the robot fits along the way, or raise {effort}"
        )
    return (
        f"Inside P the target is reached from {won.float().mean():.0%} of the area. "
        f"Raise {effort} or task.time_limit, or add finer `actions`"
    )
