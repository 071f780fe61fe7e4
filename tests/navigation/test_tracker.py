import math

import numpy as np
import pytest
from helpers import Obstinate, scan_of, spec_of_task, sweep_of_scan, task_of

from robolearn.robot.scenery import Area, Box, Disc
from robolearn.runtime.geometry import Pose
from robolearn.runtime.pilot import Pilot
from robolearn.runtime.sensing.segments import Segments
from robolearn.runtime.tracking.tracker import Tracker
from robolearn.worlds.traffic import legs_of

WALLS = Area(0, 6, -1, 5).walls()


def show(tracker, time, shapes, yaw=0.0, **lidar):
    """A scan from a robot that believes its heading is zero."""
    sweep = sweep_of_scan(scan_of(shapes, [1, 2, yaw], 720, **lidar), [1, 2, 0])
    tracker.update(sweep, Segments.of(sweep), time, 0.0)
    return len(tracker.movers(time).unseen)


@pytest.mark.parametrize("slip", [0.01, -0.02, 0.05])
def test_walls_under_a_slipping_heading_are_not_movers(slip):
    pilot = Pilot(spec_of_task(task_of("navigate", robot="jackal")), Obstinate(0, 0))
    for step in range(30):
        pilot.step([1, 2, 0, 0, 0], scan=scan_of([*WALLS, Disc(3, 3, 0.2)], [1, 2, slip * step], 720))
        assert not len(pilot.movers())


def test_somebody_close_by_does_not_hide_another():
    tracker = Tracker()
    for step in range(12):
        show(tracker, 0.1 * step, [*WALLS, Disc(0.5 + 0.1 * step, 2.6, 0.3), Disc(4.5, 0.1 * step, 0.25)])
    assert np.hypot(*(tracker.movers(1.1).position.T - (4.5, 1.1)).T).min() < 0.15


def test_a_long_cart_is_tracked():
    tracker = Tracker()
    for step in range(15):
        show(tracker, 0.1 * step, [*WALLS, Box(4, 0.1 * step, 0.8, 1.8)])
    assert max(tracker.movers(1.4).velocity[1]) == pytest.approx(1, abs=0.3)


def test_a_track_stays_on_a_walker_who_passes_a_door_frame():
    tracker = Tracker()
    frame = [Box(3.4, 3.9, 0.1, 2.2), Box(3.4, 0.4, 0.1, 2.8)]
    for step in range(28):
        place = Pose(3.05, 0.6 + 0.1 * step, math.pi / 2)
        show(tracker, 0.1 * step, [*WALLS, *frame, *legs_of(place, 0.2 * math.sin(0.6 * step))])
        movers = tracker.movers(0.1 * step)
        assert step < 6 or np.hypot(*(movers.position.T - place.position).T).max() < 0.3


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
