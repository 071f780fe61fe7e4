"""Logs whose clocks, files or units are awkward give the right robot, or a refusal that names the cause."""

import math
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUICK, Kinematic, exact_projection, settings_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rosbags import rosbag2

from robolearn import api
from robolearn.bench.recording import write_bag
from robolearn.config.commands import FitSettings
from robolearn.formats.alignment import aligned
from robolearn.formats.logs import read_logs
from robolearn.learning.fitting import Fitter
from robolearn.learning.identification.coverage import check_identifiable
from robolearn.learning.identification.projection import fit_response
from robolearn.models.networks import Mlp
from robolearn.models.projection import Projection
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving
from robolearn.robot.state import Robot
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.motion import carried


def recorded(seed=0, delay=2, gain=0.9):
    robot, draw, commands = Kinematic([0, 0, 0], delay, gain), np.random.default_rng(seed), []
    for step in range(600):
        commands.append(draw.uniform((0, -1.5), (0.8, 1.5)) if step % 9 == 0 else commands[-1])
        robot.step(commands[-1])
    return Driving(
        torch.tensor(np.array(robot.past[:-1]).T), torch.tensor(np.array(commands).T), torch.zeros(600).long(), 0.1
    )


def identified(log, **options):
    """The dead time and gains of a log, from the quick half of `fit`."""
    driving = aligned(read_logs(log, FitSettings(**options)), 0.1).driving
    check_identifiable(driving, 20)
    model = fit_response(driving.windows(driving.starts(10)[::2], 10), 0.1, Fitter())
    return model.dead_time, *model.response.gain.diagonal().tolist()


def assert_right(found, delay=2, gain=0.9):
    assert found[0] == pytest.approx(delay / 10, abs=0.1)
    assert found[1:] == pytest.approx((gain, gain), rel=0.03)


def write_table(driving, header="t,x,y,yaw,cmd_v,cmd_w", scale=1, times=None, name="log.csv"):
    table = np.column_stack([np.arange(600) / 10 if times is None else times, driving.motion[:3].T, driving.command.T])
    np.savetxt(name, table * scale, "%.9f", ",", header=header, comments="")
    return name


@pytest.mark.training
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=12)
@given(
    st.integers(0, 999),
    st.integers(1, 4),
    st.floats(0.7, 1.2),
    st.sampled_from([0.3, 0.6, 0.97, 1, 1.001, 2]),
    st.sampled_from(
        ["", "varies", "pauses", "robot ahead", "robot back", "recorder ahead", "recorder back", "both ahead"]
    ),
    st.sampled_from([0, 0.02]),
    st.sampled_from(["sqlite3", "mcap", "ros1"]),
    st.booleans(),
)
def test_any_recorders_clock_gives_the_robot_back(seed, delay, gain, pace, event, jitter, storage, stamped):
    time, late = np.arange(600) / 10, np.arange(600) > 200 + seed % 200
    stamps = 100 + time + late * {"robot ahead": 1.5, "robot back": -4, "both ahead": 7}.get(event, 0)
    received = (
        1.8e9
        + time / pace
        + late * {"pauses": 20, "recorder ahead": 3, "recorder back": -2, "both ahead": 7}.get(event, 0)
    )
    received += (event == "varies") * 2 / pace * np.sin(time / 5) + jitter * np.random.default_rng(seed).random(600)
    path = Path(tempfile.mkdtemp(dir="."), "a.bag")
    write_bag(path, recorded(seed, delay, gain), storage, stamped, times=np.column_stack([received, stamps]))
    assert_right(identified(str(path)), delay, gain)


def test_a_tables_clock_may_step_back():
    assert_right(identified(write_table(recorded(), times=np.arange(600) / 10 - 12 * (np.arange(600) > 300))))


@pytest.mark.parametrize("damage", ["cut off", "no identifier", "idle part"])
def test_bags_as_recorders_leave_them(damage):
    write_bag(bag := Path("a.bag"), recorded(), "mcap")
    (file,), metadata = bag.glob("*.mcap"), bag / "metadata.yaml"
    if damage == "cut off":
        metadata.unlink()
        file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
        assert "cut off" in read_logs("a.bag", FitSettings())[0].notes[0]
    elif damage == "no identifier":
        metadata.write_text(metadata.read_text().replace("storage_identifier: mcap", "storage_identifier: ''"))
    else:
        with rosbag2.Writer("idle", version=9, storage_plugin=rosbag2.StoragePlugin.MCAP):
            pass
        Path("idle/idle.mcap").rename(bag / "a_1.mcap")
    assert_right(identified("a.bag"))


