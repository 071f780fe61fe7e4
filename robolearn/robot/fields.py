"""Reading grids at points, each run from a sheet of its own."""

import torch
from torch import Tensor, nn


def sample(grids: Tensor, across: Tensor, up: Tensor, sheet: Tensor | None = None, mode: str = "bilinear") -> Tensor:
    """The values [N, B] of `grids` [sheets, rows, columns] on each run's `sheet` [B].

    The coordinates [N, B] run from -1 to 1 across a sheet. Beyond that, its edge continues.
    """
    sheets, height, _ = grids.shape
    if sheet is not None and sheets > 1:  # the sheets are read as one tall image
        up = (up.clamp(1 / height - 1, 1 - 1 / height) + (2 * sheet + 1 - sheets)) / sheets
    image, places = grids.flatten(0, 1)[None, None], torch.stack([across, up], -1)[None]
    return nn.functional.grid_sample(image, places, mode, "border", align_corners=False).reshape(across.shape)
