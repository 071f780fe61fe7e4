"""Reading grids at points, each run from a sheet of its own. The sheets are read as one tall image."""

import torch
from torch import Tensor, nn

from robolearn.robot.state import Robot


def sample(grids: Tensor, across: Tensor, up: Tensor, sheet: Tensor | None = None, mode: str = "bilinear") -> Tensor:
    """The values [N, B] of `grids` [sheets, rows, columns] on each run's `sheet` [B].

    The coordinates [N, B] run from -1 to 1 across a sheet. Beyond that, its edge continues.
    """
    sheets, height, _ = grids.shape
    if sheet is not None and sheets > 1:
        up = (up.clamp(1 / height - 1, 1 - 1 / height) + _sheet_offset(sheet, sheets)) / sheets
    return _read(grids, torch.stack([across, up], -1), mode)


def sample_around(grids: Tensor, to_unit: Tensor, robot: Robot, offsets: Tensor, sheet: Tensor | None = None) -> Tensor:
    """`sample` at points near robots [N, B], in one product. Past a sheet's edge, points read the next sheet's.

    `offsets` [N, 3] are (ahead, left, 1) in the robots' frames, and `to_unit` [2, 3] takes (x, y, 1) to a sheet's
    coordinates.
    """
    sheets = len(grids)
    turn, shift = to_unit.T.split_with_sizes([2, 1])
    axes = robot.axes
    ahead = torch.stack([axes.cos, axes.sin], 1) @ turn
    left = torch.stack([-axes.sin, axes.cos], 1) @ turn
    middle = torch.stack([robot.x, robot.y], 1) @ turn + shift
    if sheet is not None and sheets > 1:
        shrink = torch.tensor([1, 1 / sheets])
        middle = (middle.clamp(-1, 1) + _sheet_offset(sheet[:, None], sheets) * torch.tensor([0, 1.0])) * shrink
        ahead = ahead * shrink
        left = left * shrink
    places = offsets @ torch.stack([ahead, left, middle]).flatten(1)
    return _read(grids, places.reshape(len(offsets), -1, 2), "bilinear")


def _sheet_offset(sheet: Tensor, sheets: int) -> Tensor:
    """From the image's middle to a sheet's, in a sheet's coordinates."""
    return 2 * sheet + 1 - sheets


def _read(grids: Tensor, places: Tensor, mode: str) -> Tensor:
    """The values [N, B] at `places` [N, B, 2] of the whole image."""
    image = grids.flatten(0, 1)[None, None]
    values = nn.functional.grid_sample(image, places[None], mode, "border", align_corners=False)
    return values.reshape(places.shape[:-1])
