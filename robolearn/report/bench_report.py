"""A benchmark's results as tables, and the race against the peers as a plot."""

import statistics
from collections.abc import Callable, Iterable
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from robolearn.config.schema import Plain
from robolearn.report.tables import table

REACHED = 0.99


class Measure(NamedTuple):
    heading: str
    over_seeds: Callable[[list[float]], float]


MEASURES = {
    "mean_time": Measure("worst mean time", max),
    "score": Measure("worst BARN score", min),
    "could_arrive": Measure("with a way and working sensors", sum),
    "avoidable_contacts": Measure("avoidable contacts", sum),
    "silent_stands": Measure("silent stands", sum),
    "drove_into": Measure("drove into somebody", sum),
    "least_distance": Measure("least distance", statistics.median),
    "decision_ms": Measure("median ms", statistics.median),
    "mean_ms": Measure("mean ms", statistics.median),
    "slow_ms": Measure("99% ms", max),
    "reversals": Measure("reversals a second", max),
    "change_v": Measure("change of v", max),
    "change_w": Measure("change of w", max),
}


def _median(values: Iterable[float | None], of: Callable[[list[float]], float] = statistics.median) -> float | None:
    known = [value for value in values if value is not None]
    return of(known) if known else None


def tables(results: Plain) -> str:
    """Figures are medians over the seeds unless a heading says otherwise."""
    training = []
    fits = []
    driving = []
    for label, records in results["rows"].items():
        trains = [record["train"] for record in records]
        seconds = [train["process_seconds"] for train in trains]
        most = [max(train[key] for train in trains) for key in ("physics_steps", "memory_mb")]
        training.append([label, len(trains), *most, _median(seconds), max(seconds)])
        fit = [
            _median(train["first_fit"][key] for train in trains) for key in ("held_out_error", "seconds", "parameters")
        ]
        fits.append(
            [label, *fit, *(_median(train["value_excess"][key] for train in trains) for key in ("share", "mean"))]
        )
        for name in records[0]["drives"]:
            driving.append(
                _driving(f"{label}: {name}", [each["drives"][name] for each in records if name in each["drives"]])
            )
    shown = [key for key in MEASURES if any(key in row for row in driving)]
    parts = [
        table(["training", "seeds", "most robot steps", "most MB", "seconds", "most seconds"], training),
        table(["V", "held-out error", "fit seconds", "parameters", "share above return", "mean excess"], fits),
        table(
            ["driving", "episodes", "successes by seed", "collisions", *(MEASURES[key].heading for key in shown)],
            [[*row["counts"], *map(row.get, shown)] for row in driving],
        ),
    ]
    if results["peers"]:
        rows = []
        for peer, records in results["peers"].items():
            rows += [
                [
                    peer,
                    record["seed"],
                    *(record["curve"][-1][key] for key in ("steps", "seconds", "success", "mean_time")),
                ]
                for record in records
            ]
        parts.append(
            table(
                [f"peer, at {REACHED:.0%} or when given up", "seed", "robot steps", "seconds", "success", "mean time"],
                rows,
            )
        )
    return "\n\n".join(parts)


def _driving(label: str, drives: list[Plain]) -> Plain:
    successes = " ".join(str(drive["successes"]) for drive in drives)
    row: Plain = {"counts": [label, drives[0]["episodes"], successes, sum(drive["collisions"] for drive in drives)]}
    return row | {
        key: _median((drive[key] for drive in drives), of) for key, (_, of) in MEASURES.items() if key in drives[0]
    }


def race_figure(results: Plain) -> Figure:
    """Success against robot steps and against seconds: a dot for each of our runs, a line for each peer's."""
    figure = Figure((10, 4), dpi=90, layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, ours, theirs, name in zip(
        panels, ("physics_steps", "process_seconds"), ("steps", "seconds"), ("robot steps", "seconds")
    ):
        for index, (label, records) in enumerate(results["rows"].items()):
            drives = [next(iter(record["drives"].values())) for record in records]
            success = [100 * drive["successes"] / drive["episodes"] for drive in drives]
            axes.plot(
                [record["train"][ours] for record in records],
                success,
                f"C{index}o",
                label=f"robolearn, {label}",
                zorder=3,
            )
        for index, (peer, records) in enumerate(results["peers"].items(), len(results["rows"])):
            for record in records:
                curve = record["curve"][-1:] if peer == "dqn_in_p" and theirs == "steps" else record["curve"]
                label = peer if record is records[0] else None
                axes.plot(
                    [point[theirs] for point in curve],
                    [100 * point["success"] for point in curve],
                    f"C{index}.-",
                    lw=1,
                    label=label,
                    zorder=4,
                )
        axes.set(xscale="log", xlabel=name, ylim=(-3, 103))
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set(major_formatter="{x:,g}", minor_formatter=NullFormatter())
    panels[0].set(ylabel="success in PyBullet (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    return figure
