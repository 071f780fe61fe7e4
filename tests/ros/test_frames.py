"""Frames are resolved by the same code in the node and in a dry run, and without ROS."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from robolearn.runtime.geometry import Pose
from robolearn.runtime.ros.frames import Frames
from robolearn.runtime.ros.messages import Measured
from robolearn.runtime.ros.transforms import RecordedTree, Tf2Tree


def header(frame, seconds=0):
    return Message(frame_id=frame, stamp=Message(sec=seconds, nanosec=0))


def transform(shift, quaternion):
    return Message(translation=Message(**dict(zip("xyz", shift))), rotation=Message(**dict(zip("xyzw", quaternion))))


def test_a_localised_pose_is_matched_with_the_odometry_of_its_moment():
    frames = Frames()
    for second in range(3):
        frames.add_odometry(Measured(second, "odom", "base_link", Pose(second, 0, 0), (1, 0)))
    pose = Message(position=Message(x=5, y=5), orientation=Message(x=0, y=0, z=1, w=1))
    frames.add_localisation(Message(header=header("/map", 1), pose=Message(pose=pose)))
    assert frames.pose_in("map", "odom", (2, 0, 0)) == pytest.approx((5, 6, math.pi / 2))
    with pytest.raises(LookupError, match="'laser'"):
        frames.lookup("base_link", "laser")


def test_a_tf2_buffer_gives_a_lidar_that_hangs_upside_down():
    found = Message(transform=transform((0.1, 0, 0), (1, 0, 0, 0)))
    buffer = Message(can_transform=lambda *_: True, lookup_transform=lambda *_: found)
    assert Frames(Tf2Tree(buffer, None)).lookup("base_link", "laser") == ((0.1, 0, 0), True, 0)


@given(st.integers(0, 999))
def test_a_recorded_tree_composes_transforms_in_space(seed):
    draw, tree = np.random.default_rng(seed), RecordedTree()
    turns, shifts = [Rotation.identity()], [np.zeros(3)]
    for child in range(1, 6):
        parent, turn, shift = draw.integers(child), Rotation.from_quat(draw.normal(size=4)), draw.normal(size=3)
        stamped = Message(header=header(f"/{parent}"), child_frame_id=f"{child}")
        stamped.transform = transform(shift, 1.01 * turn.as_quat())
        tree.add(Message(transforms=[stamped]))
        turns.append(turns[parent] * turn)
        shifts.append(shifts[parent] + turns[parent].apply(shift))

    target, source = draw.choice(6, 2, replace=False)
    x, y, _ = turns[target].inv().apply(shifts[source] - shifts[target])
    ahead, _, up = (turns[target].inv() * turns[source]).as_matrix().T
    found = tree.find(str(target), str(source))
    assert found.pose == pytest.approx((x, y, math.atan2(ahead[1], ahead[0])))
    assert found.upside_down == (up[2] < 0)
    assert tree.find(str(target), "elsewhere") is None
