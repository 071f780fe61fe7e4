"""Occupancy maps in ROS map_server format."""

import math
import os
import re
import sys
import warnings
from importlib.resources import files
from pathlib import Path, PureWindowsPath

import numpy as np
import yaml
from PIL import Image

from robolearn.runtime.arrays import Grid, Mask
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.mapping.occupancy import MOST_CELLS, OccupancyMap
from robolearn.runtime.recordings.units import plain

REQUIRED = ("image", "resolution", "origin", "occupied_thresh", "free_thresh")
DARKEST_FREE = 216  # map_saver writes unknown space as 205, whatever the thresholds, and lossy saving shifts that
FARTHEST_ORIGIN = 1e8  # beyond any UTM coordinate
CODE_FENCE = re.compile(rb"^```.*", re.MULTILINE)  # these two come with text that is copied from a web page
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()


def read_map(file: str | Path) -> OccupancyMap:
    """The map that a YAML file describes, or for "sample" the one that comes with robolearn."""
    path = Path(str(files("robolearn.sim") / "maps" / "sample.yaml")) if file == "sample" else Path(file).expanduser()
    keys = _keys(path)

    def number(key: str, value: object, low: float, high: float) -> float:
        try:
            parsed = float(value) if isinstance(value, str | int | float) else math.nan
        except ValueError:
            parsed = math.nan
        if not low <= parsed <= high:
            raise RobolearnError(f"{path}: {key} must be a number from {low:g} to {high:g}, not {value}")
        return parsed

    origin = keys["origin"]
    if not isinstance(origin, list) or len(origin) != 3:
        raise RobolearnError(f"{path}: origin must be [x, y, yaw], not {origin}")
    x, y, yaw = (number("origin", value, -FARTHEST_ORIGIN, FARTHEST_ORIGIN) for value in origin)
    resolution = number("resolution", keys["resolution"], 0.001, 2)
    free_below = number("free_thresh", keys["free_thresh"], 0, 1)
    occupied_above = number("occupied_thresh", keys["occupied_thresh"], 0, 1)
    negate = number("negate", keys["negate"], 0, 1)
    mode = plain(str(keys["mode"] or ""))
    if mode not in ("trinary", "scale", "raw"):
        raise RobolearnError(f"{path}: mode must be trinary, scale or raw, not '{mode}'")
    if mode != "raw" and (occupied_above == 1 or free_below == 0):
        raise RobolearnError(
            f"{path} is not an obstacle map: as in a speed mask, its thresholds leave nothing occupied or free"
        )
    if free_below > occupied_above:
        raise RobolearnError(f"{path}: free_thresh ({free_below:g}) is above occupied_thresh ({occupied_above:g})")

    if yaw:
        print(f"Note: the origin in {path} has a yaw, which robolearn applies and AMCL ignores.", file=sys.stderr)
    grey, opaque = _pixels(_image_of(path, str(keys["image"])))
    if mode == "raw":  # the grey level is the occupancy in per cent, and anything over 100 is unknown
        free = grey <= 100 * free_below
    else:
        darkness = grey if negate else 255 - grey
        free = (darkness / 255 < free_below) & (darkness <= 255 - DARKEST_FREE)
    return OccupancyMap((free & opaque)[::-1].copy(), resolution, (x, y, yaw))


def _keys(path: Path) -> dict[str, object]:
    """Those of a map's YAML file, in lower case and with map_server's defaults."""
    if not path.is_file():
        raise RobolearnError(f"there is no map at {path}")
    try:
        loaded = yaml.safe_load(CODE_FENCE.sub(b"", path.read_bytes()).replace(NO_BREAK_SPACE, b" "))
    except yaml.YAMLError as error:
        raise RobolearnError(f"{path} is not a map's YAML file: {' '.join(str(error).split())}") from None
    if not isinstance(loaded, dict):
        raise RobolearnError(f"{path} is not a map's YAML file: it should have image, resolution and origin")
    keys = {"mode": "trinary", "negate": 0} | {str(key).lower(): value for key, value in loaded.items()}
    if missing := [key for key in REQUIRED if key not in keys]:
        raise RobolearnError(f"{path} lacks {', '.join(missing)}")
    return keys


def _image_of(path: Path, written: str) -> Path:
    """The image that a YAML file names. Mappers write its path on their own machine, so it is also sought beside."""
    named = path.parent / os.path.expanduser(written)  # noqa: PTH111, as Path's fails on another machine's ~user
    if os.path.isfile(named):  # noqa: PTH113, as Path's fails in a folder that may not be read
        return named
    name = PureWindowsPath(written).name  # which takes either kind of slash
    beside = [each for each in path.parent.iterdir() if each.name.lower() == name.lower()]
    if len(beside) != 1:
        raise RobolearnError(f"the map's image {named} is missing; put {name} beside {path}, or correct its image:")
    print(f"Note: there is no {named}, so the map's image is {beside[0]}.", file=sys.stderr)
    return beside[0]


def _pixels(path: Path) -> tuple[Grid, Mask]:
    """Grey levels from 0 to 255, the mean of the colours as in map_server, and which pixels are opaque."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path) as image,
        ):
            if image.width * image.height > MOST_CELLS:
                raise Image.DecompressionBombError
            if image.mode.startswith("I"):  # 16 bits
                return np.asarray(image, np.float32) / np.float32(257), np.ones((image.height, image.width), bool)
            colours, opacity = np.dsplit(np.asarray(image.convert("RGBA")), [3])
    except Image.DecompressionBombError:
        raise RobolearnError(
            f"{path} has more than {MOST_CELLS:,} cells, which is the limit; crop it or make it coarser"
        ) from None
    except (OSError, ValueError) as error:
        raise RobolearnError(f"the map's image {path} cannot be read: {error}") from None
    return colours.mean(-1, dtype=np.float32), opacity.squeeze(-1) == 255
