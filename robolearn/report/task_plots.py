"""A task seen from above: value maps like the paper's figure 8, and trajectories."""

import math
from collections.abc import Iterator, Sequence

import torch
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from torch import Tensor, nn

from robolearn.control.setup import Setup
from robolearn.control.trace import Outcome, Trace
from robolearn.learning.learner import Learned
from robolearn.learning.recipe import Recipe
from robolearn.learning.search.reach import Reach
from robolearn.navigation.risk import RiskField, risk_around_a_walker
from robolearn.navigation.task import Navigate
from robolearn.report import palette
from robolearn.robot.chance import Chance
from robolearn.robot.scenery import corners
from robolearn.robot.state import Robot, State, positions_of
from robolearn.runtime.motion import OURS
from robolearn.tasks.scenario import Scenario
from robolearn.tasks.starts import is_terminal

CELLS = 4000
MOST_PATHS = 100
MOST_TARGETS = 500
OTHER_ROBOT = "#c9ced6"
ENDINGS = {
    Outcome.SUCCESS: "succeeded",
    Outcome.COLLISION: "collided",
    Outcome.TIMEOUT: "timed out",
    Outcome.UNFINISHED: "cut short",
}
COLOURS = {
    Outcome.SUCCESS: palette.SUCCESS,
    Outcome.COLLISION: palette.OPPONENT,
    Outcome.TIMEOUT: palette.ESCAPE,
    Outcome.UNFINISHED: palette.WALL,
}


def training_figures(recipe: Recipe, learned: Learned, evaluation: Trace) -> Iterator[tuple[str, Figure]]:
    """A run's pictures, with their names in TensorBoard."""
    setup = learned.controller.setup
    scenario = recipe.scenario()
    first = evaluation.truth.single(0)
    for tag, name, value in (("V", "V", setup.networks.value), ("V_positive", "V⁺", learned.positive_value)):
        if value is not None:
            yield f"value/{tag}", value_figure(setup, scenario, value, first, recipe.pictured_headings, name)
    if isinstance(setup.task, Navigate) and setup.networks.risk is not None:
        yield "value/risk", risk_figure(risk_around_a_walker(setup.task, setup.networks.risk))
    for name, trace in (("evaluation", evaluation), ("exploration", learned.exploration)):
        yield f"trajectories/{name}", paths_figure(scenario, trace.truth, trace.run, trace.outcome, name.capitalize())
    if (backward := learned.starts.leads.backward) is not None:
        shown = torch.isin(backward.run, backward.run[backward.sample(MOST_PATHS, Chance())])
        names, run = backward.run[shown].unique(return_inverse=True)
        outcome = torch.full_like(names, Outcome.SUCCESS)
        figure = paths_figure(scenario, backward.states.where(shown), run, outcome, "Backward runs")
        yield "trajectories/backward", figure


def _scene(scenario: Scenario, state: State, title: str) -> tuple[Figure, Axes]:
    """Empty axes over the scenario's area, with the scenery of a single state."""
    left, right, bottom, top = scenario.area(state)
    figure = Figure((8, min(6.4, 1.9 + 6.6 * (top - bottom) / (right - left))), dpi=90, layout="constrained")
    axes = figure.add_subplot(xlim=(left - 0.15, right + 0.15), ylim=(bottom - 0.15, top + 0.15), aspect="equal")
    axes.set(title=title, xlabel="x (m)", ylabel="y (m)")
    walls = [corners(shape) for shape in scenario.scenery(state)]
    axes.add_collection(PolyCollection(walls, color=palette.WALL, lw=0, zorder=3), autolim=False)
    return figure, axes


