"""Learn a controller for a task, and save it in a run folder."""

from robolearn import cli
from robolearn.config.training import train_settings

if __name__ == "__main__":
    cli.main("train", __doc__, train_settings, "robolearn.jobs.training:train")
