"""Tells from how a robot moves that its poses are not in metres and radians."""

import numpy as np

from ..arrays import Array
from ..errors import RobolearnError
from ..geometry import Axes
from .choices import Choices

STRIDE = 0.3  # seconds over which motion is judged
FASTEST = 6.0  # m/s


def check_pose_units(source: str, times: Array, poses: Array, choices: Choices) -> None:
    """Of finite `poses` [N, 3] at rising `times`. A wheeled robot goes where it points, and not very fast."""
    if len(times) < 2:
        return
    stride = max(1, round(STRIDE / np.median(np.diff(times))))
    dx, dy, _ = (poses[stride:] - poses[:-stride]).T
    if not len(dx):
        return
    *_, yaw = poses[stride // 2 :][: len(dx)].T

    def slip(heading: Array) -> float:
        _, sideways = Axes(np.cos(heading), np.sin(heading)).inward(dx, dy)
        return np.abs(sideways).sum()

    if np.abs(yaw).max() > 2 * np.pi and slip(np.radians(yaw)) < 0.6 * slip(yaw):
        raise RobolearnError(
            f"{source}: the heading matches the path only if it is in degrees; give {choices.spelled('angle_unit')}deg"
        )
    speed = np.quantile(np.hypot(dx, dy) / (times[stride:] - times[:-stride]), 0.8)
    if speed > FASTEST:
        raise RobolearnError(
            f"{source}: the robot would be doing {speed:.0f} m/s, so the units are not metres and seconds; "
            f"name them in the header or in {choices.spelled('columns')}, as in x_mm, y_mm and cmd_v_mm_s"
        )
