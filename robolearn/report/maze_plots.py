"""Figures 1 to 11 of Menache, Mannor and Shimkin, drawn from our results."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from robolearn.baseline.experiments import ERROR, EVALUATIONS, ITERATION, SCORE, Adapted
from robolearn.baseline.maze import MOVES, Maze

Methods = Mapping[str, Sequence[Adapted]]
"""For each method, its result on each seed. Maps show the first seed."""

LABELS = ("iteration", "bases tried", "score", "mean squared error")
MOST_ARROWS = 40  # along a side


def figures(experiment: str, maze: Maze, found: Mapping[int, Methods]) -> Iterator[tuple[int, Figure]]:
    """The figures of an experiment's section, with the paper's numbers. Those of methods left out are left out."""
    methods = found[max(found)]
    if experiment == "basis_count":
        yield 11, _error_by_count(found)
    elif experiment == "large":
        yield from ((8, _progress(methods)), (9, _value_maps(maze, methods)), (10, _error_map(maze, methods)))
    else:
        yield 1, _policy(maze)
        if descents := {name: runs for name, runs in methods.items() if name.startswith("gradient")}:
            yield from ((2, _descents(descents)), (3, _final_errors(descents)))
        yield from ((4, _value_maps(maze, methods)), (5, _progress(methods)), (6, _bases(maze, methods)))
        yield 7, _search_efficiency(methods)


def _panels(count: int, title: str, width: float = 4.4) -> tuple[Figure, list[Axes]]:
    figure = Figure((max(width * count, 5.6), 4), dpi=90, layout="constrained")
    figure.suptitle(title)
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def _map(
    axes: Axes, maze: Maze, values: NDArray[np.floating], title: str, colours: str, low: float, high: float
) -> None:
    image = np.ma.masked_array(values, maze.wall).reshape(maze.size, maze.size)
    axes.imshow(image, colormaps[colours].with_extremes(bad="black"), vmin=low, vmax=high, extent=(0, 1, 1, 0))
    axes.set(title=title, xticks=[], yticks=[])


def _blank(axes: Axes, maze: Maze, title: str) -> None:
    _map(axes, maze, maze.goal.astype(float), title, "Greens", 0, 2)
    for x, y in maze.centres[[maze.size // 2 * (maze.size + 1), -1]]:
        axes.text(x, y, "G", ha="center", va="center", weight="bold")


def _policy(maze: Maze) -> Figure:
    figure, (axes,) = _panels(1, "The maze and its shortest-path policy")
    _blank(axes, maze, "")
    shown = maze.lattice(-(-maze.size // MOST_ARROWS))
    axes.quiver(
        *maze.centres[shown].T, *(maze.policy @ MOVES)[shown].T, angles="xy", pivot="middle", scale=36, width=0.004
    )
    return figure


def _value_maps(maze: Maze, methods: Methods) -> Figure:
    maps = {"exact": maze.value} | {
        name: methods[name][0].approximation for name in ("uniform", "cross_entropy", "polished") if name in methods
    }
    figure, panels = _panels(len(maps), "Value functions", 3.3)
    for axes, (name, values) in zip(panels, maps.items()):
        _map(axes, maze, values, name, "viridis", maze.value.min(), maze.value.max())
    figure.colorbar(panels[0].images[0], ax=panels, shrink=0.7)
    return figure


def _error_map(maze: Maze, methods: Methods) -> Figure:
    figure, (axes,) = _panels(1, "Absolute error after cross-entropy")
    error = np.abs(methods["cross_entropy"][0].approximation - maze.value) * maze.free
    _map(axes, maze, error, "", "magma", 0, error.max())
    figure.colorbar(axes.images[0])
    return figure


def _bases(maze: Maze, methods: Methods) -> Figure:
    figure, panels = _panels(2, "Basis functions, at one standard deviation")
    for axes, name in zip(panels, ("uniform", "cross_entropy")):
        _blank(axes, maze, name)
        basis = methods[name][0].steps[-1].basis
        for (x, y), (width, height) in zip(basis.centres.tolist(), (2 * basis.variances.sqrt()).tolist()):
            axes.add_patch(Ellipse((x, y), width, height, fill=False, color="C0"))
            axes.plot(x, y, "C0+")
        axes.set(xlim=(-0.15, 1.15), ylim=(1.15, -0.15))
    return figure


def _mean_curves(axes: Axes, methods: Methods, names: Sequence[str], across: int, up: int) -> None:
    """Means over the seeds, with a band of one standard deviation. A run that has stopped keeps its last value."""
    for name in (name for name in names if name in methods):
        curves = [run.curve for run in methods[name]]
        places = np.unique(np.concatenate([curve[:, across] for curve in curves]))
        values = np.array([np.interp(places, curve[:, across], curve[:, up]) for curve in curves])
        axes.plot(places, values.mean(0), label=name)
        axes.fill_between(places, values.mean(0) - values.std(0), values.mean(0) + values.std(0), alpha=0.2)
    axes.set(xlabel=LABELS[across], ylabel=LABELS[up], ylim=(0, None))
    axes.legend()


def _progress(methods: Methods) -> Figure:
    figure, panels = _panels(2, "Cross-entropy adaptation")
    for axes, column in zip(panels, (ERROR, SCORE)):
        _mean_curves(axes, methods, ("cross_entropy", "cross_entropy_plain"), ITERATION, column)
    return figure


def _search_efficiency(methods: Methods) -> Figure:
    figure, (axes,) = _panels(1, "The best score so far")
    _mean_curves(axes, methods, ("cross_entropy", "random_search"), EVALUATIONS, SCORE)
    return figure


def _descents(methods: Methods) -> Figure:
    figure, (axes,) = _panels(1, "Gradient adaptation, one line a seed")
    for index, (name, runs) in enumerate(methods.items()):
        lines = [axes.plot(run.curve[:, ITERATION], run.curve[:, ERROR], f"C{index}", lw=1)[0] for run in runs[:5]]
        lines[0].set_label(name)
    axes.set(xlabel=LABELS[ITERATION], ylabel=LABELS[ERROR], ylim=(0, None))
    axes.legend()
    return figure


def _final_errors(methods: Methods) -> Figure:
    figure, (axes,) = _panels(1, "Final errors of gradient adaptation")
    for name, runs in methods.items():
        axes.plot(range(1, len(runs) + 1), sorted(run.mse for run in runs), "o", label=name)
    axes.set(xlabel="seeds, sorted by error", ylabel=LABELS[ERROR], ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


def _error_by_count(found: Mapping[int, Methods]) -> Figure:
    figure, (axes,) = _panels(1, "Placements compared (medians)")
    counts = sorted(found)
    for name in found[counts[0]]:
        axes.plot(counts, [np.median([run.mse for run in found[count][name]]) for count in counts], "o-", label=name)
    axes.set(xlabel="basis functions", ylabel=LABELS[ERROR], yscale="log", xticks=counts)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2, frameon=False)
    return figure
