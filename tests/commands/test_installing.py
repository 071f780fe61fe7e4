import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import ROOT, code_blocks

from robolearn import RobolearnError, api

LAYERS = [
    "errors",
    "tables",
    "config",
    "runtime",
    "robot",
    "models",
    "control",
    "tasks",
    "navigation",
    "physics",
    "evaluation",
    "learning",
    "baseline",
    "formats",
    "report",
    "deploy",
    "envs bench jobs",
    "api sweep",
    "cli",
    "train drive fit export ros",
]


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


def test_imports_point_one_way():
    level = {name: height for height, names in enumerate(LAYERS) for name in names.split()}
    for path in (ROOT / "robolearn").rglob("*.py"):
        if path.stem.startswith("__"):
            continue
        own = path.relative_to(ROOT / "robolearn").with_suffix("").parts[0]
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("robolearn."):
                assert level[node.module.split(".")[1]] <= level[own], f"{path} imports {node.module}"


def test_the_readmes_commands_work():
    for line in code_blocks("README.md", "sh")[1].splitlines():
        done = subprocess.run(f"{sys.executable} -m {line}", shell=True, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}: {done.stderr}"
    assert [path.name.split("-")[0] for path in sorted(Path("outputs").iterdir())] == ["drive", "export", "train"]


def test_the_readmes_python_works():
    names = {}
    exec(code_blocks("README.md", "python")[0], names)
    assert names["v"] == pytest.approx(0.8)


def test_only_navigation_and_its_benchmarks_name_navigate():
    naming = {
        path.parent.name
        for path in (ROOT / "robolearn").rglob("*.py")
        if re.search(r"import .*\bNavigate\b", path.read_text())
    }
    assert naming <= {"navigation", "bench"}


def test_the_console_command_runs_the_verbs():
    done = subprocess.run(
        [Path(sys.executable).with_name("robolearn"), "train", "seed=-1"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (1, "error: seed must be at least 0, not -1\n")
