from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from robolearn import RobolearnError
from robolearn.worlds.maps import read_map

GREYS = np.array([[0, 205, 254], [255, 128, 230]], np.uint8)
FREE = [[True, False, True], [False, False, True]]  # the image's last row is the map's first


def written(pixels=GREYS, name="a.b.pgm", **keys):
    Image.fromarray(pixels).save(name)
    usual = {
        "image": name,
        "resolution": 0.05,
        "origin": [1, 2, 0.5],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,
    }
    Path("map.yaml").write_text(yaml.safe_dump(usual | keys))
    return "map.yaml"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"name": "a.png"},
        {"free_thresh": 0.25},
        {"free_thresh": 0.25, "pixels": np.where(GREYS == 205, 203, GREYS)},
        {"mode": "scale"},
        {"pixels": 255 - GREYS, "negate": 1},
        {"pixels": np.dstack([GREYS] * 3), "name": "a.png"},
        {"pixels": np.array([[100, 255, 0], [0, 50, 5]], np.uint8), "mode": "raw"},
    ],
)
def test_only_known_free_space_is_free(options):
    occupancy = read_map(written(**options))
    assert (occupancy.free.tolist(), occupancy.resolution, occupancy.origin) == (FREE, 0.05, (1, 2, 0.5))


@pytest.mark.parametrize("elsewhere", ["/home/robot/maps/a.b.pgm", r"C:\maps\A.B.PGM", "maps/a.b.pgm", "~ros/a.b.pgm"])
def test_an_image_that_is_named_by_another_machines_path_is_found_beside_the_map(elsewhere, capsys):
    assert read_map(written(image=elsewhere)).free.tolist() == FREE
    assert "the map's image is a.b.pgm" in capsys.readouterr().err


def test_a_map_that_was_copied_from_a_web_page():
    text = Path(written(mode="Trinary")).read_text().replace(": ", ":\N{NO-BREAK SPACE}")
    Path("map.yaml").write_text(f"```yaml\n{text}```\n", "utf-8")
    assert read_map("map.yaml").free.tolist() == FREE


def test_transparent_pixels_are_unknown():
    assert not read_map(written(np.dstack([GREYS, 0 * GREYS]), "a.png", mode="scale")).free.any()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"image": "gone.pgm"}, "gone.pgm is missing"),
        ({"image": "map.yaml"}, "cannot be read"),
        ({"origin": [float("nan"), 0, 0]}, "origin must be a number"),
        ({"resolution": -1}, "resolution must be"),
        ({"mode": "scale", "occupied_thresh": 1.0, "free_thresh": 0.0}, "speed mask"),
    ],
)
def test_a_bad_map_is_named(keys, message):
    with pytest.raises(RobolearnError, match=message):
        read_map(written(**keys))


def test_a_huge_map_is_refused_from_its_header():
    Path("huge.pgm").write_bytes(b"P5\n# CREATOR\n6000 6000\n255\n")
    with pytest.raises(RobolearnError, match="25,000,000 cells"):
        read_map(written(image="huge.pgm"))


def test_an_origin_with_a_yaw_gets_a_note(capsys):
    read_map(written())
    assert "AMCL ignores" in capsys.readouterr().err
