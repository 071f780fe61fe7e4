"""Export a controller as one ONNX file with a small runtime."""

from functools import partial

from robolearn import cli
from robolearn.config.commands import ExportSettings
from robolearn.config.schema import build

if __name__ == "__main__":
    cli.main("export", __doc__, partial(build, ExportSettings), "robolearn.jobs.exporting:export")
