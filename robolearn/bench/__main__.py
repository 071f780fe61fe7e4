"""Measure robolearn over several seeds, beside tuned peers."""

from typing import Any

from robolearn import cli
from robolearn.config.bench import BenchSettings
from robolearn.config.schema import build


def job(values: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    settings = build(BenchSettings, values)
    from robolearn.jobs.bench import run_suite

    finished = run_suite(settings)
    print(finished.summary)
    return 0, finished.results


if __name__ == "__main__":
    cli.main("bench", __doc__, job)
