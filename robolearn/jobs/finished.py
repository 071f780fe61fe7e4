"""What every job returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Finished:
    folder: Path
    results: dict[str, Any]  # as in results.json
    summary: str = field(repr=False)  # as the command prints it
    status: int = 0  # with which the command exits
