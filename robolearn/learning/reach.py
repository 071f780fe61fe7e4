"""Why a task was not learned: from how far off the controller reaches the target inside P, and what to try."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.control.controller import Controller
from robolearn.control.rollout import Outcome
from robolearn.learning.starts import Starts
from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State, join
from robolearn.tasks.base import Task

PROBES = 300


class Reach(NamedTuple):
    starts: State  # spread over the area
    succeeded: Tensor  # [B]
    targets: State | None
    advice: str


@torch.inference_mode()
def probe_reach(controller: Controller, starts: Starts, chance: Chance) -> Reach | None:
    """None for a task whose target is not searched for."""
    task, search, findings = controller.task, starts.search, starts.findings
    if search is None or len(task.example().robots) > 1:
        return None
    state = search.anywhere(4 * PROBES, chance)
    if findings is not None:
        state = join([state, search.around(findings.targets, PROBES, chance, (0.1, 1))])
    state = starts.ready(state.with_robot(Robot.at(*state.robot.motion[:3]))._replace(time=0 * state.time))
    state = join([state.where(~task.terminal(state, task.margin)), starts.own(10, chance)]).drawn(PROBES, chance)
    if findings is None:
        area = ", ".join(f"{each:g}" for each in task.area)
        advice = (
            f"The target was never reached, and a search of Area({area}) found no state that succeeds "
            "and is clear of failure. Check `succeeded` and `area`, or give `targets`"
        )
        return Reach(state, torch.zeros(PROBES, dtype=torch.bool), None, advice)
    won = controller.rollout(state, chance, 0).run(controller.driver(PROBES)).outcome == Outcome.SUCCESS
    own = starts.own(100, chance)
    away, far = (_distance(task, each, findings.targets) for each in (state, own))
    return Reach(state, won, findings.targets, _advice(task, away, won, float(far.median())))


def _distance(task: Task, state: State, targets: State) -> Tensor:
    """To the target: along the route if there is one, or else straight."""
    route = task.route(state)
    return torch.cdist(state.robot.motion[:2].T, targets.robot.motion[:2, :200].T).amin(1) if route is None else route


def _advice(task: Task, away: Tensor, won: Tensor, needed: float) -> str:
    seconds = task.step_limit * task.robot.period
    if not won.any():
        return (
            "The target was never reached, even from close by. "
            "Check that `actions` can meet what `succeeded` asks, such as rest or a heading, or loosen it"
        )
    away, order = away.sort()
    within = float(away[won[order]].quantile(0.98))
    if needed > 0.8 * seconds * task.speed:
        return (
            f"The target is reached only from within {within:.1f} m. The starts are {needed:.1f} m away, "
            f"too far for {seconds:g} s at {task.speed:g} m/s; raise task.time_limit"
        )
    if (nearby := won[order][away > 0.8 * needed]).numel() and nearby.float().mean() < 0.2:
        return (
            f"The target is reached only from within {within:.1f} m, and the starts are {needed:.1f} m away. "
            "Check that the robot fits along the way, or raise method.rounds"
        )
    return (
        f"Inside P the target is reached from {won.float().mean():.0%} of the area. "
        "Raise method.rounds or task.time_limit, or add finer `actions`"
    )
