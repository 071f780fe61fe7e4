"""A robot as a few numbers. Units are metres, seconds, kilograms and radians."""

import math
from dataclasses import dataclass, field
from typing import Any

import yaml

from robolearn.config.schema import Settings, choice, number
from robolearn.runtime.arrays import Array, Mask
from robolearn.runtime.errors import RobolearnError

PERIOD = 0.1  # seconds between two commands, unless set otherwise
LONGEST_DEAD_TIME = 1.0

SILENCES = ("inf", "nan", "zero", "beyond")  # the last is range_max + 1

BUILT_IN_WIDTHS = {"pioneer": 0.4, "jackal": 0.43}


def steps_in(seconds: float, period: float) -> int:
    """The number of control steps that cover a duration."""
    return math.ceil(seconds / period - 1e-6)


@dataclass(frozen=True)
class Limits(Settings):
    """The range of commands that a controller may send."""

    least_speed: float = number()
    most_speed: float = number()
    least_turn_rate: float = number()
    most_turn_rate: float = number()

    @property
    def least(self) -> tuple[float, float]:
        return self.least_speed, self.least_turn_rate

    @property
    def most(self) -> tuple[float, float]:
        return self.most_speed, self.most_turn_rate

    def within(self, other: "Limits") -> "Limits":
        """The commands that both ranges allow."""
        return Limits(
            max(self.least_speed, other.least_speed),
            min(self.most_speed, other.most_speed),
            max(self.least_turn_rate, other.least_turn_rate),
            min(self.most_turn_rate, other.most_turn_rate),
        )


@dataclass(frozen=True)
class LidarSettings(Settings):
    """A simulated 2-D lidar. `x`, `y` and `yaw` are its mounting, from the axle's midpoint."""

    beams: int = number(720, least=8, most=10_000)
    span: float = number(1.5 * math.pi, least=0.1, most=6.2832)
    reach: float = number(10.0, least=0.5, most=100)
    rate: float = number(10.0, least=2, most=100)  # scans a second
    noise: float = number(0.01, least=0, most=0.5)
    dropouts: float = number(0.0, least=0, most=1)  # the share of beams that are lost
    nearest: float = number(0.05, least=0, most=2)  # its range_min
    mask: list[float] | None = number(None, least=-6.3, most=6.3)  # the bearings between which beams are hidden
    no_return: str = choice("inf", *SILENCES)  # what the driver writes where a beam meets nothing
    dropped: str = choice("nan", *SILENCES)  # for a lost beam
    masked: str = choice("nan", *SILENCES)  # for a hidden one
    too_close: str = choice("-inf", "-inf", "nan", "zero")  # and for one that ends within `nearest`
    skewed: bool = False  # whether the beams are taken one by one, as the lidar spins
    late: float = number(0.0, least=0, most=1)  # seconds by which a scan is older than its stamp says
    dark_after: float | None = number(None, least=0)  # seconds from which all beams are hidden
    x: float = number(0.0, least=-3, most=3)
    y: float = number(0.0, least=-3, most=3)
    yaw: float = number(0.0, least=-6.3, most=6.3)

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if self.mask is not None and len(self.mask) != 2:
            raise RobolearnError(f"{prefix}mask must be two bearings [from,to], anticlockwise, not {self.mask}")
        if self.nearest >= self.reach:
            raise RobolearnError(f"{prefix}nearest ({self.nearest:g}) must be less than {prefix}reach")

    @property
    def sweep_seconds(self) -> float:
        """From the first beam of a scan to the last."""
        return self.span / math.tau / self.rate if self.skewed else 0.0

    def masks(self, bearings: Array) -> Mask:
        """Which of some bearings are hidden."""
        first, last = self.mask or (0.0, 0.0)
        return (bearings - first) % math.tau < (last - first) % math.tau


