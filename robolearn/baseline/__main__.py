"""Run an experiment of Menache, Mannor and Shimkin on basis function adaptation, and draw its figures."""

from functools import partial

from robolearn import cli
from robolearn.config.baseline import BaselineSettings
from robolearn.config.schema import build

if __name__ == "__main__":
    cli.main("baseline", __doc__, partial(build, BaselineSettings), "robolearn.jobs.baseline:run_experiment")
