import errno
import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, command

from robolearn import RobolearnError, api
from robolearn.formats.folders import draft, newest

STORED = ROOT / "tests" / "stored"


def test_a_finished_folder_is_never_overwritten_nor_a_users_own():
    with draft("done", "drive", "", {}) as folder:
        folder.finish({"episodes": 1})
    Path("mine").mkdir()
    Path("mine/config.yaml").write_text("precious")
    for out, message in (("done", "never overwritten"), ("mine", "did not write")):
        with pytest.raises(RobolearnError, match=message), draft(out, "drive", "", {}):
            pass
    assert json.loads(Path("done/results.json").read_text()) == {"episodes": 1}
    assert [path.read_text() for path in Path("mine").iterdir()] == ["precious"]


def test_two_commands_cannot_share_a_folder():
    with draft("out", "train", "", {}) as first:
        with pytest.raises(RobolearnError, match="another command"), draft("out", "train", "", {}):
            pass
        first.finish({})
    assert Path("out/manifest.json").exists()


@pytest.mark.parametrize("failing", range(4))
def test_a_full_disk_never_leaves_a_folder_that_passes_for_finished(failing, monkeypatch):
    writes = iter(range(99))

    def fsync(descriptor):
        if next(writes) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"), draft(None, "train", "", {}) as folder:
        folder.write("weights", b"123")
        folder.finish({})
    assert newest("train") is None


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "no such folder"),
        (lambda run: (run / "weights.safetensors").write_bytes(b"\x08"), "weights.safetensors is truncated"),
        (lambda run: (run / "config.yaml").unlink(), "config.yaml is missing"),
        (lambda run: (run / "manifest.json").write_text("{"), "damaged"),
        (lambda run: (run / "manifest.json").write_text('{"command": "train", "version": 99}'), "format version 99"),
        (
            lambda run: (run / "manifest.json").write_text('{"command": "drive", "version": 1}'),
            "robolearn.drive wrote it",
        ),
    ],
)
def test_a_bad_run_is_named(spoil, message):
    spoil(Path(shutil.copytree(STORED / "train-1", "run")))
    with pytest.raises(RobolearnError, match=message):
        api.drive("run")


@pytest.mark.parametrize("name", ["notes.partial", ".lock"])
def test_a_users_file_is_never_removed_whatever_its_name(name):
    Path("mine").mkdir()
    Path("mine", name).write_text("precious")
    with pytest.raises(RobolearnError, match="did not write"), draft("mine", "drive", "", {}):
        pass
    assert [path.read_text() for path in Path("mine").iterdir()] == ["precious"]


@pytest.mark.parametrize("name", ["${oc.env:HOME}", "???"])
def test_paths_are_never_interpolated(name):
    shutil.copytree(STORED / "train-1", name)
    assert command("drive", f"run={name}", f"out={name}/a", "episodes=1", "view=none").returncode == 0
    assert api.drive(name, out=f"{name}/b", episodes=1).folder == Path(name, "b")
    assert Path(name, "a/results.json").exists()
