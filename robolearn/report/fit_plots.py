"""How well a robot model predicts, and what its log covers."""

from collections.abc import Iterator, Mapping

import torch
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from robolearn.config.robot import Limits
from robolearn.learning.identification.residuals import Residuals
from robolearn.models.projection import Projection
from robolearn.report import palette
from robolearn.robot.driving import Driving, Windows

COLOURS = (palette.OURS, palette.ESCAPE, palette.OPPONENT)
SHOWN_STEPS = 400


def fit_figures(
    models: Mapping[str, Projection], fitted: Driving, held_out: Driving, judged: Windows, limits: Limits
) -> Iterator[tuple[str, Figure]]:
    """The first of `models` is the learned one."""
    figure = Figure((10, 4), dpi=90, layout="constrained")
    left, right = figure.subplots(1, 2)
    ahead = torch.arange(1, len(judged.poses) + 1) * fitted.period
    for (name, model), colour in zip(models.items(), COLOURS):
        position_errors, _ = model.errors(judged)
        left.plot(ahead, 1000 * position_errors, label=name, color=colour)
    left.set(title="Held-out error", xlabel="seconds ahead", ylabel="mean position error (mm)", ylim=(0, None))
    left.legend()
    v, w = fitted.command[:, :: 1 + len(fitted.run) // 5000]
    right.plot(w, v, ".", color=palette.WALL, alpha=0.25)
    size = (limits.most_turn_rate - limits.least_turn_rate, limits.most_speed - limits.least_speed)
    right.add_patch(Rectangle((limits.least_turn_rate, limits.least_speed), *size, color=palette.TARGET, zorder=0))
    right.set(title="Commands, and the range covered", xlabel="turn rate (rad/s)", ylabel="speed (m/s)")
    yield "errors", figure

    runs, lengths = held_out.run.unique_consecutive(return_counts=True)
    steps = min(int(lengths.max()) - 1, SHOWN_STEPS)
    window = held_out.windows(torch.searchsorted(held_out.run, runs[lengths.argmax(), None]), steps)
    learned, *_ = models.values()
    _, predicted = learned.predict(window)
    time = torch.arange(steps) * fitted.period
    figure = Figure((10, 5), dpi=90, layout="constrained")
    figure.suptitle("The longest held-out stretch, predicted from its commands alone")
    for row, (axes, label) in enumerate(zip(figure.subplots(2, sharex=True), ("speed (m/s)", "turn rate (rad/s)"))):
        axes.step(time, window.delayed(0)[:, row], where="post", label="commanded", color=palette.OPPONENT, lw=0.8)
        axes.plot(time, window.velocities[:, row], ".", label="measured", color=palette.WALL, ms=3)
        axes.plot(time, predicted[:, row], label="learned P", color=palette.OURS)
        axes.set(ylabel=label)
    axes.set(xlabel="seconds")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    yield "velocities", figure


def residuals_figure(residuals: Residuals) -> Figure:
    """The misses are drawn on the scale of the velocities themselves, so that small ones look small."""
    figure = Figure((10, 5), dpi=90, layout="constrained")
    figure.suptitle("What the learned model leaves unexplained, in each second of the log")
    rows = zip(figure.subplots(2, sharex=True), ("speed (m/s)", "turn rate (rad/s)"))
    measured = residuals.measured * residuals.usual
    missed = measured - residuals.predicted * residuals.usual
    for row, (axes, label) in enumerate(rows):
        axes.plot(residuals.seconds, measured[row], label="measured", color=palette.WALL, lw=0.6, alpha=0.5)
        axes.plot(residuals.seconds, missed[row], label="measured less predicted", color=palette.OURS, lw=1.2)
        axes.axvspan(
            residuals.held_out_from, float(residuals.seconds[-1]), label="held out", color=palette.TARGET, zorder=0
        )
        axes.set(ylabel=label)
    axes.set(xlabel="seconds of driving, without what was dropped")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure
