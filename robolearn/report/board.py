"""TensorBoard logs. docs/tensorboard.md explains every metric."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from torch.utils.tensorboard import SummaryWriter

from robolearn.config.schema import Settings


class Board:
    def __init__(self, folder: Path) -> None:
        self.writer = SummaryWriter(str(folder), flush_secs=2)

    def __enter__(self) -> "Board":
        return self

    def __exit__(self, *error: object) -> None:
        self.writer.close()

    def log(self, name: str, value: float, step: int) -> None:
        self.writer.add_scalar(name, value, step)

    def figure(self, name: str, figure: Figure) -> None:
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        self.writer.add_image(name, np.asarray(canvas.buffer_rgba())[..., :3], dataformats="HWC")

    def hyperparameters(self, settings: Settings, metrics: Mapping[str, float | None]) -> None:
        known = {name: value for name, value in metrics.items() if value is not None}
        self.writer.add_hparams(_flat(dataclasses.asdict(settings)), known, run_name=".")


def _flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = value if isinstance(value, int | float | str) else str(value)
    return flat
