"""Drive a trained controller in PyBullet, in a window or into a GIF."""

from typing import Any

from robolearn import cli
from robolearn.config.commands import DriveSettings
from robolearn.config.schema import build


def job(values: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    settings = build(DriveSettings, values)
    from robolearn.jobs.driving import drive

    finished = drive(settings)
    print(finished.summary)
    return 0, finished.results


if __name__ == "__main__":
    cli.main("drive", __doc__, job)
