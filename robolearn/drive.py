"""Drive a trained controller in PyBullet, in a window or into a GIF."""

from functools import partial

from robolearn import cli
from robolearn.config.commands import DriveSettings
from robolearn.config.schema import build

if __name__ == "__main__":
    cli.main("drive", __doc__, partial(build, DriveSettings), "robolearn.jobs.driving:drive")