@dataclass(frozen=True)
class RobotSettings(Settings):
    """A differential-drive robot. Its shape is `footprint`, or a rectangle, or a disc of diameter `width`."""

    name: str = "custom"
    footprint: Any = None  # corners [[x, y], ...] about the axle's midpoint, as in Nav2
    width: float = number(0.0, least=0, most=3)
    length: float | None = number(None, least=0.05, most=3)
    mass: float = number(least=0.05, most=2000)
    wheel_radius: float = number(least=0.01, most=0.5)
    track: float = number(least=0.03, most=3)
    top_speed: float = number(least=0.02, most=5)
    top_turn_rate: float = number(least=0.1, most=12)
    acceleration: float = number(least=0.05, most=50)
    angular_acceleration: float = number(least=0.1, most=200)
    dead_time: float = number(0.1, least=0, most=LONGEST_DEAD_TIME)
    period: float = number(PERIOD, least=0.02, most=0.5)  # seconds between two commands
    gain: float = number(1.0, least=0.1, most=2)
    wheel_mismatch: float = number(0.0, least=-0.5, most=0.5)
    position_noise: float = number(0.0, least=0, most=1)
    yaw_noise: float = number(0.0, least=0, most=1)
    pose_age: float = number(0.0, least=0, most=LONGEST_DEAD_TIME)  # of each measurement, in `drive`
    late_gain: float | None = number(None, least=0.1, most=2)  # replaces `gain` from `late_after` seconds on
    late_after: float = number(2.5, least=0)
    lidar: LidarSettings = field(default_factory=LidarSettings)

    def __post_init__(self) -> None:
        """A footprint replaces a built-in robot's width and length. Any other width contradicts it."""
        if self.footprint is not None:
            corners = _convex_hull(self.footprint)
            length, width = (round(max(axis) - min(axis), 6) for axis in zip(*corners))
            if self.width not in (0, width, BUILT_IN_WIDTHS.get(self.name)):
                raise RobolearnError(f"robot.width={self.width:g} contradicts robot.footprint; give only one of them")
            vars(self).update(footprint=corners, width=width, length=length)

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if self.width < 0.05:
            raise RobolearnError(f"{prefix}width must be at least 0.05, unless a {prefix}footprint that wide is given")
        if self.track > 1.5 * self.width:
            raise RobolearnError(f"{prefix}track ({self.track:g}) puts the wheels far outside {prefix}width")

    def steps(self, seconds: float) -> int:
        return steps_in(seconds, self.period)

    @property
    def limits(self) -> Limits:
        return Limits(-self.top_speed, self.top_speed, -self.top_turn_rate, self.top_turn_rate)

    @property
    def polygon(self) -> list[list[float]] | None:
        """The footprint's corners, anticlockwise, or None for a disc."""
        if self.footprint is not None or self.length is None:
            return self.footprint
        return [[x * self.length / 2, y * self.width / 2] for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]

    @property
    def radius(self) -> float:
        """The radius of the circle about the axle's midpoint that contains the footprint."""
        return self.width / 2 if self.polygon is None else max(math.hypot(*corner) for corner in self.polygon)

    @property
    def half_width(self) -> float:
        """How far the robot reaches to either side as it drives through a gap."""
        return self.width / 2 if self.polygon is None else max(abs(y) for _, y in self.polygon)


def _convex_hull(footprint: str | list[list[float]]) -> list[list[float]]:
    """The corners that bound a footprint, anticlockwise. Nav2 writes the list as a string, which is taken too."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        corners = [
            [float(x), float(y)] for x, y in (yaml.safe_load(footprint) if isinstance(footprint, str) else footprint)
        ]
        hull = ConvexHull(corners)
    except (TypeError, ValueError, QhullError, yaml.YAMLError):
        raise RobolearnError(
            f"robot.footprint must be three or more corners [[x,y],...] of an area, not {footprint}"
        ) from None
    *_, offsets = hull.equations.T  # of each edge from the origin, negative where that is inside
    if (offsets > 0).any() or abs(hull.points).max() > 3:
        raise RobolearnError("robot.footprint must surround the axle's midpoint, (0, 0), and stay within 3 m of it")
    first = int(hull.vertices.argmin())
    return [corners[index] for index in (*hull.vertices[first:], *hull.vertices[:first])]
