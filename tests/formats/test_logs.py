import math
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import settings_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from robolearn import RobolearnError
from robolearn.bench.recording import wander, write_bag
from robolearn.config.commands import FitSettings
from robolearn.formats.alignment import aligned
from robolearn.formats.logs import read_logs
from robolearn.formats.streams import Streams


@cache
def truth():
    return wander(settings_of().robot, 20, 3)


def rows():
    """t, x, y, yaw, cmd_v, cmd_w"""
    return np.column_stack([np.arange(201) / 10, truth().motion[:3].T, truth().command.T])


def write(name, header, table, separator=","):
    Path(name).write_text("\n".join([header, *(separator.join(map(repr, row)) for row in np.asarray(table).tolist())]))
    return name


def assert_reads_right(log, **options):
    (streams,) = read_logs(log, FitSettings(**options))
    driving = aligned([streams], 0.1).driving
    torch.testing.assert_close(driving.command, truth().command, atol=1e-3, rtol=0)
    torch.testing.assert_close(driving.motion[:, 1:], truth().motion[:, 1:], atol=0.05, rtol=0)


@pytest.mark.parametrize(
    ("name", "storage", "stamped"), [("a", "sqlite3", False), ("a", "mcap", True), ("a.bag", "ros1", False)]
)
def test_bags(name, storage, stamped):
    write_bag(Path(name), truth(), storage, stamped, ("/ekf", "/odom"))
    assert_reads_right(name)


def test_a_topic_is_asked_for_only_when_it_is_ambiguous():
    write_bag(Path("a"), truth(), pose_topics=("/ekf", "/vicon"))
    with pytest.raises(RobolearnError, match="pose_topic= one of /ekf, /vicon"):
        assert_reads_right("a")
    assert_reads_right("a", pose_topic="vicon")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(",;\t "),
    st.sampled_from([str.upper, str.title, str.lower]),
    st.sampled_from(["", "\ufeff", "Run 3, time trial\n\n"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.permutations(range(6)),
)
def test_tables_as_people_save_them(separator, case, above, newline, order):
    names = np.array(["time", "x", "y", "yaw", "cmd_v", "cmd_w"])[order]
    text = Path(write("a.csv", case(separator.join(names)), rows()[:, order], separator)).read_text()
    Path("a.csv").write_bytes(
        (above + (text.replace(".", ",") if separator == ";" else text)).replace("\n", newline).encode()
    )
    assert_reads_right("a.csv")


def test_rostopic_exports_in_two_files():
    t, x, y, yaw, v, w = rows().T
    t, zero, pose = 1.8e18 + 1e9 * t, 0 * x, "field.pose.pose"
    header = f"%time,{pose}.position.x,{pose}.position.y," + ",".join(f"{pose}.orientation.{axis}" for axis in "xyzw")
    poses = write(
        "odom.csv",
        header + ",field.twist.twist.linear.x",
        np.column_stack([t, x, y, zero, zero, np.sin(yaw / 2), np.cos(yaw / 2), zero]),
    )
    assert_reads_right([poses, write("cmd.csv", "%time,field.linear.x,field.angular.z", np.column_stack([t, v, w]))])
    with pytest.raises(RobolearnError, match="has no commands"):
        assert_reads_right(poses)


def test_a_plotjuggler_export_with_each_topic_on_its_own_rows():
    poses, commands = rows(), rows()
    poses[:, 4:], commands[:, 1:4] = np.nan, np.nan
    pose = "/odom/pose/pose"
    header = f"__time,{pose}/position/x,{pose}/position/y,{pose}/orientation/yaw,/cmd_vel/linear/x,/cmd_vel/angular/z"
    path = Path(write("a.csv", header, np.stack([poses, commands], 1).reshape(-1, 6)))
    path.write_text(path.read_text().replace("nan", ""))
    assert_reads_right("a.csv")


def test_files_without_a_header_need_their_columns_named():
    files = [write("a.dat", "# control", rows()[:, [0, 4, 5]], "  "), write("b.dat", "", rows()[:, :4], "\t")]
    with pytest.raises(RobolearnError, match="columns="):
        assert_reads_right(files)
    assert_reads_right(files, columns=[["t", "v", "w"], ["t", "x", "y", "yaw"]])


@pytest.mark.parametrize(
    ("scale", "stated", "option"),
    [
        ([1000, 1, 1, 1, 1, 1], "time (ms),x,y,yaw,cmd_v,cmd_w", {"time_unit": "ms"}),
        ([1, 1, 1, 180 / math.pi, 1, 180 / math.pi], "t,x,y,yaw_deg,cmd_v,cmd_w [deg/s]", {"angle_unit": "deg"}),
    ],
)
def test_other_units_are_stated_or_refused(scale, stated, option):
    assert_reads_right(write("a.csv", stated, rows() * scale))
    unstated = write("b.csv", "t,x,y,yaw,cmd_v,cmd_w", rows() * scale)
    with pytest.raises(RobolearnError, match="{}={}".format(*next(iter(option.items())))):
        assert_reads_right(unstated)
    assert_reads_right(unstated, **option)


def test_a_cell_that_is_no_number_is_named():
    Path("a.csv").write_text("t,x,y,yaw,cmd_v,cmd_w\n0,0,0,0,0,0\n0.1,oops,0,0,0,0\n")
    with pytest.raises(RobolearnError, match="line 3: 'oops' in column 'x'"):
        assert_reads_right("a.csv")


def test_faults_are_dropped_counted_and_split_at():
    table = rows()
    table[50, 5] = 94
    table[100:, 1] += 2
    table[170, 2] = np.nan
    driving, _, dropped = aligned(
        [Streams("log", table[:, [0, 4, 5]], np.delete(table, slice(140, 160), 0)[:, :4])], 0.1
    )
    assert +dropped == {
        "absurd commands": 1,
        "jumps of the pose": 1,
        "gaps in the poses": 21,
        "a missing or infinite value": 1,
    }
    assert len(driving.run.unique()) == 4
    assert driving.motion[3:].abs().max() < 3.5
