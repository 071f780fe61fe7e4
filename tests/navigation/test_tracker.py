import numpy as np
import pytest
from helpers import scan_of

from robolearn.robot.scenery import Area, Disc
from robolearn.runtime.mapping.scans import read_scan
from robolearn.runtime.tracking.tracker import Tracker

WALLS = Area(0, 6, -1, 5).walls()


def show(tracker, time, shapes, yaw=0.0, **lidar):
    """A scan from a robot that believes its heading is zero."""
    scan = scan_of(shapes, [1, 2, yaw], 720, **lidar)
    tracker.update(read_scan(scan, [1, 2, 0], [0, 0, 0], np.array([[1.0, 0, -99]])), time, 0.0)
    return len(tracker.movers(time).unseen)


@pytest.mark.parametrize("slip", [0.01, -0.02, 0.05])
def test_walls_under_a_slipping_heading_are_not_movers(slip):
    tracker = Tracker()
    assert not any(show(tracker, 0.1 * step, WALLS, slip * step) for step in range(30))


def test_a_post_that_comes_and_goes_at_the_end_of_the_reach_is_not_a_mover():
    tracker = Tracker()
    assert not any(
        show(tracker, 0.1 * step, [Disc(5.6, 2, 0.2), Disc(0, 2, 0.2)][step // 4 % 2 :], reach=5.0)
        for step in range(30)
    )


def test_a_walker_is_forgotten_once_the_scans_stop():
    tracker = Tracker()
    counts = [show(tracker, 0.1 * step, [*WALLS, Disc(4, 0.4 + 0.1 * step, 0.25)]) for step in range(15)]
    assert counts[3:] == [1] * 12
    assert not len(tracker.movers(4.0).unseen)


def test_an_empty_scan_has_no_movers():
    assert show(Tracker(), 0.0, [Disc(50, 2, 0.2)]) == 0
