import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import QUICK, ROOT

from robolearn import RobolearnError, api


@pytest.mark.training
def test_the_wheel_holds_the_whole_tree_and_works_outside_it():
    sources = {"robolearn": "robolearn", "conf": "robolearn/conf", "sim": "robolearn/sim"}
    for folder in sources:
        shutil.copytree(ROOT / folder, Path("tree", folder), ignore=shutil.ignore_patterns("__pycache__"))
    expected = {
        f"{place}/{path.relative_to(Path('tree', folder))}"
        for folder, place in sources.items()
        for path in Path("tree", folder).rglob("*")
        if path.is_file()
    }
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, "tree")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", "tree"],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(Path("dist").iterdir())) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall("site")
    script = f"from robolearn import api, conf; run = api.train(**{QUICK}).folder; "
    script += "print(conf.__file__, api.drive(run, episodes=2).summary)"
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONPATH": "site"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "site/robolearn/conf" in done.stdout
    assert "of 2 episodes succeeded" in done.stdout


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags", None)
    Path("a.bag").touch()
    with pytest.raises(RobolearnError, match="the 'logs' extra"):
        api.fit("a.bag")


def test_the_readmes_commands_leave_a_run_a_drive_and_an_export(dribble_run):
    assert [path.name.split("-")[0] for path in sorted(dribble_run.parent.iterdir())] == ["drive", "export", "train"]


def test_the_console_command_runs_the_verbs():
    done = subprocess.run(
        [Path(sys.executable).with_name("robolearn"), "train", "seed=-1"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (1, "error: seed must be at least 0, not -1\n")
