"""TensorBoard logs. docs/tensorboard.md explains every metric."""

import dataclasses
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from torch.utils.tensorboard import SummaryWriter

from robolearn.config.schema import Settings


def png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()


class Board:
    def __init__(self, folder: Path) -> None:
        self.writer = SummaryWriter(str(folder), flush_secs=2)

    def __enter__(self) -> "Board":
        return self

    def __exit__(self, *error: object) -> None:
        self.writer.close()

    def log(self, name: str, value: float, step: int) -> None:
        self.writer.add_scalar(name, value, step)

    def image(self, name: str, content: bytes) -> None:
        """Show the bytes of a PNG file."""
        self.writer.add_image(name, np.asarray(Image.open(io.BytesIO(content)).convert("RGB")), dataformats="HWC")

    def hyperparameters(self, settings: Settings, metrics: Mapping[str, float | None]) -> None:
        known = {name: value for name, value in metrics.items() if value is not None}
        self.writer.add_hparams(_flat(dataclasses.asdict(settings)), known, run_name=".")


def _flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = value if isinstance(value, int | float | str) else str(value)
    return flat
