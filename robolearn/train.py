"""Learn a controller for a task, and save it in a run folder."""

from typing import Any

from robolearn import cli
from robolearn.config.training import train_settings


def job(values: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    settings = train_settings(values)
    from robolearn.jobs.training import train  # torch takes seconds to import, so settings are checked first

    trained = train(settings)
    print(trained.summary)
    return (0 if trained.learned else cli.NOT_LEARNED), trained.results


if __name__ == "__main__":
    cli.main("train", __doc__, job)
