"""What every job returns."""

from dataclasses import dataclass, field
from pathlib import Path

from robolearn.config.schema import Plain

ENOUGH_SUCCESS = 0.9  # the share of its closing episodes in which a run must succeed to count as learned
NOT_LEARNED = 3  # the exit status of a command that saved its result, but advises against using it


@dataclass(frozen=True)
class Finished:
    folder: Path
    results: Plain  # as in results.json
    summary: str = field(repr=False)  # as the command prints it
    status: int = 0  # with which the command exits


def is_learned(successes: int, episodes: int) -> bool:
    return successes >= ENOUGH_SUCCESS * episodes
