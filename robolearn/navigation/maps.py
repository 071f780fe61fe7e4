"""Occupancy maps in ROS map_server format."""

import math
import sys
import warnings
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image

from robolearn.errors import RobolearnError
from robolearn.navigation.occupancy import MOST_CELLS, OccupancyMap

DARKEST_FREE = 216  # map_saver writes unknown space as 205, whatever the thresholds, and lossy saving shifts that
FARTHEST_ORIGIN = 1e8  # beyond any UTM coordinate


def read_map(file: str | Path) -> OccupancyMap:
    """The map that a YAML file describes, or for "sample" the one that comes with robolearn."""
    path = Path(str(files("robolearn.sim") / "maps" / "sample.yaml")) if file == "sample" else Path(file).expanduser()
    if not path.is_file():
        raise RobolearnError(f"there is no map at {path}")
    try:
        loaded = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise RobolearnError(f"{path} is not a map's YAML file: {' '.join(str(error).split())}") from None
    if not isinstance(loaded, dict):
        raise RobolearnError(f"{path} is not a map's YAML file: it should have image, resolution and origin")
    keys = {"mode": "trinary", "negate": 0} | {str(key).lower(): value for key, value in loaded.items()}
    if missing := [
        key for key in ("image", "resolution", "origin", "occupied_thresh", "free_thresh") if key not in keys
    ]:
        raise RobolearnError(f"{path} lacks {', '.join(missing)}")

    def number(key: str, value: Any, low: float, high: float) -> float:
        try:
            parsed = float(value)
        except (TypeError, ValueError):
            parsed = math.nan
        if not low <= parsed <= high:
            raise RobolearnError(f"{path}: {key} must be a number from {low:g} to {high:g}, not {value}")
        return parsed

    if not isinstance(keys["origin"], list) or len(keys["origin"]) != 3:
        raise RobolearnError(f"{path}: origin must be [x, y, yaw], not {keys['origin']}")
    x, y, yaw = (number("origin", value, -FARTHEST_ORIGIN, FARTHEST_ORIGIN) for value in keys["origin"])
    resolution, mode = number("resolution", keys["resolution"], 0.001, 2), str(keys["mode"]).lower()
    free_below, occupied_above, negate = (
        number(key, keys[key], 0, 1) for key in ("free_thresh", "occupied_thresh", "negate")
    )
    if mode not in ("trinary", "scale", "raw"):
        raise RobolearnError(f"{path}: mode must be trinary, scale or raw, not {mode}")
    if mode != "raw" and (occupied_above == 1 or free_below == 0):
        raise RobolearnError(
            f"{path} is not an obstacle map: as in a speed mask, its thresholds leave nothing occupied or free"
        )
    if free_below > occupied_above:
        raise RobolearnError(f"{path}: free_thresh ({free_below:g}) is above occupied_thresh ({occupied_above:g})")

    if yaw:
        print(f"Note: the origin in {path} has a yaw, which robolearn applies and AMCL ignores.", file=sys.stderr)
    grey, opaque = _pixels(path.parent / Path(str(keys["image"])).expanduser())
    if mode == "raw":  # the grey level is the occupancy in per cent, and anything over 100 is unknown
        free = grey <= 100 * free_below
    else:
        darkness = grey if negate else 255 - grey
        free = (darkness / 255 < free_below) & (darkness <= 255 - DARKEST_FREE)
    return OccupancyMap((free & opaque)[::-1].copy(), resolution, (x, y, yaw))


def _pixels(path: Path) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Grey levels from 0 to 255, the mean of the colours as in map_server, and which pixels are opaque."""
    if not path.is_file():
        raise RobolearnError(f"the map's image {path} is missing")
    too_large = RobolearnError(
        f"{path} has more than {MOST_CELLS:,} cells, which is the limit; crop it or make it coarser"
    )
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path) as image,
        ):
            if image.width * image.height > MOST_CELLS:
                raise too_large
            if image.mode.startswith("I"):  # 16 bits
                return np.asarray(image, np.float32) / np.float32(257), np.ones((image.height, image.width), bool)
            colours = np.asarray(image.convert("RGBA"))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError) as error:
        raise (
            error if error is too_large else RobolearnError(f"the map's image {path} cannot be read: {error}")
        ) from None
    return colours[..., :3].mean(-1, dtype=np.float32), colours[..., 3] == 255
