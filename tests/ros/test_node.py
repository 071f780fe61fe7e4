"""The node on real DDS. Every process runs in a private network, so that nothing can reach a real robot."""

import json
import math
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace as Message

import pytest
from helpers import NAVIGATOR, ROOT, results_of, runtime_of

from robolearn.runtime.ros.frames import Frames

PYTHON = ROOT / ".venv/ros-env/bin/python"


def isolated(*arguments):
    script = (
        "ip link set lo up && mount -t tmpfs tmpfs /dev/shm && ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_HOME=. exec "
    )
    words = ["unshare", "-rnm", "bash", "-c", script + shlex.join(map(str, [PYTHON, *arguments]))]
    return subprocess.run(words, capture_output=True, text=True, timeout=240)


@pytest.fixture(scope="session")
def ros():
    if not (PYTHON.exists() and shutil.which("unshare")):
        pytest.skip("needs the ROS environment that `make test` installs, and unshare")
    if (done := isolated("-c", "import rclpy")).returncode:
        pytest.skip(f"needs rclpy in a private network: {done.stderr.strip().splitlines()[-1]}")


def test_zero_is_the_last_command_on_every_way_out(ros, navigate_export):
    done = isolated(Path(__file__).with_name("ways_out.py"), navigate_export)
    assert done.returncode == 0, done.stderr
    ways = json.loads(done.stdout.splitlines()[-1])
    assert {name: (way["moved"], way["last"]) for name, way in ways.items()} == dict.fromkeys(
        ["refused", "cancel", "frame", "skew", "SIGINT", "SIGTERM", "exception"], (True, 0)
    )
    assert "in a wall" in ways["refused"]["status"]
    assert "'elsewhere'" in ways["frame"]["status"]
    assert "7.0 s behind" in ways["skew"]["status"]
    assert ways["exception"]["exit"] == 1


@pytest.mark.real_time
def test_the_node_drives_the_simulated_robot_to_a_goal(ros):
    flaws = ["stamped=true", "best_effort=true", "drift=0.02", "outage=1", "record=true"]
    done = isolated("-m", "robolearn.ros", f"run={NAVIGATOR}", "goals=2", "boxes=2", *flaws, "out=out")
    assert done.returncode == 0, done.stdout + done.stderr
    assert (results_of("out")["reached"], results_of("out")["collided"]) == (2, False)
    assert Path("out/bag/metadata.yaml").exists()


def test_the_export_installs_as_an_ament_package(navigate_export):
    shutil.copytree(navigate_export, "package")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--prefix", "prefix", "./package"], check=True
    )
    assert Path("prefix/share/ament_index/resource_index/packages/robolearn_controller").exists()
    assert Path("prefix/lib/robolearn_controller/ros_node.py").stat().st_mode & 0o100
    assert runtime_of("prefix/share/robolearn_controller").step([0, 1, 0, 0, 0]).status == "no goal"


def posed(frame, seconds, x, y, yaw):
    pose = Message(position=Message(x=x, y=y), orientation=Message(x=0, y=0, z=math.sin(yaw / 2), w=math.cos(yaw / 2)))
    return Message(header=Message(frame_id=frame, stamp=Message(sec=seconds, nanosec=0)), pose=Message(pose=pose))


def test_a_localised_pose_is_matched_with_the_odometry_of_its_moment():
    frames = Frames()
    for second in range(3):
        frames.add_odometry(posed("odom", second, second, 0, 0))
    frames.add_localisation(posed("/map", 1, 5, 5, math.pi / 2))
    assert frames.pose_in("map", "odom", (2, 0, 0)) == pytest.approx((5, 6, math.pi / 2))
    with pytest.raises(LookupError, match="'laser'"):
        frames.lookup("base_link", "laser")


def test_a_tf2_buffer_gives_a_lidar_that_hangs_upside_down():
    transform = Message(translation=Message(x=0.1, y=0), rotation=Message(x=1, y=0, z=0, w=0))
    buffer = Message(can_transform=lambda *_: True, lookup_transform=lambda *_: Message(transform=transform))
    assert Frames(buffer).lookup("base_link", "laser") == ((0.1, 0, 0), True)