def value_figure(
    setup: Setup, scenario: Scenario, value: nn.Module, state: State, headings: Sequence[float], name: str
) -> Figure:
    """A value function over our robot's position, at the task's speed and the best of some `headings`.

    All else is as in a single `state`.
    """
    task = setup.task
    left, right, bottom, top = scenario.area(state)
    cell = math.sqrt((right - left) * (top - bottom) / CELLS)
    xs = torch.arange(left + cell / 2, right, cell)
    ys = torch.arange(bottom + cell / 2, top, cell)
    yaw, y, x = torch.cartesian_prod(torch.tensor(headings), ys, xs).T
    grid = state.repeated(len(x)).with_robot(Robot.at(x, y, yaw, task.speed))._replace(memory=torch.zeros(0, len(x)))
    grid = task.begin(grid.with_history(setup.projection.history))

    values = value(setup.observer.observe(grid)).squeeze(0)
    if (level := setup.observer.progress(grid)) is not None:  # which V leaves out, and the controller adds
        name = f"{name} + progress"
        values = values + level
        values = values.clamp_min(4 * values.median() - 3 * values.max())  # places cut off from the target
    values = values.masked_fill(is_terminal(task, grid), -math.inf)
    best = values.reshape(len(headings), len(ys), len(xs)).amax(0)

    heading = "best heading" if len(headings) > 1 else "heading along x"
    figure, axes = _scene(scenario, state, f"{name} at {task.speed:g} m/s, {heading}")
    image = axes.pcolormesh(xs.numpy(), ys.numpy(), best.numpy(), cmap="viridis")
    figure.colorbar(image, label=name, location="bottom" if right - left > 2 * (top - bottom) else "right", shrink=0.7)
    return figure


def paths_figure(scenario: Scenario, states: State, run: Tensor, outcome: Tensor, title: str) -> Figure:
    """Our robot's paths, coloured by how they ended, and those of the other robots in grey."""
    first = states.single(0)
    figure, axes = _scene(scenario, first, title)
    if not states.others:  # with other robots about, the target may move
        markings = [corners(shape) for shape in scenario.task.markings(first)]
        axes.add_collection(PolyCollection(markings, color=palette.TARGET), autolim=False)

    sizes = run.bincount().tolist()
    starts = states.take(torch.searchsorted(run, torch.arange(len(sizes))))
    shown = positions_of(scenario.shares_scenery(starts, first))[:MOST_PATHS].tolist()
    outcomes = [Outcome(each) for each in outcome[shown].tolist()]
    for index, robot in reversed(list(enumerate(states.robots))):
        paths = robot.position.T.split(sizes)
        colours = [COLOURS[each] if index == OURS else OTHER_ROBOT for each in outcomes]
        lines = LineCollection([paths[each].numpy() for each in shown], colors=colours, lw=1, alpha=0.75)
        axes.add_collection(lines, autolim=False)
    _set_legend(figure, [_key(kind) for kind in ENDINGS if kind in outcomes])
    return figure


def add_reach(figure: Figure, reach: Reach) -> None:
    """Add to a figure of paths the places from which the target is reached inside P, and the target as it was found."""
    axes = figure.gca()
    places = reach.starts.robot.position
    keys = axes.plot(*places[:, reach.succeeded], ".", color=palette.SUCCESS, label="reached from here")
    keys += axes.plot(*places[:, ~reach.succeeded], ".", color=palette.OPPONENT, label="not from here")
    if reach.targets is not None:
        keys += axes.plot(*reach.targets.robot.position[:, :MOST_TARGETS], ",", color=palette.INK, label="target")
    _set_legend(figure, [*keys, _key(Outcome.TIMEOUT)])


def _key(outcome: Outcome) -> Line2D:
    return Line2D([], [], color=COLOURS[outcome], label=ENDINGS[outcome])


def _set_legend(figure: Figure, keys: Sequence[Line2D]) -> None:
    figure.legends.clear()
    figure.legend(handles=keys, loc="outside lower center", ncols=4, frameon=False)


def risk_figure(field: RiskField) -> Figure:
    """The learned chance of contact over the robot's position, around a person who walks along x."""
    figure = Figure((10, 4), dpi=90, layout="constrained")
    for axes, (title, risk) in zip(figure.subplots(1, len(field.by_heading), sharey=True), field.by_heading.items()):
        image = axes.pcolormesh(
            field.x.numpy(), field.y.numpy(), risk.numpy(), cmap="magma_r", norm="log", vmin=0.005, vmax=1
        )
        axes.arrow(0, 0, 1, 0, color="white", width=0.04, length_includes_head=True)
        axes.set(title=title, xlabel="x (m)", aspect="equal")
    figure.suptitle("Risk by the robot's position, around a person who walks at 1 m/s")
    figure.colorbar(image, label="chance of contact", shrink=0.7)
    return figure