@pytest.mark.parametrize(
    ("header", "scale", "options"),
    [
        ("t,x,y,yaw,cmd_v_ms,cmd_w", 1, {}),
        ("t,x_mm,y_mm,yaw,cmd_v (mm/s),cmd_w", [1, 1000, 1000, 1, 1000, 1], {}),
        ("t,x,y,yaw,cmd_v,cmd_w", [1, 1, 1, 180 / math.pi, 1, 1], {"angle_unit": "deg"}),
        ("t,x,y,yaw,/wheels/linear/x,/wheels/angular/z", 1, {"command_topic": "/wheels"}),
    ],
)
def test_units_and_topics_are_read_rightly(header, scale, options):
    assert_right(identified(write_table(recorded(), header, scale), **options))


@pytest.mark.parametrize(
    ("header", "scale", "options", "message"),
    [
        ("t,x,y,yaw,cmd_v,cmd_w", [1, 1000, 1000, 1, 1000, 1], {}, "units"),
        ("t,x,y,yaw,linear_x,angular_z", 1, {}, "no commands"),
        ("t,x,y,yaw,/odom/twist/linear/x,/odom/twist/angular/z", 1, {}, "no commands"),
        ("t,x,y,yaw,/cmd_vel/linear/x,/cmd_vel/angular/z", 1, {"command_topic": "/nav"}, "no usable topic"),
        ("t,x,y,qz,cmd_v,cmd_w,qw", 1, {}, "column 'qw' is blank"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(header, scale, options, message):
    with pytest.raises(RobolearnError, match=message):
        identified(write_table(recorded(), header, scale), **options)


def test_measured_velocities_under_a_commands_name_are_refused():
    with pytest.raises(RobolearnError, match="were measured"):
        identified(write_table((driving := recorded())._replace(command=driving.motion[3:])))


def test_seconds_and_nanoseconds_in_two_columns():
    driving, tenths = recorded(), np.arange(600)
    rows = zip(
        1_700_000_000 + tenths // 10, tenths % 10 * 10**8, driving.motion[:3].T.tolist(), driving.command.T.tolist()
    )
    Path("echo.csv").write_text(
        "".join(f"{s},{ns},odom,{','.join(map(str, pose + told))}\n" for s, ns, pose, told in rows)
    )
    rest = ["_", "x", "y", "yaw", "cmd_v", "cmd_w"]
    assert_right(identified("echo.csv", columns=["sec", "nanosec", *rest]))
    with pytest.raises(RobolearnError, match="sec,nanosec"):
        identified("echo.csv", columns=["t", "_", *rest], time_unit="s")


@pytest.mark.parametrize("note", ['"wheel slips', 'a 5" kerb', '"two\nlines"'])
def test_no_row_is_lost_to_a_quote(note):
    lines = Path(write_table(recorded(), "t,x,y,yaw,cmd_v,cmd_w,note")).read_text().splitlines()
    lines[300] += f",{note}"
    Path("log.csv").write_text("\n".join(lines))
    assert len(read_logs("log.csv", FitSettings())[0].poses) == 600


@pytest.mark.training
def test_a_model_that_is_no_better_than_obedience_is_not_trained_with():
    driving, poses = recorded(), [np.zeros(5)]
    for command in driving.command.T.numpy()[:-1]:
        poses.append(carried(poses[-1], command[None], 0.1, command))
    fitted = api.fit(write_table(driving._replace(motion=torch.tensor(np.array(poses).T))))
    assert (fitted.status, "Train with it" in fitted.summary) == (3, False)
    with pytest.raises(RobolearnError, match="no better than 'does what it is told'"):
        api.train(model=fitted.folder, robot="pioneer", **QUICK)
    assert api.train(model=fitted.folder, robot="pioneer", force=True, **QUICK).results["physics_steps"] == 0


def test_outside_its_data_the_network_fades_to_the_simple_model():
    plain, network = exact_projection(settings_of().robot), Mlp([6, 5], Chance())
    network.biases[0] += 0.01
    learned = Projection(1, plain.response, 0.1, network, torch.tensor([-0.2, 0.2])[:, None, None].expand(2, 6, 1))
    robot = Robot.at(0, 0, 0, torch.tensor([0.1, 0.7])).with_history(1)
    assert (learned(robot, robot.velocity).v - plain(robot, robot.velocity).v).tolist() == pytest.approx(
        [0.01, 0], abs=1e-6
    )
