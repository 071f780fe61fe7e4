"""Computes a task's guide from `clearance` and from the states that the search found."""

import numpy as np
import torch
from torch import Tensor

from robolearn.learning.fitting import HELD_OUT_SHARE, Fitter
from robolearn.learning.search.grid import AreaGrid
from robolearn.learning.search.target import Findings, Search, changes_memory
from robolearn.models.guide import Aim, Guide, circumstances
from robolearn.models.networks import Mlp
from robolearn.robot.chance import Chance
from robolearn.robot.state import join
from robolearn.tasks.base import Task

CELLS = 14_000  # of the grid, for aims that stay
MOVING_CELLS = 4000  # and for aims that move
REACH_TIME = 0.5  # seconds at the task's speed, by which the guide's probes reach beyond the robot
STAYING = 0.9  # the share of aims that must hold under other contexts and times, for aims to count as fixed
LOCATOR_PATTERNS = 3000
LOCATOR_WIDTH = 32
LOCATOR_EPOCHS = 300


def compute_guide(search: Search, findings: Findings, fitter: Fitter, chance: Chance) -> Guide | None:
    """None if there is no room for a route."""
    task = search.task
    locator = _locator(task, findings, fitter, chance)
    grid = AreaGrid(search, CELLS if locator is None else MOVING_CELLS, chance)
    if not grid.passable.any():
        return None
    tensors = {
        "stages": findings.stages,
        "aims": torch.stack([Aim.at(aims.robot).rows.mean(1) for aims in findings.aims], 1),
        "remaining": torch.zeros(len(findings.aims)),
        "clearance": grid.clearance,
        "frame": grid.frame,
        "size": torch.zeros(()),
        "reach": torch.tensor(task.robot.radius + REACH_TIME * task.speed),
    }
    tensors |= _routes_by_stage(grid, findings) if locator is None else _routes_by_place(grid, findings, locator)
    guide = Guide(tensors)

    targets = findings.targets
    off = targets.robot.position - guide.aim(targets, guide.stage(targets)).position
    guide.size = (2 * off.square().sum(0).mean()).sqrt().clamp(0.01, 1)
    for stage, (aims, following) in enumerate(zip(findings.aims, findings.following)):
        if following != stage:
            onward = guide.route(aims._replace(memory=task.remember(aims)))
            guide.remaining[stage] = onward.min() if locator is None else onward.max()  # so no new stage is a setback
    return guide


def _routes_by_stage(grid: AreaGrid, findings: Findings) -> dict[str, Tensor]:
    """One sheet for each stage. Its route ends where that of the following stage is shortest."""
    sheets: list[Tensor] = []
    for aims, following in zip(findings.aims, findings.following):
        onward = sheets[following] if following < len(sheets) else None
        sheets.append(grid.route_to(grid.core_of(grid.cells_of(aims)), onward))
    return {"distance": torch.stack(sheets), "slots": torch.zeros(1, 1)}


def _routes_by_place(grid: AreaGrid, findings: Findings, locator: Mlp) -> dict[str, Tensor]:
    """One sheet for each place at which an aim may be."""
    places, slots = grid.places_among(np.unique(grid.cells_of(join(findings.aims))))
    sheets = [grid.route_to(place) for place in places[:, None]]
    weights = {f"locator.{name}": tensor for name, tensor in locator.state_dict().items()}
    return {"distance": torch.stack(sheets), "slots": torch.from_numpy(slots), **weights}


def _locator(task: Task, findings: Findings, fitter: Fitter, chance: Chance) -> Mlp | None:
    """A network from a state's circumstances to its aim, unless aims stay the same under other contexts and times."""
    aims = join([each.drawn(LOCATOR_PATTERNS // len(findings.aims), chance) for each in findings.aims])
    others = aims.drawn(aims.size, chance)
    swapped = aims._replace(context=others.context, time=others.time)
    if (task.succeeded(swapped) | changes_memory(task, swapped)).float().mean() > STAYING:
        return None
    inputs = circumstances(aims)
    locator = Mlp([len(inputs), LOCATOR_WIDTH, LOCATOR_WIDTH, Aim.size], chance).scaled_for(inputs)
    held = chance.happens(HELD_OUT_SHARE, aims.size)
    fitter.regress("locator", locator, inputs, Aim.at(aims.robot).rows, held, LOCATOR_EPOCHS)
    return locator
