"""The route and the map around the robot, as a manoeuvre reads them. Poses [3, ...] are in the trail's frame."""

import math

import numpy as np
from scipy import ndimage

from ..arrays import Array, Grid, Mask
from ..body import Body
from ..estimation.state import StateEstimate
from ..geometry import Pose, inverse, placed
from ..mapping.grids import centre_of
from ..routing.window import Window

SLOPE_OVER = 0.12  # metres to either side, over which the route's direction is taken
CELL_RIM = np.array([(x, y) for x in (-0.5, 0, 0.5) for y in (-0.5, 0, 0.5) if x or y])  # in cells, from the centre
AROUND = 4.5  # radii of the robot, beyond which a manoeuvre touches nothing


class Course:
    """A planner's `window`, in whose frame the trail's lies at `origin`."""

    def __init__(self, window: Window, origin: Pose, estimate: StateEstimate, body: Body) -> None:
        self._window = window
        self._origin = origin
        self._estimate = estimate
        self._body = body

    @property
    def _pose(self) -> Pose:
        return self._estimate.outlook().end

    def distance(self, poses: Array) -> Array:
        """Along the route to the goal."""
        x, y, _ = poses
        return self._read(self._window.distance, x, y)

    def turn_to_route(self, poses: Array) -> Array:
        """The angle from each heading to the direction in which the route goes on."""
        x, y, yaw = poses
        distance = self._window.distance
        along_x = self._read(distance, x - SLOPE_OVER, y) - self._read(distance, x + SLOPE_OVER, y)
        along_y = self._read(distance, x, y - SLOPE_OVER) - self._read(distance, x, y + SLOPE_OVER)
        return (np.arctan2(along_y, along_x) - yaw + math.pi) % math.tau - math.pi

    def clearance(self, poses: Array) -> Array:
        """Of the robot's middle."""
        x, y, _ = poses
        return self._read(self._window.clearance, x, y)

    def permits(self, poses: Array) -> Mask:
        """Whether the robot's middle keeps off the map's walls, which no lidar may show, or at least gets no nearer."""
        now = self.clearance(np.array(self._pose))
        return self.clearance(poses) >= min(float(now) - self._window.cell / 2, self._body.half_width)

    def walls(self) -> Array:
        """Points [2, N] on the edges of the blocked cells near the robot."""
        window = self._window
        cells = np.argwhere(~window.free & ndimage.binary_dilation(window.free))
        centres = centre_of(cells + window.low, window.cell)
        rims = (centres[:, None] + window.cell * CELL_RIM).reshape(-1, 2)
        points = placed(inverse(self._origin), rims.T)
        x, y = points
        return points[:, np.hypot(x - self._pose.x, y - self._pose.y) < AROUND * self._body.radius]

    def _read(self, grid: Grid, x: Array, y: Array) -> Array:
        window = self._window
        cells = placed(self._origin, np.array([x.ravel(), y.ravel()]))[::-1] / window.cell - window.low[:, None] - 0.5
        return np.asarray(ndimage.map_coordinates(grid, cells, float, order=1, mode="nearest")).reshape(x.shape)


class TrustedMap:
    """The `Leeway` of a robot without a lidar, whose pose may be `doubt` metres off."""

    def __init__(self, course: Course, pose: Pose, body: Body, doubt: float) -> None:
        self.pose = pose
        self._walls = course.walls()
        self._body = body
        self._doubt = doubt

    def gaps(self, poses: Array, within: float) -> Array:
        return self._body.gap_from(poses, self._walls) - self._doubt

    def sees_behind(self) -> bool:
        return True

    def sees_straight(self, distances: Array) -> Mask:
        return np.ones(distances.shape, bool)

    def sees_round(self, distances: Array) -> Mask:
        return np.ones(len(distances), bool)
