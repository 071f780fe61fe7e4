"""The closing evaluations of a benchmark's rows, against each setting that the suite varies."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from robolearn.config.bench import SuiteSettings, varied_label
from robolearn.config.schema import Plain


def sweep_figure(suite: SuiteSettings, records: dict[str, list[Plain]]) -> Figure:
    """A panel for each setting. In it, each row has a line through the means and a dot for each seed."""
    figure = Figure((5 * len(suite.vary), 4), dpi=90, layout="constrained")
    (panels,) = figure.subplots(1, len(suite.vary), sharey=True, squeeze=False)
    for axes, (key, values) in zip(panels, suite.vary.items()):
        for index, row in enumerate(suite.rows):
            labels = {value: varied_label(row, key, value) for value in values}
            rates = {value: _rates(records[label]) for value, label in labels.items() if label in records}
            _draw_row(axes, row, rates, f"C{index}")
        axes.set(xlabel=key, xticks=values, ylim=(-3, 103))
        axes.grid(alpha=0.3)
    first, *_ = panels
    first.set(ylabel="success in PyBullet (%)")
    figure.legend(*first.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def _rates(records: list[Plain]) -> list[float]:
    evaluations = [record["train"]["evaluation"] for record in records]
    return [100 * each["successes"] / each["episodes"] for each in evaluations]


def _draw_row(axes: Axes, row: str, rates: dict[float, list[float]], colour: str) -> None:
    means = [sum(by_seed) / len(by_seed) for by_seed in rates.values()]
    axes.plot(list(rates), means, color=colour, label=row)
    for value, by_seed in rates.items():
        axes.plot([value] * len(by_seed), by_seed, "o", color=colour, alpha=0.45, markersize=5)
