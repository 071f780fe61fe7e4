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

VALUE_FIGURES = {
    "exploration runs": ("exploration", "runs"),
    "successes": ("exploration", "successes"),
    "mean seconds": ("exploration", "mean_time"),
    "held-out error": ("first_fit", "held_out_error"),
    "fit seconds": ("first_fit", "seconds"),
    "parameters": ("first_fit", "parameters"),
    "share above return": ("value_excess", "share"),
    "mean excess": ("value_excess", "mean"),
}
"""For each heading, its group and key in a training run's results."""


def _median(values: Iterable[float | None], of: Callable[[list[float]], float] = statistics.median) -> float | None:
    known = [value for value in values if value is not None]
    return of(known) if known else None


def tables(results: Plain) -> str:
    """Figures are medians over the seeds unless a heading says otherwise."""
    trains = {label: [record["train"] for record in records] for label, records in results["rows"].items()}
    drives = {
        f"{label}: {name}": [record["drives"][name] for record in records if name in record["drives"]]
        for label, records in results["rows"].items()
        for name in records[0]["drives"]
    }
    parts = [
        _training_table(trains),
        _value_table(trains),
        _driving_table(drives),
        _estimate_table(drives),
        _peer_table(results["peers"]),
    ]
    return "\n\n".join(filter(None, parts))


def _by_seed(evaluations: Iterable[Plain]) -> str:
    return " ".join(str(each["successes"]) for each in evaluations)


def _training_table(trains: dict[str, list[Plain]]) -> str:
    headings = ["training", "closing successes by seed", "most robot steps", "most MB", "seconds", "most seconds"]
    rows = []
    for label, by_seed in trains.items():
        seconds = [train["process_seconds"] for train in by_seed]
        most = [max(train[key] for train in by_seed) for key in ("physics_steps", "memory_mb")]
        rows.append([label, _by_seed(train["evaluation"] for train in by_seed), *most, _median(seconds), max(seconds)])
    return table(headings, rows)


def _value_table(trains: dict[str, list[Plain]]) -> str:
    """What V was first fitted to, how well, and by how much it promised too much in the end."""
    rows = [
        [label, *(_median(train.get(group, {}).get(key) for train in by_seed) for group, key in VALUE_FIGURES.values())]
        for label, by_seed in trains.items()
    ]
    return table(["V", *VALUE_FIGURES], rows)


def _driving_table(drives: dict[str, list[Plain]]) -> str | None:
    rows = [_driving(label, by_seed) for label, by_seed in drives.items()]
    shown = [key for key in MEASURES if any(key in row for row in rows)]
    headings = ["driving", "episodes", "successes by seed", "collisions", *(MEASURES[key].heading for key in shown)]
    return table(headings, [[*row["counts"], *map(row.get, shown)] for row in rows]) if rows else None


def _estimate_table(drives: dict[str, list[Plain]]) -> str | None:
    """The errors of the online estimate of a hidden context, on the worst seed."""
    keys = ("median_after_3s", "median_at_end", "largest_at_end")
    rows = [
        [label, name, *(max(drive["opponent_errors"][name][key] for drive in by_seed) for key in keys)]
        for label, by_seed in drives.items()
        for name in by_seed[0].get("opponent_errors") or ()
    ]
    headings = ["estimate", "of", "worst median error after 3 s", "at the end", "largest error at the end"]
    return table(headings, rows) if rows else None


def _peer_table(peers: dict[str, list[Plain]]) -> str | None:
    rows = [
        [peer, record["seed"], *(record["curve"][-1][key] for key in ("steps", "seconds", "success", "mean_time"))]
        for peer, records in peers.items()
        for record in records
    ]
    headings = [f"peer, at {REACHED:.0%} or when given up", "seed", "robot steps", "seconds", "success", "mean time"]
    return table(headings, rows) if rows else None


def _driving(label: str, drives: list[Plain]) -> Plain:
    collisions = sum(drive["collisions"] for drive in drives)
    row: Plain = {"counts": [label, drives[0]["episodes"], _by_seed(drives), collisions]}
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
