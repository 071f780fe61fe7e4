"""Computes a task's guide from `clearance` and from the states that the search found."""

import itertools
import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor

from robolearn.learning.fitting import Fitter
from robolearn.learning.search import Findings, Search
from robolearn.models.guide import Guide, circumstances
from robolearn.models.networks import Mlp
from robolearn.robot.chance import Chance
from robolearn.robot.state import Robot, State, join
from robolearn.runtime.grids import Grid, GridGraph, tightness
from robolearn.tasks.base import Task

CELLS, MOVING_CELLS = 14_000, 4000  # of the grid, for aims that stay and that move
MOST_PLACES = 400  # to which routes are computed, for aims that move
FINEST = 0.03  # metres
ROOM = 0.01  # clearance that a route keeps
CORE = 0.15  # metres inside an aim to which its route leads
SAMPLES = 8  # of heading, context and time, the best of which counts as a cell's clearance
LOCATOR_WIDTH, LOCATOR_EPOCHS = 32, 300


def compute_guide(search: Search, findings: Findings, fitter: Fitter, chance: Chance) -> Guide | None:
    """None if there is no room for a route."""
    task, (left, right, bottom, top) = search.task, search.task.area
    locator = _locator(task, findings, fitter, chance)
    frame = torch.tensor([[left, bottom], [right - left, top - bottom]], dtype=torch.float32)
    cell = max(FINEST, math.sqrt(float(frame[1].prod()) / (CELLS if locator is None else MOVING_CELLS)))
    cell = max(min(cell, task.robot.width / 2), cell / 4)  # no route may step across a wall
    columns, lines = (frame[1] / cell).ceil().long().tolist()
    frame[1] = cell * torch.tensor([columns, lines])
    y, x = (torch.cartesian_prod(torch.arange(lines), torch.arange(columns)).T + 0.5) * cell + frame[0].flip(0)[:, None]
    clearances = [
        task.clearance(search.anywhere(len(x), chance).with_robot(Robot.at(x, y, turn * math.pi / SAMPLES)))
        for turn in range(SAMPLES)
    ]
    clearance = torch.stack(clearances).amax(0).reshape(lines, columns)
    if not (clearance >= ROOM).any():
        return None
    graph = GridGraph(clearance.numpy() >= ROOM, cell, tightness(clearance.numpy() - ROOM))

    def cells(state: State) -> NDArray[np.intp]:
        """The passable cells nearest to our robots, as flat indices."""
        column, line = ((state.robot.motion[:2] - frame[0, :, None]) / cell).long()
        return graph.nearest[0][line.clamp(0, lines - 1), column.clamp(0, columns - 1)]

    def field(seeds: Any, onward: Tensor | None = None) -> Tensor:
        """The route to any of some cells, from which it goes `onward` by another field."""
        values = np.full((lines, columns), np.inf, np.float32)
        values.flat[seeds] = 0 if onward is None else (rest := onward.numpy().flat[seeds]) - rest.min()
        return torch.from_numpy(graph.everywhere(graph.distances(values), cut_off=1.0))

    tensors = {
        "stages": findings.stages,
        "aims": torch.stack([_poses(each).mean(1) for each in findings.aims], 1),
        "remaining": torch.zeros(len(findings.aims)),
        "clearance": clearance,
        "frame": frame,
        "size": torch.zeros(()),
        "reach": torch.tensor(task.robot.radius + 0.5 * task.speed),
    }
    if locator is None:
        fields: list[Tensor] = []
        for aims, following in zip(findings.aims, findings.following):
            fields.append(field(_core(cells(aims), graph), fields[following] if following < len(fields) else None))
        tensors |= {"distance": torch.stack(fields), "slots": torch.zeros(1, 1)}
    else:
        places, slots = _places(np.unique(cells(join(findings.aims))), graph)
        tensors |= {"distance": torch.stack([field(each) for each in places]), "slots": torch.from_numpy(slots)}
        tensors |= {f"locator.{name}": tensor for name, tensor in locator.state_dict().items()}
    guide, targets = Guide(tensors), findings.targets
    off = _poses(targets)[:2] - guide.aim(targets, guide.stage(targets))[:2]
    guide.size = (2 * off.square().sum(0).mean()).sqrt().clamp(0.01, 1)
    for stage, (aims, following) in enumerate(zip(findings.aims, findings.following)):
        if following != stage:
            onward = guide.route(aims._replace(memory=task.remember(aims)))
            guide.remaining[stage] = onward.min() if locator is None else onward.max()  # so no new stage is a setback
    return guide


def _core(cells: NDArray[np.intp], graph: GridGraph) -> NDArray[np.intp]:
    """Those of an aim's cells that lie well inside it. A route to its very edge would end just short of it."""
    marked = np.zeros_like(graph.passable)
    marked.flat[cells] = True
    depth = graph.cell * ndimage.distance_transform_edt(marked | ndimage.binary_closing(marked, iterations=2))
    deepest = ndimage.maximum_filter(depth, 2 * math.ceil(CORE / graph.cell) + 1)
    return np.flatnonzero(marked & (depth >= np.minimum(deepest, CORE)))


def _poses(state: State) -> Tensor:
    robot = state.robot
    return torch.stack([robot.x, robot.y, robot.yaw.cos(), robot.yaw.sin()])


def _locator(task: Task, findings: Findings, fitter: Fitter, chance: Chance) -> Mlp | None:
    """A network from a state's circumstances to its aim, unless aims stay the same under other contexts and times."""
    aims = join([each.drawn(3000 // len(findings.aims), chance) for each in findings.aims])
    others = aims.drawn(aims.size, chance)
    swapped = aims._replace(context=others.context, time=others.time)
    if (task.succeeded(swapped) | (task.remember(swapped) != swapped.memory).any(0)).float().mean() > 0.9:
        return None
    inputs, poses = circumstances(aims), _poses(aims)
    locator = Mlp([len(inputs), LOCATOR_WIDTH, LOCATOR_WIDTH, 4], chance).scaled_for(inputs)
    fitter.regress("locator", locator, inputs, poses, chance.happens(0.2, aims.size), LOCATOR_EPOCHS)
    return locator


def _places(cells: NDArray[np.intp], graph: GridGraph) -> tuple[NDArray[np.intp], Grid]:
    """Some of `cells`, evenly spread, and for every cell of the grid the nearest of them on its side of any wall."""
    points, shape = np.stack(np.divmod(cells, graph.passable.shape[1])), graph.passable.shape
    for spacing in itertools.count(1):
        places = cells[np.unique(points // spacing, axis=1, return_index=True)[1]]
        if len(places) <= MOST_PLACES:
            break
    marked = np.full(shape, -1, np.float32)
    marked.flat[places] = np.arange(len(places))
    for _ in range(2 * spacing):
        marked = np.where(graph.passable & (marked < 0), ndimage.maximum_filter(marked, 3), marked)
    return places, marked[tuple(ndimage.distance_transform_edt(marked < 0, return_indices=True)[1])]
