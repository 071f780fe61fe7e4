"""TensorBoard logs. docs/tensorboard.md explains every metric."""

import dataclasses
import io
import time
from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary

from robolearn.config.schema import Settings


def png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()


class Board:
    """Writes each event at once. `SummaryWriter` has a thread for that, which answers a full disk with a traceback."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.writer = RecordWriter((folder / f"events.out.tfevents.{time.time():.6f}").open("wb"))
        self._write(file_version="brain.Event:2")

    def __enter__(self) -> "Board":
        return self

    def __exit__(self, *error: object) -> None:
        self.writer.close()

    def _write(self, **fields: object) -> None:
        self.writer.write(Event(wall_time=time.time(), **fields).SerializeToString())
        self.writer.flush()

    def log(self, name: str, value: float, step: int) -> None:
        self._write(summary=summary.scalar(name, value), step=step)

    def image(self, name: str, content: bytes) -> None:
        """Show the bytes of a PNG file."""
        width, height = Image.open(io.BytesIO(content)).size
        image = Summary.Image(height=height, width=width, colorspace=4, encoded_image_string=content)
        self._write(summary=Summary(value=[Summary.Value(tag=name, image=image)]))

    def hyperparameters(self, settings: Settings, metrics: Mapping[str, float | None]) -> None:
        known = {name: value for name, value in metrics.items() if value is not None}
        for each in summary.hparams(_flat(dataclasses.asdict(settings)), known):
            self._write(summary=each)
        for name, value in known.items():
            self.log(name, value, 0)


def _flat(values: Mapping[str, object], prefix: str = "") -> dict[str, int | float | str]:
    flat: dict[str, int | float | str] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = value if isinstance(value, int | float | str) else str(value)
    return flat
