"""Fit a robot model to a driving log."""

from typing import Any

from robolearn import cli
from robolearn.config.commands import FitSettings
from robolearn.config.schema import build


def job(values: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    settings = build(FitSettings, values)
    from robolearn.jobs.fitting import fit

    finished = fit(settings)
    print(finished.summary)
    return 0, finished.results


if __name__ == "__main__":
    cli.main("fit", __doc__, job)
