import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import ROOT, code_blocks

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
        [sys.executable, "-m", "build", "--wheel", "--outdir", "dist", "tree"], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(Path("dist").iterdir())) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall("site")
    script = "from robolearn import api, conf; run = api.train(method='paper').folder; "
    script += "print(conf.__file__, api.drive(run).summary)"
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONPATH": "site"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "site/robolearn/conf" in done.stdout
    assert "of 10 episodes succeeded" in done.stdout


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags", None)
    Path("a.bag").touch()
    with pytest.raises(RobolearnError, match="the 'logs' extra"):
        api.fit("a.bag")


@pytest.mark.training
def test_the_readmes_commands_work():
    for line in code_blocks("README.md", "sh")[1].splitlines():
        done = subprocess.run(f"{sys.executable} -m {line}", shell=True, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}: {done.stderr}"
    assert [path.name.split("-")[0] for path in sorted(Path("outputs").iterdir())] == ["drive", "export", "train"]


@pytest.mark.training
def test_the_readmes_python_works():
    names = {}
    exec(code_blocks("README.md", "python")[0], names)
    assert names["v"] == pytest.approx(0.8)


def test_the_console_command_runs_the_verbs():
    done = subprocess.run(
        [Path(sys.executable).with_name("robolearn"), "train", "seed=-1"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (1, "error: seed must be at least 0, not -1\n")
