"""Export a controller as one ONNX file with a small runtime."""

from typing import Any

from robolearn import cli
from robolearn.config.commands import ExportSettings
from robolearn.config.schema import build


def job(values: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    settings = build(ExportSettings, values)
    from robolearn.jobs.exporting import export

    finished = export(settings)
    print(finished.summary)
    return 0, finished.results


if __name__ == "__main__":
    cli.main("export", __doc__, job)
