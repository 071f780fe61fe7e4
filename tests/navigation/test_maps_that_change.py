"""New maps and unknown space. The policy here stands still, so that only the loop is tested."""

import numpy as np
import pytest
from helpers import Obstinate, scan_of, spec_of_task, task_of

from robolearn import Area, Box, Disc
from robolearn.runtime.pilot import Pilot

SPEC = spec_of_task(task_of("navigate", robot="jackal"))
ROOM = Area(0, 8, 0, 4).walls()
HERE = [1, 2, 0, 0, 0]
SCAN = scan_of(ROOM, HERE)


def grid(*blocks):
    """8 by 4 m in cells of 0.1, with blocks given as (left, right, bottom, top, value)."""
    cells = np.zeros((40, 80), np.int8)
    for left, right, bottom, top, value in blocks:
        cells[round(10 * bottom) : round(10 * top), round(10 * left) : round(10 * right)] = value
    return cells, 0.1, (0, 0, 0)


@pytest.fixture
def pilot():
    pilot = Pilot(SPEC, Obstinate(0.01, 0))
    pilot.set_map(*grid())
    pilot.set_goal(7, 2)
    return pilot


@pytest.mark.parametrize("unknown", [-1, 50])
def test_unknown_space_is_explored_with_a_lidar_and_forbidden_without(pilot, unknown):
    pilot.set_map(*grid((4, 8, 0, 4, unknown)))
    pilot.set_goal(6.5, 2)
    assert pilot.step(HERE).status == "unreachable"
    assert pilot.step(HERE, scan=SCAN).status == "driving"
    assert pilot.view()["route"][-1] == pytest.approx((6.5, 2), abs=0.3)


def test_a_known_way_goes_before_a_shorter_one_through_unknown_space(pilot):
    pilot.set_map(*grid((3, 5, 0, 2.8, -1)))
    pilot.step(HERE, scan=SCAN)
    x, y = pilot.view()["route"].T
    assert y[(x > 3) & (x < 5)].min() > 2.8


def test_a_goal_in_a_wall_is_still_refused(pilot):
    pilot.set_map(*grid((4, 8, 0, 4, -1), (6, 6.1, 0, 4, 100)))
    with pytest.raises(ValueError, match="from a wall"):
        pilot.set_goal(6.2, 2)


def test_unknown_ground_under_the_robot_is_no_collision(pilot):
    pilot.set_map(*grid((0, 1.1, 0, 4, -1)))
    assert pilot.step(HERE, scan=SCAN).status == "driving"


def test_a_goal_outlasts_a_map_that_does_not_reach_it_or_blocks_it(pilot):
    cells, resolution, origin = grid((2.5, 3, 0, 4, -1))
    pilot.set_map(cells[:, :30], resolution, origin)
    assert pilot.step(HERE, scan=SCAN).status == "driving"
    pilot.set_map(*grid((6, 8, 0, 4, 100)))
    assert pilot.step(HERE, scan=SCAN).status == "unreachable"
    pilot.set_map(*grid())
    assert pilot.step(HERE, scan=SCAN).status == "driving"


def test_tracks_and_obstacles_outlast_a_map_with_another_origin(pilot):
    def shapes(step):
        return [*ROOM, Box(5.5, 1, 0.4, 0.4), Disc(4, 1.5 + 0.1 * step, 0.25)]

    for step in range(10):
        pilot.step(HERE, scan=scan_of(shapes(step), HERE))
    before = pilot.movers()
    pilot.set_map(np.ones((120, 200), bool), 0.05, (-1.02, -0.73, 0.02))
    pilot.step(HERE)
    assert pilot.movers()[0] == pytest.approx(before[0], abs=0.15)
    assert np.hypot(*(pilot.view()["obstacles"] - (5.3, 1)).T).min() < 0.1


def test_a_robot_that_is_held_says_so_and_is_stuck_however_often_the_map_changes(pilot):
    statuses = []
    for step in range(230):
        if step % 40 == 0:
            pilot.set_map(*grid((0, 0.1, 0, 0.1 + step / 400, 100)))
        statuses.append(pilot.step(HERE).status)
    assert set(statuses[:14]) == {"driving"}
    assert set(statuses[17:199]) == {"stalled"}
    assert set(statuses[202:]) == {"stuck"}
    pilot.set_goal(7, 2)
    assert pilot.step(HERE).status == "driving"


def test_a_goal_beyond_a_first_map_without_unknown_cells_is_looked_for(pilot):
    cells, resolution, origin = grid()
    pilot.set_map(cells[:, :30], resolution, origin)
    assert pilot.step(HERE, scan=SCAN).status == "driving"
    assert pilot.view()["route"][-1] == pytest.approx((7, 2), abs=0.3)
