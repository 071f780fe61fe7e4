"""A task seen from above: value maps like the paper's figure 8, and trajectories."""

import math
from collections.abc import Iterator, Mapping

import torch
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from torch import Tensor, nn

from robolearn.control.controller import Controller
from robolearn.control.rollout import Outcome, Trace
from robolearn.learning.learner import Learned
from robolearn.learning.reach import Reach
from robolearn.report import palette
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import corners
from robolearn.robot.state import Robot, State
from robolearn.tasks.base import Task

CELLS = 4000
MOST_PATHS = 100
ENDINGS = {
    Outcome.SUCCESS: ("succeeded", palette.SUCCESS),
    Outcome.COLLISION: ("collided", palette.OPPONENT),
    Outcome.TIMEOUT: ("timed out", palette.ESCAPE),
    Outcome.UNFINISHED: ("cut short", palette.WALL),
}


def training_figures(learned: Learned, evaluation: Trace) -> Iterator[tuple[str, Figure]]:
    """A run's pictures, with their names in TensorBoard."""
    controller = learned.controller
    task, first = controller.task, evaluation.truth.take(torch.tensor([0]))
    yield "value/V", value_figure(controller, controller.value, first, "V")
    if learned.positive_value is not None:
        yield "value/V_positive", value_figure(controller, learned.positive_value, first, "V⁺")
    if (field := task.risk_field(controller)) is not None:
        yield "value/risk", risk_figure(*field)
    for name, trace in (("evaluation", evaluation), ("exploration", learned.exploration)):
        yield f"trajectories/{name}", paths_figure(task, trace.truth, trace.run, trace.outcome, name.capitalize())
    if (backward := learned.backward) is not None:
        shown = torch.isin(backward.run, backward.run[backward.sample(MOST_PATHS, Chance())])
        names, run = backward.run[shown].unique(return_inverse=True)
        outcome = torch.full_like(names, Outcome.SUCCESS)
        yield "trajectories/backward", paths_figure(task, backward.states.where(shown), run, outcome, "Backward runs")


def _scene(task: Task, state: State, title: str) -> tuple[Figure, Axes]:
    """Empty axes over the task's area, with the scenery of a single state."""
    left, right, bottom, top = task.scenario().area(state)
    figure = Figure((8, min(6.4, 1.9 + 6.6 * (top - bottom) / (right - left))), dpi=90, layout="constrained")
    axes = figure.add_subplot(xlim=(left - 0.15, right + 0.15), ylim=(bottom - 0.15, top + 0.15), aspect="equal")
    axes.set(title=title, xlabel="x (m)", ylabel="y (m)")
    axes.add_collection(
        PolyCollection(
            [corners(shape) for shape in task.scenario().scenery(state)], color=palette.WALL, lw=0, zorder=3
        ),
        autolim=False,
    )
    return figure, axes


def value_figure(controller: Controller, value: nn.Module, state: State, name: str) -> Figure:
    """A value function over our robot's position, at the task's speed. All else is as in `state`."""
    task = controller.task
    left, right, bottom, top = task.scenario().area(state)
    cell = math.sqrt((right - left) * (top - bottom) / CELLS)
    xs, ys = torch.arange(left + cell / 2, right, cell), torch.arange(bottom + cell / 2, top, cell)
    headings = torch.tensor(task.pictured_headings)
    yaw, y, x = torch.cartesian_prod(headings, ys, xs).T
    others = state.repeated(len(x))
    grid = others.with_robot(Robot.at(x, y, yaw, task.speed))._replace(memory=others.memory[:0])
    grid = task.begin(grid.with_history(controller.projection.history))
    values = value(task.observe(grid))[0]
    if (level := task.progress(grid)) is not None:  # V then leaves out the way made so far, which the controller adds
        values, name = values + level, f"{name} + progress"
        values = values.clamp_min(4 * values.median() - 3 * values.max())  # places cut off from the target
    values = values.masked_fill(task.terminal(grid), -math.inf)
    figure, axes = _scene(
        task, state, f"{name} at {task.speed:g} m/s, " + ("best heading" if len(headings) > 1 else "heading along x")
    )
    image = axes.pcolormesh(
        xs.numpy(), ys.numpy(), values.reshape(len(headings), len(ys), len(xs)).amax(0).numpy(), cmap="viridis"
    )
    figure.colorbar(image, label=name, location="bottom" if right - left > 2 * (top - bottom) else "right", shrink=0.7)
    return figure


def paths_figure(task: Task, states: State, run: Tensor, outcome: Tensor, title: str) -> Figure:
    """Our robot's paths, coloured by how they ended, and those of the other robots in grey."""
    first = states.take(torch.tensor([0]))
    figure, axes = _scene(task, first, title)
    if len(states.robots) == 1:  # with other robots about, the target may move
        axes.add_collection(
            PolyCollection([corners(shape) for shape in task.markings(first)], color=palette.TARGET), autolim=False
        )
    sizes = run.bincount().tolist()
    starts = states.take(torch.searchsorted(run, torch.arange(len(sizes))))
    shown = task.scenario().shares_scenery(starts, first).nonzero()[:MOST_PATHS, 0].tolist()
    for index, robot in reversed(list(enumerate(states.robots))):
        paths = torch.stack([robot.x, robot.y], 1).split(sizes)
        colours = ["#c9ced6" if index else ENDINGS[Outcome(int(outcome[each]))][1] for each in shown]
        axes.add_collection(
            LineCollection([paths[each].numpy() for each in shown], colors=colours, lw=1, alpha=0.75), autolim=False
        )
    present = [ENDINGS[kind] for kind in ENDINGS if (outcome[shown] == kind).any()]
    figure.legend(
        handles=[Line2D([], [], color=c, label=label) for label, c in present],
        loc="outside lower center",
        ncols=4,
        frameon=False,
    )
    return figure


def add_reach(figure: Figure, reach: Reach) -> None:
    """Add to a figure of paths the places from which the target is reached inside P, and the target as it was found."""
    axes, robot = figure.axes[0], reach.starts.robot
    for won, colour, label in (
        (True, palette.SUCCESS, "reached from here"),
        (False, palette.OPPONENT, "not from here"),
    ):
        axes.plot(robot.x[reach.succeeded == won], robot.y[reach.succeeded == won], ".", color=colour, label=label)
    if reach.targets is not None:
        axes.plot(*reach.targets.robot.motion[:2, :500], ",", color=palette.INK, label="target")
    figure.legends[0].remove()
    handles = [*axes.get_legend_handles_labels()[0], Line2D([], [], color=palette.ESCAPE, label="timed out")]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)


def risk_figure(xs: Tensor, ys: Tensor, risks: Mapping[str, Tensor]) -> Figure:
    """The learned chance of contact [rows, columns] over the robot's position, around a person who walks along x."""
    figure = Figure((10, 4), dpi=90, layout="constrained")
    for axes, (title, risk) in zip(figure.subplots(1, len(risks), sharey=True), risks.items()):
        image = axes.pcolormesh(xs.numpy(), ys.numpy(), risk.numpy(), cmap="magma_r", norm="log", vmin=0.005, vmax=1)
        axes.arrow(0, 0, 1, 0, color="white", width=0.04, length_includes_head=True)
        axes.set(title=title, xlabel="x (m)", aspect="equal")
    figure.suptitle("Risk by the robot's position, around a person who walks at 1 m/s")
    figure.colorbar(image, label="chance of contact", shrink=0.7)
    return figure
