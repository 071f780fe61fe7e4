"""Run an experiment of Menache, Mannor and Shimkin on basis function adaptation, and draw its figures."""

from typing import Any

from robolearn import cli
from robolearn.config.baseline import BaselineSettings
from robolearn.config.schema import build


def job(values: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    settings = build(BaselineSettings, values)
    from robolearn.jobs.baseline import run_experiment

    finished = run_experiment(settings)
    print(finished.summary)
    return 0, finished.results


if __name__ == "__main__":
    cli.main("baseline", __doc__, job)
