"""Measure robolearn over several seeds, beside tuned peers."""

from functools import partial

from robolearn import cli
from robolearn.config.bench import BenchSettings
from robolearn.config.schema import build

if __name__ == "__main__":
    cli.main("bench", __doc__, partial(build, BenchSettings), "robolearn.jobs.bench:run_suite")
