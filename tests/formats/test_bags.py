"""Bags in the states in which recorders, crashes and copying leave them."""

import shutil
import sqlite3
import struct
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from recorded import EPOCH, Base, Recorder, driven, key_presses, streamed

from robolearn import RobolearnError
from robolearn.config.commands import FitSettings
from robolearn.formats.logs import read_logs


@cache
def truth():
    return driven(Base(pose_rate=10), streamed(key_presses(0, 20), rate=5))


def record(name, **options):
    with Recorder(name, **options) as recorder:
        recorder.commands(truth().commands)
        recorder.odometry(truth().motions)
    return Path(name)


def share_read(path, note=None):
    """Of the poses. Those that are read must be right."""
    (log,) = read_logs(str(path), FitSettings())
    np.testing.assert_allclose(log.poses[:, :3] - (EPOCH, 0, 0), truth().motions[: len(log.poses), :3], atol=1e-5)
    assert (note in log.notes[0]) if note else not log.notes
    return len(log.poses) / len(truth().motions)


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
@pytest.mark.parametrize("compression", ["file", "message"])
def test_compressed_bags_need_no_metadata(storage, compression):
    bag = record("a", storage=storage, compression=compression)
    assert share_read(bag) == share_read(bag / "metadata.yaml") == 1
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    assert share_read(bag) == share_read(file) == 1


def test_a_folders_name_may_hold_any_character():
    assert share_read(record("a").rename("run #3, 50% speed?")) == 1


def test_a_part_that_was_left_beside_its_compressed_twin_is_read_once():
    bag = record("a", compression="file")
    shutil.copy(record("b") / "b.db3", bag / "a.db3")
    assert share_read(bag) == 1


@pytest.mark.parametrize("compression", [None, "lz4", "bz2"])
@pytest.mark.parametrize("share", [0.6, 1])
def test_a_ros1_bag_without_an_index_is_read_as_far_as_it_goes(compression, share):
    data = record("a.bag", compression=compression).read_bytes()
    place = data.index(b"index_pos=") + len(b"index_pos=")
    (index,) = struct.unpack_from("<Q", data, place)
    left = data[:place] + bytes(8) + data[place + 8 : round(share * index)]
    Path("a.bag.active").write_bytes(left)
    assert share - 0.25 < share_read("a.bag.active", "cut off") <= share
    assert Path("a.bag.active").read_bytes() == left


def test_a_ros1_bag_that_was_copied_in_part_or_renamed():
    data = record("a.bag").read_bytes()
    Path("b.bag").write_bytes(data[: len(data) // 2])
    Path("C.BAG").write_bytes(data)
    assert 0.3 < share_read("b.bag", "cut off") < 0.5
    assert share_read("C.BAG") == 1


def test_messages_that_are_only_in_the_databases_journal_are_read():
    database = sqlite3.connect(record("a") / "a.db3")
    late = database.execute("SELECT * FROM messages WHERE id > 100").fetchall()
    database.executescript("DELETE FROM messages WHERE id > 100; PRAGMA journal_mode=WAL")
    database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", late)
    database.commit()
    shutil.copytree("a", "crashed")
    database.close()
    assert share_read("crashed", "was not closed") == 1


@pytest.mark.parametrize("name", ["a.db3", "a.db3.zstd", "a.mcap", "a.bag", "a.bag.active"])
def test_a_file_that_is_no_bag_is_named(name):
    Path(name).write_bytes(bytes(range(256)))
    with pytest.raises(RobolearnError, match=f"{name} cannot be read as a bag"):
        share_read(name)
