"""The node on real DDS. Every process runs in a private network, so that nothing can reach a real robot."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import NAVIGATOR, ROOT, results_of, runtime_of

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
def test_the_node_drives_the_simulated_robot_to_a_goal(ros, navigate_export):
    with_the_export_made = (
        "import runpy, shutil, robolearn.jobs.ros_loop as job; "
        f"job.export = lambda settings: shutil.copytree({str(navigate_export)!r}, settings.out); "
        "runpy.run_module('robolearn.ros', run_name='__main__', alter_sys=True)"
    )
    flaws = ["stamped=true", "best_effort=true", "drift=0.02", "outage=1", "record=true"]
    done = isolated("-c", with_the_export_made, f"run={NAVIGATOR}", "goals=2", "boxes=2", *flaws, "out=out")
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
