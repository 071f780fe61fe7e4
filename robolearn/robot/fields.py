"""Reading grids at points, each run from a sheet of its own."""

import torch
from torch import Tensor, nn

from robolearn.robot.state import Robot


def sample(grids: Tensor, across: Tensor, up: Tensor, sheet: Tensor | None = None, mode: str = "bilinear") -> Tensor:
    """The values [N, B] of `grids` [sheets, rows, columns] on each run's `sheet` [B].

    The coordinates [N, B] run from -1 to 1 across a sheet. Beyond that, its edge continues.
    """
    sheets, height, _ = grids.shape
    if sheet is not None and sheets > 1:  # the sheets are read as one tall image
        up = (up.clamp(1 / height - 1, 1 - 1 / height) + (2 * sheet + 1 - sheets)) / sheets
    image, places = grids.flatten(0, 1)[None, None], torch.stack([across, up], -1)[None]
    return nn.functional.grid_sample(image, places, mode, "border", align_corners=False).reshape(across.shape)


def sample_around(grids: Tensor, to_unit: Tensor, robot: Robot, offsets: Tensor, sheet: Tensor | None = None) -> Tensor:
    """`sample` at points near robots [N, B], in one product. `offsets` [N, 3] are (ahead, left, 1) in their frames, and
    `to_unit` [2, 3] takes (x, y, 1) to a sheet's coordinates. Past a sheet's edge, points read the next sheet's."""
    sheets, (cos, sin), turn = len(grids), (robot.yaw.cos(), robot.yaw.sin()), to_unit[:, :2].T
    ahead, left = (torch.stack(axis, 1) @ turn for axis in ((cos, sin), (-sin, cos)))
    middle = torch.stack([robot.x, robot.y], 1) @ turn + to_unit[:, 2]
    if sheet is not None and sheets > 1:
        shrink = torch.tensor([1, 1 / sheets])
        middle = (middle.clamp(-1, 1) + (2 * sheet[:, None] + 1 - sheets) * torch.tensor([0, 1.0])) * shrink
        ahead, left = ahead * shrink, left * shrink
    places = (offsets @ torch.stack([ahead, left, middle]).flatten(1)).reshape(1, len(offsets), -1, 2)
    return nn.functional.grid_sample(
        grids.flatten(0, 1)[None, None], places, "bilinear", "border", align_corners=False
    )[0, 0]
