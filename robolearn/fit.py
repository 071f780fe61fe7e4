"""Fit a robot model to a driving log."""

from functools import partial

from robolearn import cli
from robolearn.config.commands import FitSettings
from robolearn.config.schema import build

if __name__ == "__main__":
    cli.main("fit", __doc__, partial(build, FitSettings), "robolearn.jobs.fitting:fit")
